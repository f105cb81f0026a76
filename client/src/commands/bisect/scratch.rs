//! The folder in which tests run: it is moved from state to state, and removed at the end.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use regent_protocol::{ChangeKind, CheckOut, LaterWork, Manner, OsPath, Restored, Timeline};

use super::clone::Cloner;
use crate::child::Interruption;
use crate::commands::{ask, restore};
use crate::error::{Error, Result};

/// File times come from a clock that lags by up to a tick.
const TICK: Duration = Duration::from_millis(20);

/// What to take from the workspace as it is now. All paths are absolute.
pub struct Extras {
    pub with: Vec<PathBuf>,
    pub share: Vec<PathBuf>,
    pub without: Vec<PathBuf>,
}

pub struct Scratch<'a> {
    folder: tempfile::TempDir,
    copy: PathBuf,
    timeline: &'a Timeline,
    extras: Extras,
    interruption: &'a Interruption,
    /// The state that it holds, and a step that has it.
    held: Option<(String, String, bool)>,
    /// That state's files, as they were before the test ran.
    stamps: HashMap<String, Option<Stamp>>,
    /// Files that some state has and the store does not.
    pub missing: Vec<String>,
}

type Stamp = (u64, i64, i64);

fn stamp(path: &Path) -> Option<Stamp> {
    path.symlink_metadata().ok().map(|found| (found.ino(), found.ctime(), found.ctime_nsec()))
}

fn failed(error: io::Error) -> Error {
    let cure = "set TMPDIR to a folder with more room, or pass large ignored folders to --share or --without";
    Error::new(format!("cannot make the scratch copy: {error}"), cure)
}

/// Make on macOS and Python's bytecode cache see only whole seconds, so a new version must not share one with an old
/// version, or with what was built from it.
fn await_next_second() {
    let passed = Duration::from_nanos(jiff::Timestamp::now().subsec_nanosecond().unsigned_abs().into());
    std::thread::sleep(Duration::from_secs(1) - passed + TICK);
}

impl<'a> Scratch<'a> {
    pub fn new(timeline: &'a Timeline, mut extras: Extras, interruption: &'a Interruption) -> Result<Self> {
        let (root, above) = (&timeline.root.0, std::env::temp_dir().canonicalize().map_err(failed)?);
        if above.starts_with(root) {
            return Err(Error::new("TMPDIR is inside the workspace", "set it to a folder somewhere else"));
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix("rgt-bisect-").permissions(fs::Permissions::from_mode(0o700));
        let folder = builder.tempdir_in(above).map_err(failed)?;
        let copy = folder.path().join(root.file_name().unwrap_or("workspace".as_ref()));
        extras.without.extend(extras.share.clone());
        Ok(Self {
            folder,
            copy,
            timeline,
            extras,
            interruption,
            held: None,
            stamps: HashMap::new(),
            missing: Vec::new(),
        })
    }

    fn cloner(&self) -> Cloner<'_> {
        let (workspace, without) = (&self.timeline.root.0, &self.extras.without);
        Cloner { workspace, copy: &self.copy, without, interruption: self.interruption }
    }

