//! The methods that `regentd` serves. Each takes one object, given as `params` itself or as its only element.

use jsonrpsee::core::{RpcResult, SubscriptionResult};
use jsonrpsee::proc_macros::rpc;

use crate::*;

/// Declares the trait as it is written, and for the reference a function that lists its methods.
macro_rules! described {
    ($($declaration:tt)*) => {
        $($declaration)*
        #[cfg(feature = "schema")]
        describe! { $($declaration)* }
    };
}

#[cfg(feature = "schema")]
macro_rules! describe {
    (#[$rpc:meta] pub trait $interface:ident { $(
        $(#[$($attribute:tt)*])*
        async fn $function:ident(&self $(, $argument:ident: $kind:ty)*) -> $result:ident $(<$value:ty>)?;
    )* }) => {
        pub(crate) fn list(methods: &mut crate::schema::Methods) { $(
            $(describe!(attribute methods $($attribute)*);)*
            $(methods.takes::<$kind>(stringify!($argument));)*
            methods.gives::<describe!(result $($value)?)>();
        )* }
    };
    (attribute $methods:ident doc = $line:literal) => { $methods.doc($line) };
    (attribute $methods:ident $kind:ident(name = $name:literal $($options:tt)*)) => { $methods.method($name) };
    // A subscription's id.
    (result) => { u64 };
    (result $value:ty) => { $value };
}

