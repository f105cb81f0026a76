//! Comparing past states and going on from them: `diff`, `bisect`, `fork` and `resume`.

mod bisect;
mod conversations;
mod diff;
mod fork;

use crate::rig::Sandbox;

/// The step that last changed this file.
fn step_of(sandbox: &Sandbox, path: &str) -> String {
    sandbox.json(&["log", path, "-n", "1"])["steps"][0]["step"].as_str().unwrap().into()
}
