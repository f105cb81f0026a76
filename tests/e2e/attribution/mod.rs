//! Who wrote each line: `docs/attribution.md`, case by case.

mod calls;
mod copies;
mod git;
mod git_calls;
mod lines;
mod load;
mod model;
mod random;

const APP: &str = "import first_module\n\ndef original_one():\n    return 1\n\ndef original_two():\n    return 2\n";

/// The authors of the lines that are not baseline, each after its text.
#[track_caller]
fn written(sandbox: &crate::rig::Sandbox, path: &str) -> Vec<String> {
    let text = sandbox.read(path);
    let lines = text.lines().zip(sandbox.authors(path)).filter(|(_, author)| author != "baseline");
    lines.map(|(line, author)| format!("{}: {author}", line.trim())).collect()
}
