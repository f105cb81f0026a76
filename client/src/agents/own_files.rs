//! Hooks that are whole files of regent's in an agent's folder: a plugin, or a script for each event.
//!
//! A comment in each file names the home that it sends to. A file without it is never changed or deleted.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::settings_file::check_writable;
use super::{Agent, Changes, Inspection, Plan, Removal, Sender};
use crate::error::{Error, Result};
use crate::machine;

const MARK: &str = "`rgt init` writes this file and `rgt uninstall` deletes it, for ";

pub struct OwnFiles {
    pub agent: &'static Agent,
    /// All in one folder.
    pub paths: Vec<PathBuf>,
    /// What starts a comment in them.
    pub comment: &'static str,
    /// One file's text. If it starts with `#!`, the file is made executable, and `doctor` runs it.
    pub text: fn(&Path, &Sender) -> String,
}

pub enum Edit {
    Write(PathBuf, String),
    Delete(PathBuf),
}

enum Found {
    Nothing,
    Ours {
        sender: Sender,
        text: String,
    },
    /// Why it is not ours.
    Taken(String),
}

fn look(path: &Path, home: &str) -> Found {
    if path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        return Found::Nothing;
    }
    let bytes = path.is_file().then(|| fs::read(path).ok()).flatten().unwrap_or_default();
    let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
    let marked = |line: &str| serde_json::from_str::<Sender>(line.split_once(MARK)?.1).ok();
    match text.lines().take(2).find_map(marked) {
        Some(sender) if Path::new(&sender.home) == Path::new(home) => Found::Ours { sender, text },
        Some(other) => Found::Taken(format!("{} sends to another home of regent's, {}", path.display(), other.home)),
        None => Found::Taken(format!("{} is not regent's", path.display())),
    }
}

fn is_script(text: &str) -> bool {
    text.starts_with("#!")
}

impl OwnFiles {
    /// Where any name will do: of these paths, the one that is ours already, or else the first that is free.
    pub fn choose(paths: &[PathBuf], home: &str) -> Option<PathBuf> {
        let ours = paths.iter().find(|path| matches!(look(path, home), Found::Ours { .. }));
        ours.or_else(|| paths.iter().find(|path| matches!(look(path, home), Found::Nothing))).cloned()
    }

    /// A file that is somebody else's is passed over with a warning.
    pub fn plan(&self, sender: &Sender) -> Result<Plan> {
        let mut plan =
            Plan { path: self.place(), edits: Vec::new(), changes: Changes::default(), warnings: Vec::new() };
        for path in &self.paths {
            match look(path, &sender.home) {
                Found::Taken(why) => {
                    let title = self.agent.title;
                    plan.warnings.push(format!("{why}, so it was left as it is and {title} is not fully recorded"));
                    continue;
                }
                Found::Ours { text, .. } if self.is_current(path, &text, sender) => {
                    plan.changes.unchanged += 1;
                    continue;
                }
                Found::Ours { .. } => plan.changes.updated += 1,
                Found::Nothing => plan.changes.added += 1,
            }
            check_writable(path)?;
            plan.edits.push(super::Edit::Own(Edit::Write(path.clone(), self.marked(path, sender))));
        }
        Ok(plan)
    }

    pub fn removal(&self, home: &str) -> Result<Option<Removal>> {
        let ours = self.paths.iter().filter(|path| matches!(look(path, home), Found::Ours { .. }));
        let delete = |path: &PathBuf| check_writable(path).map(|()| super::Edit::Own(Edit::Delete(path.clone())));
        let edits: Vec<_> = ours.map(delete).collect::<Result<_>>()?;
        Ok((!edits.is_empty()).then(|| Removal { path: self.place(), hooks: edits.len(), edits }))
    }

    pub fn inspect(&self, home: &str) -> Inspection {
        let mut found = Inspection { settings: self.place(), ..Inspection::default() };
        let cure = format!("run `rgt init`, then restart {}", self.agent.title);
        let (mut missing, mut stale) = (Vec::new(), Vec::new());
        for path in &self.paths {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            match look(path, home) {
                Found::Nothing => missing.push(name),
                Found::Taken(why) => found.obstacles.push(Error::new(why, format!("move it away, {cure}"))),
                Found::Ours { sender, text } if !self.is_current(path, &text, &sender) => stale.push(name),
                // They are all made from one pattern, so trying one is enough.
                Found::Ours { sender, text } => match found.commands.first_mut() {
                    Some((_, hooks)) => *hooks += 1,
                    None if is_script(&text) => found.commands.push((vec![path.display().to_string()], 1)),
                    None => {
                        let words = vec![sender.program, self.agent.name.into(), "--home".into(), sender.home];
                        found.commands.push((words, 1));
                    }
                },
            }
        }
        for (names, flaw) in [(missing, "lacks regent's"), (stale, "has an altered or outdated")] {
            if !names.is_empty() {
                let cause = format!("{} {flaw} {}", self.folder().display(), names.join(", "));
                found.obstacles.push(Error::new(cause, &cure));
            }
        }
        found
    }

