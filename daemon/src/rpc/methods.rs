//! Each method, as a call into the blocking core.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use jsonrpsee::core::{RpcResult, SubscriptionResult, async_trait};
use jsonrpsee::types::{ErrorCode, ErrorObjectOwned};
use jsonrpsee::{Extensions, PendingSubscriptionSink};
use regent_protocol::*;
use tokio::sync::Notify;

use super::connection::Peer;
use super::subscription::Subscription;
use crate::exchange::{backup, import, share};
use crate::maintain;
use crate::query::{self, Caches, Query};
use crate::record::Intake;
use crate::restore;

pub struct Core {
    pub intake: Intake,
    pub caches: Caches,
    pub identity: Daemon,
    pub stop: Notify,
    /// Told at the end of each request.
    pub worked: Notify,
}

pub struct Server(pub Arc<Core>);

fn is_exact(query: &BlameQuery) -> bool {
    query.exact.unwrap_or(query.at.is_none() && query.rev.is_none())
}

impl Server {
    /// `blame`, as text that is ready for the socket.
    pub(super) async fn blame_json(&self, query: BlameQuery) -> RpcResult<query::Pieces> {
        self.ask(query.path.clone(), move |asked| asked.exact(is_exact(&query)).blame_json(&query)).await
    }

    /// Work that has begun is finished, even if its client hangs up.
    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Core) -> Result<T, Failure> + Send + 'static,
    ) -> RpcResult<T> {
        let core = self.0.clone();
        self.conclude(tokio::task::spawn_blocking(move || work(&core)).await.ok())
    }

    /// On this very thread: an agent waits, and each thread that has to be woken adds to that.
    pub(super) fn take_hook(&self, hook: Hook, sender: Peer) -> RpcResult<()> {
        let work = AssertUnwindSafe(|| Ok(self.0.intake.hook(hook, sender.0).map(drop)?));
        self.conclude(tokio::task::block_in_place(|| catch_unwind(work)).ok())
    }

    /// There is no outcome after a panic.
    fn conclude<T>(&self, outcome: Option<Result<T, Failure>>) -> RpcResult<T> {
        self.0.worked.notify_one();
        match outcome {
            Some(result) => Ok(result?),
            None => Err(ErrorObjectOwned::owned(
                ErrorCode::InternalError.code(),
                "the daemon failed on this request",
                Some(serde_json::json!({ "cure": "this is a bug: please report it, with the daemon's log" })),
            )),
        }
    }

    async fn ask<T: Send + 'static>(
        &self,
        place: OsPath,
        question: impl FnOnce(Query) -> Result<T, Failure> + Send + 'static,
    ) -> RpcResult<T> {
        self.run(move |core| question(core.query(&place.0)?)).await
    }
}

impl Core {
    pub(super) fn query(&self, place: &Path) -> Result<Query<'_>, Failure> {
        self.intake.drain();
        Query::at(&self.intake.registry, &self.caches, place)
    }

    fn hits(
        &self,
        query: &SearchQuery,
        ask: fn(&Query, &SearchQuery) -> Result<Hits, Failure>,
    ) -> Result<Hits, Failure> {
        self.intake.drain();
        query::in_projects(&self.intake.registry, &self.caches, query, ask)
    }
}

#[async_trait]
impl RegentServer for Server {
    async fn daemon(&self) -> RpcResult<Daemon> {
        // Each command starts with this call, so one that has changed the settings has them taken up.
        self.0.intake.registry.services.config.get();
        Ok(self.0.identity.clone())
    }

    async fn stop(&self) -> RpcResult<Daemon> {
        self.0.stop.notify_one();
        self.daemon().await
    }

    async fn hook(&self, extensions: &Extensions, hook: Hook) -> RpcResult<()> {
        self.take_hook(hook, extensions.get().copied().unwrap_or(Peer(None)))
    }

    async fn event(&self, extensions: &Extensions, event: serde_json::Value) -> RpcResult<()> {
        let (sender, time) = (extensions.get::<Peer>().and_then(|peer| peer.0), jiff::Timestamp::now());
        self.run(move |core| core.intake.event(&event, time, sender)).await
    }

    async fn enrol(&self, place: Place) -> RpcResult<Enrolled> {
        self.run(move |core| {
            core.intake.drain();
            let (checkout, new) = core.intake.registry.enrol(&place.cwd.0)?;
            query::enrolled(&checkout, new)
        })
        .await
    }

    async fn import(&self, request: Import) -> RpcResult<Imported> {
        self.run(move |core| core.import(request)).await
    }

    async fn sharing(&self, place: Place) -> RpcResult<Sharing> {
        self.ask(place.cwd, |asked| share::sharing(asked.checkout())).await
    }

