//! Where a repository comes from: its remotes and its older commits.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::{Repository, output_lines};
use crate::workspace::{Stamp, open_regular, read_small};

/// Changes when the folder's repository is replaced or gains a remote, and not with everyday work.
pub fn settings_stamp(root: &Path) -> Stamp {
    match Stamp::at(&root.join(".git/config")) {
        Stamp::UNKNOWN => Stamp::at(&root.join(".git")),
        stamp => stamp,
    }
}

impl Repository {
    /// The address of each remote, the same for SSH and HTTPS.
    pub fn remotes(&self) -> Vec<String> {
        let (settings, mut in_remote) = (read_small(&self.common.join("config")).unwrap_or_default(), false);
        let url = |line: &str| {
            in_remote = if line.starts_with('[') { line.starts_with("[remote ") } else { in_remote };
            let url = line.strip_prefix("url")?.trim_start().strip_prefix('=')?;
            in_remote.then(|| address(url))
        };
        settings.lines().map(str::trim).filter_map(url).collect()
    }

    /// A few commits behind HEAD, ever further apart, so that some have been pushed.
    pub fn ancestors(&self) -> Vec<String> {
        let commits = output_lines(&self.root, &["rev-list", "--first-parent", "-n256", "HEAD", "--"]);
        let last = commits.len().saturating_sub(1);
        let picked = commits.into_iter().enumerate().filter(|(at, _)| [1, 4, 16, 64, last].contains(at));
        picked.map(|(_, commit)| commit).rev().collect()
    }

    /// Whether its reflog begins with `git clone`.
    pub fn is_clone(&self) -> bool {
        let log = open_regular(&self.common.join("logs/HEAD")).map(|log| BufReader::new(log.take(4096)));
        log.and_then(|log| log.lines().next()?.ok()).is_some_and(|line| line.contains("\tclone: "))
    }
}

fn address(url: &str) -> String {
    let url = url.trim().trim_matches('"');
    let url = url.split_once("://").map_or(url, |(_, rest)| rest);
    let url = url.split_once('@').filter(|(login, _)| !login.contains('/')).map_or(url, |(_, rest)| rest);
    url.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/').replace(':', "/").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::address;

    #[test]
    fn a_remote_has_one_address() {
        for url in ["git@host.example:a/b.git", "https://me:pw@host.example/a/b/", "ssh://git@host.example/A/b.git"] {
            assert_eq!(address(url), "host.example/a/b");
        }
        assert_eq!(address("file:///srv/a@1/.git"), address("/srv/a@1"));
    }
}