    fn folder(&self) -> &Path {
        self.paths.first().and_then(|path| path.parent()).unwrap_or(Path::new(""))
    }

    fn place(&self) -> PathBuf {
        if let [only] = &self.paths[..] { only.clone() } else { self.folder().to_owned() }
    }

    fn marked(&self, path: &Path, sender: &Sender) -> String {
        let mut text = (self.text)(path, sender);
        let at = text.find('\n').filter(|_| is_script(&text)).map_or(0, |end| end + 1);
        text.insert_str(at, &format!("{} {MARK}{}\n", self.comment, serde_json::json!(sender)));
        text
    }

    fn is_current(&self, path: &Path, text: &str, sender: &Sender) -> bool {
        text == self.marked(path, sender) && (!is_script(text) || machine::is_program(path))
    }
}

impl Edit {
    pub fn apply(&self) -> Result<()> {
        let (verb, path, done) = match self {
            Self::Write(path, text) => ("write", path, write(path, text)),
            Self::Delete(path) => ("delete", path, fs::remove_file(path)),
        };
        let cure = "remove the cause and run the command again";
        done.map_err(|error| Error::new(format!("cannot {verb} {}: {error}", path.display()), cure))
    }
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    machine::replace_file(path, text.as_bytes())?;
    if is_script(text) {
        fs::set_permissions(path, fs::Permissions::from_mode(path.metadata()?.permissions().mode() | 0o100))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scripts(folder: &Path) -> OwnFiles {
        let paths = ["Start", "Stop"].map(|name| folder.join("hooks").join(name)).into();
        let text = |_: &Path, sender: &Sender| format!("#!/bin/sh\nexec {}\n", sender.program);
        OwnFiles { agent: &crate::agents::AGENTS[0], paths, comment: "#", text }
    }

    fn install(files: &OwnFiles, program: &str, home: &str) -> (usize, usize, usize, usize) {
        let plan = files.plan(&Sender { program: program.into(), home: home.into() }).unwrap();
        plan.apply().unwrap();
        (plan.changes.added, plan.changes.updated, plan.changes.unchanged, plan.warnings.len())
    }

    #[test]
    fn files_are_written_kept_current_and_deleted() {
        let folder = tempfile::tempdir().unwrap();
        let files = scripts(folder.path());
        assert!(files.inspect("/h").obstacles[0].cause.ends_with("lacks regent's Start, Stop"));
        assert_eq!(install(&files, "/a", "/h"), (2, 0, 0, 0));
        assert_eq!(install(&files, "/a", "/h"), (0, 0, 2, 0));
        assert_eq!(install(&files, "/b", "/h"), (0, 2, 0, 0));
        assert_eq!(files.inspect("/h").commands, [(vec![files.paths[0].display().to_string()], 2)]);

        fs::set_permissions(&files.paths[1], fs::Permissions::from_mode(0o600)).unwrap();
        assert!(files.inspect("/h").obstacles[0].cause.ends_with("outdated Stop"));
        assert_eq!(install(&files, "/b", "/h"), (0, 1, 1, 0));
        assert!(files.inspect("/h").obstacles.is_empty());

        files.removal("/h").unwrap().unwrap().apply().unwrap();
        assert!(files.paths.iter().all(|path| !path.exists()));
    }

    #[test]
    fn the_files_of_others_are_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let files = scripts(folder.path());
        machine::replace_file(&files.paths[0], b"mine").unwrap();
        assert_eq!(OwnFiles::choose(&files.paths, "/h").as_ref(), Some(&files.paths[1]));
        assert_eq!(install(&files, "/a", "/h"), (1, 0, 0, 1));
        assert_eq!(install(&files, "/a", "/other"), (0, 0, 0, 2));
        assert!(files.removal("/other").unwrap().is_none());
        assert!(files.inspect("/h").obstacles[0].cause.ends_with("Start is not regent's"));

        files.removal("/h").unwrap().unwrap().apply().unwrap();
        assert_eq!(fs::read(&files.paths[0]).unwrap(), b"mine");
        assert!(!files.paths[1].exists());
    }
}