    async fn draft_push(&self, request: DraftPush) -> RpcResult<Draft> {
        self.run(move |core| share::draft(&core.intake.registry, &core.query(&request.cwd.0)?, &request)).await
    }

    async fn take_pull(&self, request: TakePull) -> RpcResult<Pulled> {
        self.run(move |core| core.take_pull(&request)).await
    }

    async fn bundle(&self, request: MakeBundle) -> RpcResult<Bundle> {
        self.run(move |core| share::bundle(&core.intake.registry, &core.query(&request.cwd.0)?, &request)).await
    }

    async fn backup(&self, BackupFile { cwd, file }: BackupFile) -> RpcResult<BackedUp> {
        self.run(move |core| backup::make(&core.intake.registry, core.query(&cwd.0)?.checkout(), &cwd.0.join(file.0)))
            .await
    }

    async fn restore_backup(&self, request: BackupFile) -> RpcResult<RestoredBackup> {
        self.run(move |core| core.restore_backup(&request)).await
    }

    async fn past_projects(&self, request: TranscriptFolders) -> RpcResult<PastProjects> {
        self.run(move |core| Ok(import::past_projects(&core.intake.registry, &request))).await
    }

    async fn saved(&self, file: Saved) -> RpcResult<()> {
        self.ask(file.path, |asked| asked.note_save()).await
    }

    async fn blame(&self, query: BlameQuery) -> RpcResult<Blame> {
        self.ask(query.path.clone(), move |asked| asked.exact(is_exact(&query)).blame(&query)).await
    }

    async fn why(&self, query: WhyQuery) -> RpcResult<Why> {
        self.ask(query.path.clone(), move |asked| asked.why(&query)).await
    }

    async fn report(&self, query: ReportQuery) -> RpcResult<Report> {
        self.run(move |core| core.query(&query.cwd.0)?.report(&core.intake.registry, query.range.as_deref())).await
    }

    async fn commits(&self, query: CommitsQuery) -> RpcResult<Commits> {
        self.run(move |core| core.query(&query.cwd.0)?.explain_commits(&core.intake.registry, &query)).await
    }

    async fn export(&self, query: ExportQuery) -> RpcResult<Exported> {
        self.ask(query.cwd.clone(), move |asked| asked.export(&query)).await
    }

    async fn trace(&self, query: TraceQuery) -> RpcResult<Trace> {
        self.ask(query.cwd.clone(), move |asked| asked.trace(&query)).await
    }

    async fn audit(&self, query: AuditQuery) -> RpcResult<Audit> {
        self.run(move |core| core.query(&query.cwd.0)?.audit(&core.intake.registry, &query)).await
    }

    async fn mask(&self, query: MaskQuery) -> RpcResult<String> {
        self.ask(query.cwd, move |asked| Ok(asked.masker()?.text(&query.text).into_owned())).await
    }

    async fn log(&self, query: LogQuery) -> RpcResult<Log> {
        self.ask(query.path.clone().unwrap_or(query.cwd.clone()), move |asked| asked.log(&query)).await
    }

    async fn show(&self, step: Reading) -> RpcResult<Show> {
        self.ask(step.cwd, move |asked| asked.exact(step.exact).show(&step.id)).await
    }

    async fn transcript(&self, session: Lookup) -> RpcResult<Transcript> {
        self.ask(session.cwd, move |asked| asked.transcript(&session.id)).await
    }

    async fn messages(&self, query: MessagesQuery) -> RpcResult<Messages> {
        self.ask(query.cwd.clone(), move |asked| asked.part_of_transcript(&query)).await
    }

    async fn search(&self, query: SearchQuery) -> RpcResult<Hits> {
        self.run(move |core| core.hits(&query, |asked, query| asked.search_texts(query))).await
    }

    async fn find(&self, query: SearchQuery) -> RpcResult<Hits> {
        self.run(move |core| core.hits(&query, |asked, query| asked.find_code(query))).await
    }

    async fn files(&self, place: Place) -> RpcResult<Files> {
        self.ask(place.cwd, |asked| asked.files()).await
    }

    async fn sessions(&self, query: SessionsQuery) -> RpcResult<Sessions> {
        self.ask(query.cwd, move |asked| asked.sessions(query.limit)).await
    }

    async fn stats(&self, query: StatsQuery) -> RpcResult<Stats> {
        self.ask(query.path.clone().unwrap_or(query.cwd.clone()), move |asked| asked.stats(&query)).await
    }

    async fn compare(&self, query: CompareQuery) -> RpcResult<Comparison> {
        self.ask(query.cwd.clone(), move |asked| asked.compare_sessions(&query)).await
    }

