//! A progress bar for the requests that can take minutes.

use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};
use regent_protocol::{Home, Notice};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::daemon;
use crate::error::Result;

/// The bar follows the workspace around `cwd`. It draws itself only on a terminal, and only from the first notice on.
pub fn ask_showing_progress<T: DeserializeOwned>(
    home: &Home,
    method: &'static str,
    request: &impl Serialize,
    cwd: &Path,
) -> Result<T> {
    let bar = ProgressBar::no_length();
    let answer = daemon::reach(home)?.0.call_with_notices(method, request, |notice| {
        let (template, root, done, total) = match notice {
            Notice::Progress { root, done, total } => {
                ("Reading files {wide_bar} {human_pos}/{human_len}", root, done, total)
            }
            Notice::Importing { root, done, total } => {
                ("Reading transcripts {wide_bar} {bytes}/{total_bytes}", root, done, total)
            }
            _ => return,
        };
        if cwd.starts_with(root) {
            bar.set_style(ProgressStyle::with_template(template).expect("the template is valid").progress_chars("━╸ "));
            bar.set_length(total);
            bar.set_position(done);
        }
    });
    bar.finish_and_clear();
    answer?.result()
}
