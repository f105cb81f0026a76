//! A git remote, reached as the user's repository would reach it, but from the repository in regent's home.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use regent_protocol::{SharedRemote, Sharing, sha256};

use crate::error::{Error, Result};
use crate::machine::leave_repository;

/// The settings that decide how a remote is reached.
const TRANSPORT: [&str; 9] = [
    "http.",
    "credential.",
    "url.",
    "ssh.",
    "protocol.",
    "transfer.credentialsinurl",
    "core.sshcommand",
    "core.gitproxy",
    "core.askpass",
];
const OF_A_REMOTE: [&str; 5] = ["proxy", "proxyauthmethod", "uploadpack", "receivepack", "vcs"];
/// How many of a remote's tips tell whether a branch is of its history.
const MOST_COMPARED: usize = 1_000;
/// What the remote is called in regent's repository.
const ALIAS: &str = "regent-records";
/// Its URL there. It is rewritten to the real one, which git therefore does not rewrite a second time.
const STAND_IN: &str = "regent-records:";

pub struct Remote {
    pub name: String,
    url: String,
    root: PathBuf,
}

/// A remote and regent's repository, which one command uses at a time.
pub struct Link<'a> {
    remote: &'a Remote,
    repository: &'a Path,
    settings: Vec<(String, String)>,
    _alone: File,
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    leave_repository(git.current_dir(folder).stdin(Stdio::null()));
    git
}

fn run(git: &mut Command) -> Result<Output> {
    git.output().map_err(|error| Error::new(format!("cannot run git: {error}"), "install git, and put it on the PATH"))
}

/// None if git fails, which is how it says that there is no such thing.
fn answer(git: &mut Command) -> Result<Option<String>> {
    let output = run(git)?;
    Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().to_owned()))
}

fn setting(folder: &Path, key: &str) -> Result<Option<String>> {
    Ok(answer(git(folder).args(["config", "--get", key]))?.filter(|value| !value.is_empty()))
}

/// The name that the user's commits have, or would have.
pub fn user_name(folder: &Path) -> String {
    identity(folder).0
}

pub fn identity(folder: &Path) -> (String, String) {
    let part = |variable, key| std::env::var(variable).ok().or_else(|| setting(folder, key).ok().flatten());
    let name = part("GIT_AUTHOR_NAME", "user.name").filter(|name| !name.trim().is_empty());
    (name.unwrap_or("unknown".into()), part("GIT_AUTHOR_EMAIL", "user.email").unwrap_or_default())
}

/// Without the user name and password that URLs in it may hold.
fn without_credentials(text: &str) -> String {
    let mut parts = text.split("://");
    let first = parts.next().unwrap_or_default();
    let host_on = |part: &'_ str| {
        let authority = part.split(['/', ' ', '\n']).next().unwrap_or_default();
        part[authority.rfind('@').map_or(0, |at| at + 1)..].to_owned()
    };
    Vec::from_iter([first.to_owned()].into_iter().chain(parts.map(host_on))).join("://")
}

/// Where `insteadOf` and `pushInsteadOf` send a URL.
fn rewritten(root: &Path, url: &str, to_push: bool) -> Result<String> {
    let listed = answer(with_settings(root, &[(format!("remote.{ALIAS}.url"), url.into())]).args(["remote", "-v"]))?;
    let (start, end) = (format!("{ALIAS}\t"), if to_push { " (push)" } else { " (fetch)" });
    let listed = listed.unwrap_or_default();
    Ok(listed.lines().find_map(|line| line.strip_prefix(&start)?.strip_suffix(end)).unwrap_or(url).to_owned())
}

/// Settings go by the environment, since they may hold tokens.
fn with_settings(folder: &Path, settings: &[(String, String)]) -> Command {
    let mut git = git(folder);
    let given = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0usize);
    for (at, (key, value)) in (given..).zip(settings) {
        git.env(format!("GIT_CONFIG_KEY_{at}"), key).env(format!("GIT_CONFIG_VALUE_{at}"), value);
    }
    git.env("GIT_CONFIG_COUNT", (given + settings.len()).to_string());
    git
}