described! {
#[rpc(server)]
pub trait Regent {
    /// Says which daemon this is.
    #[method(name = "daemon")]
    async fn daemon(&self) -> RpcResult<Daemon>;

    /// Answers, finishes what is pending, and exits.
    #[method(name = "stop")]
    async fn stop(&self) -> RpcResult<Daemon>;

    /// One run of an agent's hook, as `rgt-send` passes it on.
    /// Answers once the event is journalled, dropped as nobody's, or counted as bad. After an error, spool it.
    #[method(name = "hook", with_extensions)]
    async fn hook(&self, hook: Hook) -> RpcResult<()>;

    /// One event in the [neutral format](any-agent.md#the-neutral-format). Unlike `hook`, it says why an event is not recorded.
    #[method(name = "event", with_extensions)]
    async fn event(&self, event: serde_json::Value) -> RpcResult<()>;

    /// Enrols the git worktree around `cwd`, or else that folder, and answers after its first snapshot.
    #[method(name = "enrol")]
    async fn enrol(&self, place: Place) -> RpcResult<Enrolled>;

    /// Reads past transcripts, and answers once blame has taken them in. What it skips is part of the result.
    #[method(name = "import")]
    async fn import(&self, request: Import) -> RpcResult<Imported>;

    /// Writes the whole project to one file, with its snapshots unmasked. Only an earlier backup is replaced.
    #[method(name = "backup")]
    async fn backup(&self, request: BackupFile) -> RpcResult<BackedUp>;

    /// Verifies such a file, and makes it the history of the workspace around `cwd`, unless that has one.
    #[method(name = "restore_backup")]
    async fn restore_backup(&self, request: BackupFile) -> RpcResult<RestoredBackup>;

    /// The folders that the transcripts in agents' own folders are about. Stores nothing.
    #[method(name = "past_projects")]
    async fn past_projects(&self, request: TranscriptFolders) -> RpcResult<PastProjects>;

    /// An editor says that it has just saved this file, so the change is no running command's.
    #[method(name = "saved")]
    async fn saved(&self, file: Saved) -> RpcResult<()>;

    /// Who wrote each line of a file, as runs of lines and a table of their causes.
    #[method(name = "blame")]
    async fn blame(&self, query: BlameQuery) -> RpcResult<Blame>;

    /// All that is known of one line: its cause, the conversation around the call, the change, and its earlier versions.
    #[method(name = "why")]
    async fn why(&self, query: WhyQuery) -> RpcResult<Why>;

    /// Where the lines that a range of commits adds came from: agents, models, prompts in order, and the rest.
    #[method(name = "report")]
    async fn report(&self, query: ReportQuery) -> RpcResult<Report>;

    /// For each commit, who wrote the lines that it added. One page at a time.
    #[method(name = "commits")]
    async fn commits(&self, query: CommitsQuery) -> RpcResult<Commits>;

    /// Steps, messages or today's line counts, as flat rows. One page at a time.
    #[method(name = "export")]
    async fn export(&self, query: ExportQuery) -> RpcResult<Exported>;

    /// The origin of each line that test output or a stack trace names, and the likeliest sessions.
    #[method(name = "trace")]
    async fn trace(&self, query: TraceQuery) -> RpcResult<Trace>;

    /// The sensitive files, the places outside the workspace, the commands, the network and the secrets in sessions.
    #[method(name = "audit")]
    async fn audit(&self, query: AuditQuery) -> RpcResult<Audit>;

    /// A text with the secrets masked that the workspace knows of today.
    #[method(name = "mask")]
    async fn mask(&self, query: MaskQuery) -> RpcResult<String>;

    /// Steps, newest first.
    #[method(name = "log")]
    async fn log(&self, query: LogQuery) -> RpcResult<Log>;

    /// One step, with its call, conversation and diff.
    #[method(name = "show")]
    async fn show(&self, step: Reading) -> RpcResult<Show>;

    /// A session's whole conversation. A step's id stands for its session.
    #[method(name = "transcript")]
    async fn transcript(&self, session: Lookup) -> RpcResult<Transcript>;

    /// A part of what `transcript` gives.
    #[method(name = "messages")]
    async fn messages(&self, query: MessagesQuery) -> RpcResult<Messages>;

    /// The prompts, replies, thinking, commands, code and errors that have some words, as [`rgt search`](search.md) has it.
    #[method(name = "search")]
    async fn search(&self, query: SearchQuery) -> RpcResult<Hits>;

    /// The steps that wrote a piece of code or something close to it, as [`rgt find`](search.md#rgt-find) has it.
    #[method(name = "find")]
    async fn find(&self, query: SearchQuery) -> RpcResult<Hits>;

    /// Every recorded file of the worktree.
    #[method(name = "files")]
    async fn files(&self, place: Place) -> RpcResult<Files>;

    /// The agents' sessions in a workspace.
    #[method(name = "sessions")]
    async fn sessions(&self, query: SessionsQuery) -> RpcResult<Sessions>;

    /// Sessions, calls, tokens, and what became of the lines written: in all, and by agent, model, session, folder and day.
    #[method(name = "stats")]
    async fn stats(&self, query: StatsQuery) -> RpcResult<Stats>;

    /// The figures, prompts, tools and files of two sessions.
    #[method(name = "compare")]
    async fn compare(&self, query: CompareQuery) -> RpcResult<Comparison>;

    /// What is being recorded in a workspace, and anything that is wrong.
    #[method(name = "status")]
    async fn status(&self, place: Place) -> RpcResult<Status>;

    /// Lists all recorded projects, and opens none.
    #[method(name = "projects")]
    async fn projects(&self) -> RpcResult<Projects>;

    /// Deletes a project's history, and answers with what it was.
    #[method(name = "forget")]
    async fn forget(&self, request: Forget) -> RpcResult<ProjectSummary>;

    /// Stops recording a project's conversations and calls.
    #[method(name = "pause")]
    async fn pause(&self, place: Place) -> RpcResult<Recording>;

    /// Records a project again after a pause.
    #[method(name = "resume")]
    async fn resume(&self, place: Place) -> RpcResult<Recording>;

    /// What `rgt doctor` needs. Also answers outside any workspace, and for one whose store cannot be opened.
    #[method(name = "checkup")]
    async fn checkup(&self, query: CheckupQuery) -> RpcResult<Checkup>;

    /// One object of the store.
    #[method(name = "cat")]
    async fn cat(&self, object: Reading) -> RpcResult<Object>;

    /// Takes back what a session changed after a step.
    #[method(name = "rewind")]
    async fn rewind(&self, request: Rewind) -> RpcResult<Restored>;

    /// Takes back one step, prompt or session, and keeps what came after it. With `dry_run` it is an editor's preview.
    #[method(name = "revert")]
    async fn revert(&self, request: Revert) -> RpcResult<Restored>;

    /// Puts files back as they were at a step.
    #[method(name = "restore")]
    async fn restore(&self, request: RestoreFiles) -> RpcResult<Restored>;

    /// Writes all files of a step into another folder.
    #[method(name = "checkout")]
    async fn checkout(&self, request: CheckOut) -> RpcResult<Restored>;

    /// What a step, prompt or session changed, or how two states differ, as [`rgt diff`](restore.md#rgt-diff) has it.
    #[method(name = "diff")]
    async fn diff(&self, query: DiffQuery) -> RpcResult<Diff>;

    /// The steps that changed a file in this worktree, oldest first.
    #[method(name = "timeline")]
    async fn timeline(&self, query: TimelineQuery) -> RpcResult<Timeline>;

    /// Makes a new conversation that goes on from a step, for the caller to write.
    #[method(name = "fork")]
    async fn fork(&self, request: ForkRequest) -> RpcResult<Forked>;

    /// Writes a comment that names its step above each block that an agent wrote, or removes those comments.
    #[method(name = "annotate")]
    async fn annotate(&self, request: Annotate) -> RpcResult<Annotated>;

    /// The first of a step's lines that is still in the worktree, for `why`.
    #[method(name = "first_line")]
    async fn first_line(&self, step: Lookup) -> RpcResult<FileLine>;

    /// Takes back the last rewind, revert, restore, checkout or annotation.
    #[method(name = "undo")]
    async fn undo(&self, request: Undo) -> RpcResult<Restored>;

    /// Where a project's records are exchanged, and what has been agreed. The daemon never uses the network: `rgt` runs git.
    #[method(name = "sharing")]
    async fn sharing(&self, place: Place) -> RpcResult<Sharing>;

    /// Makes the commit of records to push, from this clone's ref as it was last fetched.
    #[method(name = "draft_push")]
    async fn draft_push(&self, request: DraftPush) -> RpcResult<Draft>;

    /// Takes in the records that have been fetched from a remote.
    #[method(name = "take_pull")]
    async fn take_pull(&self, request: TakePull) -> RpcResult<Pulled>;

    /// Makes the records of some sessions into the content of one file, which `import` reads.
    #[method(name = "bundle")]
    async fn bundle(&self, request: MakeBundle) -> RpcResult<Bundle>;

    /// Checks every record, link and index row. Damage is part of the result, not an error.
    #[method(name = "fsck")]
    async fn fsck(&self, place: Place) -> RpcResult<Fsck>;

    /// Makes the index again from the store's objects.
    #[method(name = "reindex")]
    async fn reindex(&self, place: Place) -> RpcResult<Reindexed>;

    /// Removes a text, a file's content or a session's text for good. What cannot be erased is part of the result, not an error.
    #[method(name = "erase")]
    async fn erase(&self, request: Erase) -> RpcResult<Erased>;

    /// Removes the history that the policy no longer keeps.
    #[method(name = "gc")]
    async fn gc(&self, request: Collect) -> RpcResult<Collected>;

    /// Keeps sessions from `gc` or lets them go, and lists those that are kept.
    #[method(name = "pin")]
    async fn pin(&self, request: Pin) -> RpcResult<Pins>;

    /// Answers with a subscription's id, and then sends a `notice` for all that happens after that answer.
    #[subscription(name = "subscribe" => "notice", unsubscribe = "unsubscribe", item = Notice)]
    async fn subscribe(&self, scope: Option<Subscribe>) -> SubscriptionResult;
}
}
