//! The methods that take in others' records, and `sync_minutes`, for which the daemon runs `rgt` as the user would.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use regent_protocol::*;

use super::methods::Core;
use crate::exchange::{import, share};

/// How long one push or pull may take, and how often it is looked at meanwhile.
const PATIENCE: Duration = Duration::from_secs(900);
const GLANCE: Duration = Duration::from_millis(200);

impl Core {
    pub(super) fn take_pull(&self, request: &TakePull) -> Result<Pulled, Failure> {
        let query = self.query(&request.cwd.0)?;
        share::pull(&self.intake.registry, query.checkout(), &request.remote, &|| self.outdate())
    }

    /// Bundles are told from transcripts by their first bytes.
    pub(super) fn import(&self, mut request: Import) -> Result<Imported, Failure> {
        let (registry, query) = (&self.intake.registry, self.query(&request.cwd.0)?);
        let bundles = Vec::from_iter(request.paths.extract_if(.., |path| share::is_bundle(&path.0)));
        let imported = match !bundles.is_empty() && request.paths.is_empty() && request.folders.is_empty() {
            true => Imported { root: OsPath(query.checkout().root.clone()), ..Default::default() },
            false => import::import(registry, query.checkout(), &request)?,
        };
        share::unbundle(registry, query.checkout(), &bundles, imported, &|| self.outdate())
    }
}

pub async fn sync_regularly(core: Arc<Core>) {
    let services = core.intake.registry.services.clone();
    let (mut changes, mut failures) = (services.config.changes(), HashMap::default());
    loop {
        // With nothing to do, the daemon keeps no timer.
        let pause = Duration::from_secs_f64(services.config.get().sync_minutes * 60.0);
        tokio::select! {
            () = tokio::time::sleep(pause), if !pause.is_zero() => {}
            _ = changes.changed() => continue,
        }
        let core = core.clone();
        let errands = tokio::task::spawn_blocking(move || share::errands(&core.intake.registry)).await;
        for (root, verb, remote) in errands.unwrap_or_default() {
            if services.config.get().sync_minutes == 0.0 {
                break;
            }
            let failure = run(services.home.path(), &root, verb, &remote).await.err().map(|error| error.to_string());
            // `rgt doctor` shows logged errors. A laptop that is offline for a day gets one.
            let was_failing = failures.insert((root.clone(), verb, remote), failure.is_some()) == Some(true);
            if let Some(failure) = failure.filter(|_| !was_failing) {
                tracing::error!("`rgt {verb}` failed in the background, in {}: {failure}", root.display());
            }
        }
    }
}

/// Ends with the daemon, or with its patience.
struct Errand(Child);

impl Drop for Errand {
    fn drop(&mut self) {
        if let Err(error) = self.0.kill().and_then(|()| self.0.wait()) {
            tracing::warn!(%error, "a background sync was lost");
        }
    }
}

/// Without `--yes`, so it does nothing that the user has not agreed to.
async fn run(home: &Path, root: &Path, verb: &str, remote: &str) -> std::io::Result<()> {
    let mut said = tempfile::tempfile_in(home)?;
    let mut rgt = Command::new(std::env::current_exe()?.with_file_name("rgt"));
    rgt.args([verb, "--", remote]).current_dir(root).env("REGENT_HOME", home);
    rgt.envs([("GIT_TERMINAL_PROMPT", "0"), ("GCM_INTERACTIVE", "never"), ("SSH_ASKPASS_REQUIRE", "never")]);
    rgt.env_remove("GIT_ASKPASS").env_remove("SSH_ASKPASS");
    let mut errand = Errand(rgt.stdin(Stdio::null()).stdout(Stdio::null()).stderr(said.try_clone()?).spawn()?);
    let started = Instant::now();
    while started.elapsed() < PATIENCE {
        match errand.0.try_wait()? {
            Some(status) if status.success() => return Ok(()),
            Some(_) => {
                let mut text = String::new();
                said.rewind().and_then(|()| said.read_to_string(&mut text))?;
                return Err(std::io::Error::other(Vec::from_iter(text.split_whitespace()).join(" ")));
            }
            None => tokio::time::sleep(GLANCE).await,
        }
    }
    Err(std::io::ErrorKind::TimedOut.into())
}