impl Remote {
    /// `name` is a remote of the repository around `folder`, or a URL.
    pub fn find(folder: &Path, name: &str, to_push: bool) -> Result<Self> {
        let root = answer(git(folder).args(["rev-parse", "--show-toplevel"]))?.map(PathBuf::from).ok_or_else(|| {
            let cure = "records travel through a git remote; without one, use `rgt bundle`";
            Error::new(format!("{} is not in a git repository", folder.display()), cure)
        })?;
        let known =
            answer(git(&root).args(["remote", "get-url"]).args(to_push.then_some("--push")).args(["--", name]))?;
        match (known, folder.join(name).canonicalize()) {
            (Some(url), _) => Ok(Self { name: name.into(), url, root }),
            (None, Ok(path)) if name.contains('/') => {
                let url = path.to_string_lossy().into_owned();
                Ok(Self { name: url.clone(), url, root })
            }
            (None, _) if name.contains(':') => {
                Ok(Self { name: name.into(), url: rewritten(&root, name, to_push)?, root })
            }
            (None, _) => {
                let cure = match answer(git(&root).arg("remote"))?.unwrap_or_default().replace('\n', ", ") {
                    none if none.is_empty() => "add one with `git remote add`, or give a URL".into(),
                    names => format!("name one of {names}, or give a URL"),
                };
                Err(Error::new(format!("this repository has no remote called {name}"), cure))
            }
        }
    }

    pub fn shown_name(&self) -> String {
        without_credentials(&self.name)
    }

    /// The name to keep on disk, where a token has no place. The user of an ssh URL is no secret, and is needed.
    pub fn kept_name(&self) -> String {
        if self.name.starts_with("ssh://") { self.name.clone() } else { self.shown_name() }
    }

    pub fn shown_url(&self) -> String {
        without_credentials(&self.url)
    }

    /// What has been agreed for this URL. A name that is pointed elsewhere starts afresh.
    pub fn terms(&self, sharing: &Sharing) -> SharedRemote {
        let key = sha256(self.shown_url().as_bytes())[..16].to_owned();
        let known = sharing.remotes.iter().find(|known| known.key == key).cloned();
        SharedRemote { key, name: self.kept_name(), ..known.unwrap_or_default() }
    }

    fn failure(&self, what: &str, output: &Output) -> Error {
        let said = without_credentials(&String::from_utf8_lossy(&[&output.stderr[..], &output.stdout].concat()));
        let said =
            Vec::from_iter(said.lines().map(str::trim).filter(|line| !line.is_empty() && *line != "Done").take(3));
        let name = self.shown_name();
        let cure = format!("nothing is lost; try again when `git ls-remote {name}` works and you have the right to");
        Error::new(format!("cannot {what} {name}: {}", said.join("; ")), cure)
    }

    /// The commits that this remote has, or had when it was last fetched, as far as they are known here.
    pub fn tips(&self, sharing: &Sharing) -> Result<Vec<String>> {
        let mut list = with_settings(&self.root, &self.settings(&sharing.repository.0)?);
        let listed =
            run(list.arg("--git-dir").arg(&sharing.repository.0).args(["ls-remote", "--heads", "--tags", ALIAS]))?;
        if !listed.status.success() {
            return Err(self.failure("reach", &listed));
        }
        let listed = String::from_utf8_lossy(&listed.stdout).into_owned();
        let mut tips = self.known_commits(listed.lines().filter_map(|line| line.split('\t').next()).collect())?;
        let tracking = ["for-each-ref", "--format=%(objectname)", &format!("refs/remotes/{}/", self.name)];
        // These may have been fetched from another repository: before `set-url`, or beside a push URL. One with no
        // branch at all is not that, and neither is one whose history is unrelated.
        let tracked = answer(git(&self.root).args(tracking))?.filter(|_| !listed.is_empty()).unwrap_or_default();
        let mut gone = BTreeSet::from_iter(tracked.lines().filter(|id| !tips.iter().any(|tip| tip == id)));
        if !tips.is_empty() {
            let is_related = |id: &&str| {
                let base = answer(git(&self.root).args(["merge-base", id]).args(tips.iter().take(MOST_COMPARED)));
                base.is_ok_and(|base| base.is_some())
            };
            gone.retain(is_related);
        }
        tips.extend(self.known_commits(gone)?);
        Ok(tips)
    }

