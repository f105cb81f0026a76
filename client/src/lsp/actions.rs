//! What can be done with a line's step: reading its conversation or its change, and reverting it.

use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use lsp_server::{RequestId, Response};
use lsp_types::{CodeAction, Command, ExecuteCommandParams, MessageType};
use regent_protocol::{
    Cause, Evidence, Lookup, Manner, Origin, OsPath, Place, Reading, RestoreStatus, Restored, Revert, Scope, Status,
};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Refusal, Server, document, editor, invalid};
use crate::commands::restore::{self, report};
use crate::commands::{show, transcript};
use crate::error::{Error, Result};
use crate::term::Page;
use crate::view::{count, short};

const CONVERSATION_WIDTH: usize = 110;
/// Vim obeys a modeline in a file's first and last five lines, and Emacs a list of variables on its last page.
const HEAD_LINES: usize = 5;
const TAIL: &str = "\n\n\n\n\u{c}\n";
const CONFIRM: &str = "Revert";

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Conversation,
    Step,
    Preview,
    Revert,
}

impl Action {
    pub const ALL: [Self; 4] = [Self::Conversation, Self::Step, Self::Preview, Self::Revert];

    pub fn command(self) -> &'static str {
        match self {
            Self::Conversation => "regent.conversation",
            Self::Step => "regent.step",
            Self::Preview => "regent.previewRevert",
            Self::Revert => "regent.revert",
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::Conversation => "regent: Open the conversation",
            Self::Step => "regent: Show this change",
            Self::Preview => "regent: Preview reverting this change",
            Self::Revert => "regent: Revert this change",
        }
    }

    pub fn on(self, uri: &str, cause: &Cause, title: String) -> Option<Command> {
        Some(Command::new(title, self.command().into(), Some(vec![json!(uri), json!(cause.step.as_ref()?)])))
    }
}

pub fn offered(uri: &str, cause: &Cause, evidence: Option<Evidence>) -> Vec<CodeAction> {
    let applies = |action: &Action| match action {
        Action::Conversation => cause.origin == Origin::Agent,
        Action::Step => cause.origin != Origin::Outside,
        // An imported step has no snapshot to go back to.
        Action::Preview | Action::Revert => cause.origin != Origin::Outside && evidence != Some(Evidence::Matched),
    };
    let offer = |action: Action| {
        let command = action.on(uri, cause, action.title().into())?;
        Some(CodeAction { title: command.title.clone(), command: Some(command), ..CodeAction::default() })
    };
    Action::ALL.into_iter().filter(applies).filter_map(offer).collect()
}

/// A step, and a file in its workspace.
struct Target {
    path: PathBuf,
    step: String,
}

#[derive(Default)]
pub struct Actions {
    /// Holds what the editor was given to read. It goes when the server does.
    folder: Option<TempDir>,
    written: u32,
    /// The revert that the user is being asked about, and its diff.
    asked: Option<(RequestId, Target, Option<String>)>,
}

impl Actions {
    fn write(&mut self, name: &str, text: &str) -> std::io::Result<PathBuf> {
        let folder = match &mut self.folder {
            Some(folder) => folder,
            none => none.insert(
                tempfile::Builder::new().prefix("regent-").permissions(PermissionsExt::from_mode(0o700)).tempdir()?,
            ),
        };
        // A new name each time, since an editor would go on showing the buffer that it has.
        self.written += 1;
        let path = folder.path().join(format!("{}-{name}", self.written));
        std::fs::File::options().write(true).create_new(true).mode(0o400).open(&path)?.write_all(text.as_bytes())?;
        Ok(path)
    }
}

