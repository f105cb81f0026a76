//! Takes this machine's folders out of text that is meant for other people.

use std::cmp::Reverse;
use std::path::PathBuf;

use regex::Regex;

/// Each folder with what stands for it. The longest come first.
pub struct Folders(Vec<(Regex, &'static str)>);

impl Folders {
    pub fn new(worktrees: impl IntoIterator<Item = PathBuf>, home: Option<PathBuf>) -> Self {
        let mut folders = Vec::from_iter(worktrees.into_iter().map(|root| (root, ".")).chain(home.zip(Some("~"))));
        folders.retain(|(folder, _)| folder.parent().is_some());
        folders.sort_by_key(|(folder, _)| Reverse(folder.as_os_str().len()));
        let pattern = |(folder, short): (PathBuf, _)| {
            let folder = regex::escape(folder.to_str()?.trim_end_matches('/'));
            Some((Regex::new(&format!(r"(?-u:\B){folder}(?<next>[^\w-]|$)")).ok()?, short))
        };
        Self(folders.into_iter().filter_map(pattern).collect())
    }

    pub fn hidden(&self, text: &str) -> String {
        let hide = |text: String, (folder, short): &(Regex, _)| {
            folder.replace_all(&text, format!("{short}$next")).into_owned()
        };
        self.0.iter().fold(text.to_owned(), hide)
    }
}