    fn known_commits(&self, ids: BTreeSet<&str>) -> Result<Vec<String>> {
        let asked = || -> std::io::Result<File> {
            let mut file = tempfile::tempfile()?;
            file.write_all(String::from_iter(ids.iter().map(|id| format!("{id}^{{commit}}\n"))).as_bytes())?;
            std::io::Seek::rewind(&mut file).map(|()| file)
        };
        let asked =
            asked().map_err(|error| Error::new(format!("cannot write a temporary file: {error}"), "see to TMPDIR"))?;
        let mut check = git(&self.root);
        check.args(["cat-file", "--batch-check=%(objectname)"]).env("GIT_NO_LAZY_FETCH", "1").stdin(asked);
        Ok(answer(&mut check)?
            .unwrap_or_default()
            .lines()
            .filter(|line| !line.contains(' '))
            .map(String::from)
            .collect())
    }

    /// Waits for any other push or pull of the project to end.
    pub fn link<'a>(&'a self, sharing: &'a Sharing) -> Result<Link<'a>> {
        let (repository, lock) = (&sharing.repository.0, sharing.repository.0.with_extension("lock"));
        let alone = File::create(&lock).and_then(|file| file.lock().map(|()| file));
        let alone = alone.map_err(|error| {
            Error::new(format!("cannot lock {}: {error}", lock.display()), "make its folder writable")
        })?;
        Ok(Link { remote: self, repository, settings: self.settings(repository)?, _alone: alone })
    }

    /// What regent's repository needs to reach this remote.
    fn settings(&self, repository: &Path) -> Result<Vec<(String, String)>> {
        let list = |git: &mut Command| -> Result<Vec<(String, String)>> {
            let all = answer(git.args(["config", "--list", "-z"]))?.unwrap_or_default();
            let pairs = all.split_terminator('\0').map(|entry| entry.split_once('\n').unwrap_or((entry, "true")));
            Ok(pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
        };
        // What git reads there too must not be given again: a header would be sent twice.
        let mut common = list(git(&self.root).arg("--git-dir").arg(repository))?;
        let mut settings = Vec::new();
        for (key, value) in list(&mut git(&self.root))? {
            let own = key.strip_prefix(&format!("remote.{}.", self.name)).filter(|key| OF_A_REMOTE.contains(key));
            match (own, common.iter().position(|known| (&known.0, &known.1) == (&key, &value))) {
                (Some(own), _) => settings.push((format!("remote.{ALIAS}.{own}"), value)),
                (None, Some(at)) => drop(common.remove(at)),
                (None, None) if TRANSPORT.iter().any(|start| key.starts_with(start)) => settings.push((key, value)),
                (None, None) => {}
            }
        }
        let fixed = [
            (&*format!("remote.{ALIAS}.url"), STAND_IN),
            (&*format!("url.{}.insteadOf", self.url), STAND_IN),
            ("core.hooksPath", "/dev/null"),
            ("gc.autoDetach", "false"),
            ("maintenance.autoDetach", "false"),
        ]
        .map(|(key, value)| (key.to_owned(), value.to_owned()));
        settings.extend(fixed);
        Ok(settings)
    }
}

impl Link<'_> {
    /// A relative URL starts at the user's worktree.
    fn git(&self) -> Command {
        let mut git = with_settings(&self.remote.root, &self.settings);
        git.env_remove("GIT_OBJECT_DIRECTORY").arg("--git-dir").arg(self.repository);
        git
    }

    /// Fetches the refs of the clones whose names start so. With a pattern, it is no error that there is none.
    pub fn fetch(&self, key: &str, start: &str) -> Result<()> {
        let refs = format!("+refs/regent/{start}*:refs/remotes/{key}/{start}*");
        let options = ["--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
        let output = run(self.git().arg("fetch").args(options).args([ALIAS, &refs]))?;
        if output.status.success() { Ok(()) } else { Err(self.remote.failure("fetch from", &output)) }
    }

    /// Moves a clone's ref, if it is still at `base`.
    pub fn push(&self, source: &str, base: Option<&str>, commit: &str) -> Result<()> {
        let lease = format!("--force-with-lease=refs/regent/{source}:{}", base.unwrap_or_default());
        let options = ["--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", &lease];
        let output =
            run(self.git().arg("push").args(options).args([ALIAS, &format!("{commit}:refs/regent/{source}")]))?;
        if output.status.success() { Ok(()) } else { Err(self.remote.failure("push to", &output)) }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn credentials_are_never_shown() {
        let said = "fatal: 'https://ann:p@ss@example.org/a@b.git' and ssh://example.org/c";
        assert_eq!(super::without_credentials(said), "fatal: 'https://example.org/a@b.git' and ssh://example.org/c");
    }
}