    fn inside<'b>(&self, path: &'b Path) -> &'b Path {
        path.strip_prefix(&self.timeline.root.0).expect("the daemon names no others, and the arguments were checked")
    }

    /// Writes the files that differ from the state that it holds, and returns the new state's id.
    pub fn go_to(&mut self, step: &str, before: bool) -> Result<String> {
        let held = self.held.take();
        if let Some((_, step, before)) = &held {
            await_next_second();
            if self.stamps.iter().any(|(path, known)| stamp(&self.copy.join(path)) != *known) {
                // The test has changed recorded files. Coming from no state at all, each one is looked at.
                self.check_out(step, *before, self.timeline.empty.clone())?;
            }
        }
        let from = held.as_ref().map_or(&self.timeline.empty, |(state, ..)| state).clone();
        let state = self.check_out(step, before, from)?;
        if held.is_none() {
            self.furnish().map_err(failed)?;
        }
        self.overlay().map_err(failed)?;
        self.stamps.iter_mut().for_each(|(path, known)| *known = stamp(&self.copy.join(path)));
        self.held = Some((state.clone(), step.into(), before));
        Ok(state)
    }

    fn check_out(&mut self, step: &str, before: bool, from: String) -> Result<String> {
        let manner = Manner { later_work: Some(LaterWork::Overwrite), ..restore::plain_manner() };
        let (cwd, into) = (self.timeline.root.clone(), OsPath(self.copy.clone()));
        let request = CheckOut { cwd, step: step.into(), before, into, from: Some(from), scratch: true, manner };
        let restored: Restored = restore::accepted(ask("checkout", &request)?.result()?)?;
        for change in restored.changes {
            self.cloner().redirect(change.path.as_ref()).map_err(failed)?;
            match change.kind {
                ChangeKind::Deleted => self.stamps.remove(&change.path),
                _ => self.stamps.insert(change.path, None),
            };
        }
        self.missing.extend(restored.left.into_iter().map(|left| left.path));
        Ok(restored.state.unwrap_or_default())
    }

    fn furnish(&self) -> io::Result<()> {
        let cloner = self.cloner();
        self.timeline.unrecorded.iter().try_for_each(|path| cloner.add(self.inside(&path.0)))?;
        for path in &self.extras.share {
            cloner.make_room(self.inside(path))?.map_or(Ok(()), |link| std::os::unix::fs::symlink(path, link))?;
        }
        Ok(())
    }

    /// Puts today's version of some files over the state's.
    fn overlay(&self) -> io::Result<()> {
        let cloner = self.cloner();
        for path in self.extras.with.iter().map(|path| self.inside(path)) {
            if let Some(old) = cloner.make_room(path)? {
                match old.symlink_metadata() {
                    Ok(found) if found.is_dir() => fs::remove_dir_all(old)?,
                    Ok(_) => fs::remove_file(old)?,
                    Err(_) => {}
                }
                cloner.add(path)?;
            }
        }
        Ok(())
    }

    /// The command as it would run in `cwd`, with the copy wherever its words or the environment name the workspace.
    pub fn command(&self, words: &[OsString], cwd: &Path) -> Result<Command> {
        let cloner = self.cloner();
        let inside = cwd.strip_prefix(&self.timeline.root.0).unwrap_or(Path::new(""));
        let cwd = cloner
            .make_room(&inside.join("file"))
            .map_err(failed)?
            .map_or(self.copy.clone(), |_| self.copy.join(inside));
        let program = PathBuf::from(cloner.relocated(&words[0]));
        let mut command = Command::new(if program.components().count() > 1 { cwd.join(program) } else { program });
        command.args(words[1..].iter().map(|word| cloner.relocated(word))).current_dir(&cwd);
        command.envs(std::env::vars_os().map(|(name, value)| (name, cloner.relocated(&value)))).env("PWD", &cwd);
        // Cargo would take what the copy built there for the workspace's own.
        if std::env::var_os("CARGO_TARGET_DIR")
            .is_some_and(|it| Path::new(&it).is_absolute() && cloner.relocated(&it) == it)
        {
            command.env("CARGO_TARGET_DIR", self.folder.path().join(".target"));
        }
        crate::machine::leave_repository(&mut command);
        Ok(command)
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        // Some tools leave folders that cannot be written, and so not emptied.
        fn unlock(folder: &Path) {
            drop(fs::set_permissions(folder, fs::Permissions::from_mode(0o700)));
            let entries = folder.read_dir().into_iter().flatten().flatten();
            entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).for_each(|it| unlock(&it.path()));
        }
        if fs::remove_dir_all(self.folder.path()).is_err() {
            unlock(self.folder.path());
        }
    }
}