impl Server {
    pub(super) fn execute(&mut self, params: Value) -> std::result::Result<(), Refusal> {
        let ExecuteCommandParams { command, arguments, .. } = serde_json::from_value(params).map_err(invalid)?;
        let action = Action::ALL.into_iter().find(|action| action.command() == command);
        let action = action.ok_or_else(|| invalid(format!("rgt lsp has no command {command}")))?;
        let target = match arguments.as_slice() {
            [Value::String(uri), Value::String(step)] if step.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                document::path_of(uri).map(|path| Target { path, step: step.clone() })
            }
            _ => None,
        };
        let target = target.ok_or_else(|| invalid(format!("{command} takes a file's URI and a step's id")))?;
        let outcome = self.act(action, target);
        self.report(outcome);
        Ok(())
    }

    pub(super) fn heed_reply(&mut self, reply: Response) {
        let Some((_, target, diff)) = self.actions.asked.take_if(|(id, ..)| *id == reply.id) else { return };
        if reply.response_result.is_ok_and(|choice| choice["title"] == CONFIRM) {
            let outcome = self.plan(&target).and_then(|plan| match plan.diff == diff {
                true => self.revert(&target),
                false => Err(Error::new("the files changed meanwhile, so nothing was reverted", "try again")),
            });
            self.report(outcome);
        }
    }

    fn report(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            // If the daemon has just gone, one message is enough.
            self.editor.warn(&self.record.take_trouble().unwrap_or(error));
        }
    }

    fn act(&mut self, action: Action, target: Target) -> Result<()> {
        let (cwd, id, step) = (OsPath(target.path.clone()), target.step.clone(), short(&target.step));
        let mut page = editor::page((action == Action::Conversation).then_some(CONVERSATION_WIDTH));
        match action {
            Action::Conversation => {
                transcript::render(
                    &mut page,
                    &self.record.call(&target.path, "transcript", &Lookup { cwd, id })?,
                    false,
                );
                let is_call = |row: &str| row.starts_with("Call") && row.ends_with(&format!("step {step}"));
                let row = page.text().lines().position(is_call);
                self.open(&format!("conversation-{step}.txt"), &format!("rgt transcript {step}"), &page, row)
            }
            Action::Step => {
                let shown = self.record.call(&target.path, "show", &Reading { cwd, id, exact: false })?;
                show::render(&mut page, &shown, false);
                self.open(&format!("step-{step}.diff"), &format!("rgt show {step}"), &page, None)
            }
            Action::Preview => {
                report::render(&mut page, &self.ask_revert(&target, true)?);
                self.open(&format!("revert-{step}.diff"), &format!("rgt revert {step} --dry-run"), &page, None)
            }
            Action::Revert => {
                let plan = self.plan(&target)?;
                // The user has seen only the file that they are in.
                let question = format!("Reverting step {step} changes {}. Go on?", files(&plan));
                match (plan.files.len() > 1).then(|| self.editor.ask(&question, [CONFIRM, "Cancel"])).flatten() {
                    Some(id) => self.actions.asked = Some((id, target, plan.diff)),
                    None => self.revert(&target)?,
                }
                Ok(())
            }
        }
    }

    /// Shows what `command` prints, at a row of it.
    fn open(&mut self, name: &str, command: &str, page: &Page, row: Option<usize>) -> Result<()> {
        let head = format!("$ {command}\n\nThis copy is deleted when the editor closes.\n\n\n");
        let file = self.actions.write(name, &[&head, page.text(), TAIL].concat());
        let file =
            file.map_err(|error| Error::new(format!("cannot write a temporary file: {error}"), "check TMPDIR"))?;
        self.editor.show(&file, row.map_or(0, |row| row + HEAD_LINES) as u32);
        Ok(())
    }

    fn ask_revert(&mut self, Target { path, step }: &Target, dry_run: bool) -> Result<Restored> {
        let manner = Manner { dry_run, ..restore::plain_manner() };
        self.record.call(
            path,
            "revert",
            &Revert { cwd: OsPath(path.clone()), id: step.clone(), scope: Scope::Step, manner },
        )
    }

    /// A dry run, which fails if the revert would, or if it would change a file under the editor's unsaved text.
    fn plan(&mut self, target: &Target) -> Result<Restored> {
        let plan = accepted(self.ask_revert(target, true)?)?;
        let Status { root, .. } =
            self.record.call(&target.path, "status", &Place { cwd: OsPath(target.path.clone()) })?;
        let renamed = plan.changes.iter().filter_map(|change| change.renamed_from.as_ref());
        let touched = Vec::from_iter(plan.files.iter().chain(renamed).map(|file| Path::new(&root).join(file)));
        // A name that is not UTF-8 comes escaped, and may be any of them.
        let mut open =
            self.documents.values().filter(|open| open.path.to_str().is_none() || touched.contains(&open.path));
        match open.find(|open| !open.is_on_disk()) {
            None => Ok(plan),
            Some(unsaved) => Err(Error::new(
                format!(
                    "{} has unsaved edits or is out of date in the editor, so nothing was reverted",
                    unsaved.path.strip_prefix(root).unwrap_or(&unsaved.path).display()
                ),
                "save or reload it first",
            )),
        }
    }

    fn revert(&mut self, target: &Target) -> Result<()> {
        let done = accepted(self.ask_revert(target, false)?)?;
        let text = match done.status {
            RestoreStatus::Done => {
                format!("reverted step {} in {}; `rgt undo` takes that back", short(&target.step), files(&done))
            }
            _ => "nothing to do: the files are that way already".into(),
        };
        self.editor.say(MessageType::INFO, &text);
        report::warnings(&done).iter().for_each(|warning| self.editor.say(MessageType::WARNING, warning));
        Ok(())
    }
}

fn accepted(restored: Restored) -> Result<Restored> {
    if restored.status != RestoreStatus::Refused {
        return Ok(restored);
    }
    let Error { cause, cure, .. } = report::refusal(&restored);
    Err(Error::new(
        cause,
        if cure.contains("--") { format!("with `{}`, {cure}", restored.operation.command) } else { cure },
    ))
}

fn files(restored: &Restored) -> String {
    match restored.files.as_slice() {
        [only] => only.clone(),
        all => format!("{} ({})", count(all.len() as u64, "file"), report::named(all.iter())),
    }
}