    async fn status(&self, place: Place) -> RpcResult<Status> {
        self.run(move |core| core.query(&place.cwd.0)?.status(core.identity.clone(), core.intake.bad_payloads())).await
    }

    async fn projects(&self) -> RpcResult<Projects> {
        self.run(|core| Ok(core.intake.registry.list())).await
    }

    async fn forget(&self, request: Forget) -> RpcResult<ProjectSummary> {
        self.run(move |core| core.forget(&request)).await
    }

    async fn pause(&self, place: Place) -> RpcResult<Recording> {
        self.run(move |core| core.query(&place.cwd.0)?.set_paused(&core.intake.registry, true)).await
    }

    async fn resume(&self, place: Place) -> RpcResult<Recording> {
        self.run(move |core| core.query(&place.cwd.0)?.set_paused(&core.intake.registry, false)).await
    }

    async fn checkup(&self, query: CheckupQuery) -> RpcResult<Checkup> {
        self.run(move |core| {
            // Why a workspace cannot be asked is for `status` to say.
            let asked = core.query(&query.cwd.0);
            let damage = asked.as_ref().ok().and_then(|asked| asked.checkout().project.objects.damage());
            let asked = asked.and_then(|asked| asked.gaps(&query.transcripts));
            let ((gaps, last_event), intake) = (asked.unwrap_or_default(), &core.intake);
            let (probes, faults) = (intake.probes.latest(), intake.registry.faults());
            Ok(Checkup { probes, bad_payloads: intake.bad_payloads(), faults, damage, gaps, last_event })
        })
        .await
    }

    async fn cat(&self, object: Reading) -> RpcResult<Object> {
        self.ask(object.cwd, move |asked| asked.exact(object.exact).cat(&object.id)).await
    }

    async fn rewind(&self, request: Rewind) -> RpcResult<Restored> {
        self.ask(request.cwd.clone(), move |asked| restore::rewind(&asked, &request)).await
    }

    async fn revert(&self, request: Revert) -> RpcResult<Restored> {
        self.ask(request.cwd.clone(), move |asked| restore::revert(&asked, &request)).await
    }

    async fn restore(&self, request: RestoreFiles) -> RpcResult<Restored> {
        self.ask(request.cwd.clone(), move |asked| restore::restore(&asked, &request)).await
    }

    async fn checkout(&self, request: CheckOut) -> RpcResult<Restored> {
        self.ask(request.cwd.clone(), move |asked| restore::checkout(&asked, &request)).await
    }

    async fn diff(&self, query: DiffQuery) -> RpcResult<Diff> {
        self.ask(query.cwd.clone(), move |asked| restore::diff(&asked.exact(query.exact), &query)).await
    }

    async fn timeline(&self, query: TimelineQuery) -> RpcResult<Timeline> {
        self.ask(query.cwd.clone(), move |asked| restore::timeline(&asked, &query)).await
    }

    async fn fork(&self, request: ForkRequest) -> RpcResult<Forked> {
        self.run(move |core| restore::fork(&core.intake.registry, &core.query(&request.cwd.0)?, &request)).await
    }

    async fn annotate(&self, request: Annotate) -> RpcResult<Annotated> {
        self.ask(request.cwd.clone(), move |asked| restore::annotate(&asked, &request)).await
    }

    async fn first_line(&self, step: Lookup) -> RpcResult<FileLine> {
        self.ask(step.cwd, move |asked| asked.first_line_of(&step.id)).await
    }

    async fn undo(&self, request: Undo) -> RpcResult<Restored> {
        self.ask(request.cwd.clone(), move |asked| restore::undo(&asked, &request)).await
    }

    async fn fsck(&self, place: Place) -> RpcResult<Fsck> {
        self.ask(place.cwd, |asked| Ok(maintain::fsck(asked.checkout())?)).await
    }

    async fn reindex(&self, place: Place) -> RpcResult<Reindexed> {
        self.ask(place.cwd, |asked| Ok(maintain::reindex(asked.checkout())?)).await
    }

    async fn erase(&self, request: Erase) -> RpcResult<Erased> {
        self.run(move |core| core.erase(&request)).await
    }

    async fn gc(&self, request: Collect) -> RpcResult<Collected> {
        self.run(move |core| core.gc(&request)).await
    }

    async fn pin(&self, request: Pin) -> RpcResult<Pins> {
        self.run(move |core| core.pin(&request)).await
    }

    async fn subscribe(&self, pending: PendingSubscriptionSink, scope: Option<Subscribe>) -> SubscriptionResult {
        match self.run(move |core| Subscription::open(core, scope.and_then(|scope| scope.cwd))).await {
            Ok(subscription) => return subscription.serve(pending.accept().await?).await,
            Err(error) => pending.reject(error).await,
        }
        Ok(())
    }
}
