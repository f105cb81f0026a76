//! The methods that `regentd` serves. Each takes one object, given as `params` itself or as its only element.

use jsonrpsee::core::{RpcResult, SubscriptionResult};
use jsonrpsee::proc_macros::rpc;

use crate::browse::*;
use crate::health::*;
use crate::import::*;
use crate::maintenance::*;
use crate::request::*;
use crate::response::*;
use crate::restore::*;
use crate::states::*;

#[rpc(server)]
pub trait Regent {
    #[method(name = "daemon")]
    async fn daemon(&self) -> RpcResult<Daemon>;

    /// Answers, finishes what is pending, and exits.
    #[method(name = "stop")]
    async fn stop(&self) -> RpcResult<Daemon>;

    /// Answers once the event is journalled, dropped as nobody's, or counted as bad. After an error, spool it.
    #[method(name = "hook", with_extensions)]
    async fn hook(&self, hook: Hook) -> RpcResult<()>;

    /// One event in the neutral format. Unlike `hook`, it says why an event is not recorded.
    #[method(name = "event", with_extensions)]
    async fn event(&self, event: serde_json::Value) -> RpcResult<()>;

    /// Enrols the git worktree around `cwd`, or else that folder, and answers after its first snapshot.
    #[method(name = "enrol")]
    async fn enrol(&self, place: Place) -> RpcResult<Enrolled>;

    /// Reads past transcripts, and answers once blame has taken them in. What it skips is part of the result.
    #[method(name = "import")]
    async fn import(&self, request: Import) -> RpcResult<Imported>;

    /// The folders that the transcripts in agents' own folders are about. Stores nothing.
    #[method(name = "past_projects")]
    async fn past_projects(&self, request: TranscriptFolders) -> RpcResult<PastProjects>;

    /// An editor says that it has just saved this file, so the change is no running command's.
    #[method(name = "saved")]
    async fn saved(&self, file: Saved) -> RpcResult<()>;

    #[method(name = "blame")]
    async fn blame(&self, query: BlameQuery) -> RpcResult<Blame>;

    #[method(name = "why")]
    async fn why(&self, query: WhyQuery) -> RpcResult<Why>;

    #[method(name = "log")]
    async fn log(&self, query: LogQuery) -> RpcResult<Log>;

    #[method(name = "show")]
    async fn show(&self, step: Reading) -> RpcResult<Show>;

    #[method(name = "transcript")]
    async fn transcript(&self, session: Lookup) -> RpcResult<Transcript>;

    /// A part of what `transcript` gives.
    #[method(name = "messages")]
    async fn messages(&self, query: MessagesQuery) -> RpcResult<Messages>;

    /// Every recorded file of the worktree.
    #[method(name = "files")]
    async fn files(&self, place: Place) -> RpcResult<Files>;

    #[method(name = "sessions")]
    async fn sessions(&self, place: Place) -> RpcResult<Sessions>;

    #[method(name = "status")]
    async fn status(&self, place: Place) -> RpcResult<Status>;

    /// Opens no project.
    #[method(name = "projects")]
    async fn projects(&self) -> RpcResult<Projects>;

    /// Deletes a project's history, and answers with what it was.
    #[method(name = "forget")]
    async fn forget(&self, request: Forget) -> RpcResult<ProjectSummary>;

    #[method(name = "pause")]
    async fn pause(&self, place: Place) -> RpcResult<Recording>;

    #[method(name = "resume")]
    async fn resume(&self, place: Place) -> RpcResult<Recording>;

    /// Also answers outside any workspace, and for one whose store cannot be opened.
    #[method(name = "checkup")]
    async fn checkup(&self, query: CheckupQuery) -> RpcResult<Checkup>;

    #[method(name = "cat")]
    async fn cat(&self, object: Reading) -> RpcResult<Object>;

    #[method(name = "rewind")]
    async fn rewind(&self, request: Rewind) -> RpcResult<Restored>;

    #[method(name = "revert")]
    async fn revert(&self, request: Revert) -> RpcResult<Restored>;

    #[method(name = "restore")]
    async fn restore(&self, request: RestoreFiles) -> RpcResult<Restored>;

    #[method(name = "checkout")]
    async fn checkout(&self, request: CheckOut) -> RpcResult<Restored>;

    #[method(name = "diff")]
    async fn diff(&self, query: DiffQuery) -> RpcResult<Diff>;

    #[method(name = "timeline")]
    async fn timeline(&self, query: TimelineQuery) -> RpcResult<Timeline>;

    #[method(name = "fork")]
    async fn fork(&self, request: ForkRequest) -> RpcResult<Forked>;

    #[method(name = "undo")]
    async fn undo(&self, request: Undo) -> RpcResult<Restored>;

    /// Damage is part of the result, not an error.
    #[method(name = "fsck")]
    async fn fsck(&self, place: Place) -> RpcResult<Fsck>;

    #[method(name = "reindex")]
    async fn reindex(&self, place: Place) -> RpcResult<Reindexed>;

    /// What cannot be erased is part of the result, not an error.
    #[method(name = "erase")]
    async fn erase(&self, request: Erase) -> RpcResult<Erased>;

    #[method(name = "gc")]
    async fn gc(&self, request: Collect) -> RpcResult<Collected>;

    #[method(name = "pin")]
    async fn pin(&self, request: Pin) -> RpcResult<Pins>;

    /// Answers with a subscription's id, and then sends a `notice` for all that happens after that answer.
    #[subscription(name = "subscribe" => "notice", unsubscribe = "unsubscribe", item = Notice)]
    async fn subscribe(&self, scope: Option<Subscribe>) -> SubscriptionResult;
}
