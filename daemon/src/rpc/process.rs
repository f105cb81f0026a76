//! Starting and stopping: the lock, the logs, the socket and the signals.

use std::fs::{File, Permissions, TryLockError};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use jsonrpsee::Methods;
use regent_protocol::{Daemon, Failure, FailureKind, Home, RegentServer, VERSION};
use sd_notify::NotifyState;
use tokio::net::UnixListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Semaphore, broadcast, watch};
use tracing_appender::rolling::{RollingFileAppender, Rotation};

use super::methods::{Core, Server};
use super::{connection, heap, service};
use crate::record::{Intake, Registry, STACK_BYTES, Services};
use crate::settings::Settings;
use crate::store::{At, Error};

const USAGE: &str = "usage: regentd [--service] [--home DIR]\n\n\
    regent's daemon. `rgt` and agents' hooks start it when it is needed.\n\
    With --service it takes over from one that is running, and tells systemd when it is ready.";
const MAX_CONNECTIONS: usize = 512;
const LOG_DAYS: usize = 7;
/// How long requests in progress get to finish when the daemon stops.
const GRACE: Duration = Duration::from_secs(2);

pub fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let is_service = arguments.first().is_some_and(|flag| flag == "--service");
    let home = match &arguments[usize::from(is_service)..] {
        [] => None,
        [flag, folder] if flag == "--home" => Some(PathBuf::from(folder)),
        [flag] if flag == "--help" || flag == "-h" || flag == "--version" || flag == "-V" => {
            println!("regentd {VERSION}\n{USAGE}");
            return ExitCode::SUCCESS;
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    match run(home, is_service) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure { cause, cure, .. }) => {
            // Further lines quote the settings, whose patterns describe secrets.
            tracing::error!("{}", cause.lines().next().unwrap_or_default());
            eprintln!("error: {cause}\nhint: {cure}");
            ExitCode::FAILURE
        }
    }
}

fn run(home: Option<PathBuf>, is_service: bool) -> Result<(), Failure> {
    heap::tune();
    close_inherited_files();
    allow_more_files();
    // This fails only in a process that leads its own group, as under a shell or a service manager.
    rustix::process::setsid().map(drop).unwrap_or_default();
    let home = Home::locate(home).at("regent's home".as_ref())?;
    home.create().and_then(|()| std::fs::set_permissions(home.path(), Permissions::from_mode(0o700))).at(home.path())?;
    let lock = File::options().create(true).truncate(false).write(true).open(home.lock()).at(&home.lock())?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) if is_service => service::take_over(&home, &lock).at(&home.lock())?,
        Err(TryLockError::WouldBlock) => {
            eprintln!("regentd is already running for {}", home.path().display());
            return Ok(());
        }
        result => result.map_err(std::io::Error::from).at(&home.lock())?,
    }
    start_logging(&home);
    let config = Settings::load(home.config())
        .map_err(|cause| FailureKind::Refused.because(cause, "correct that file, or remove it"))?;

    // With the lock held, a socket that exists is a dead daemon's.
    let socket = home.socket();
    if socket.symlink_metadata().is_ok() {
        std::fs::remove_file(&socket).at(&socket)?;
    }
    let listener = home.bind().at(&socket)?;
    std::fs::set_permissions(&socket, Permissions::from_mode(0o600))
        .and_then(|()| listener.set_nonblocking(true))
        .at(&socket)?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()
        .at(home.path())?;
    let identity = Daemon {
        pid: std::process::id(),
        socket: socket.to_string_lossy().into_owned(),
        version: VERSION.into(),
        started: jiff::Timestamp::now(),
        service: is_service,
    };
    let (runtime_handle, notices) = (runtime.handle().clone(), broadcast::channel(1024).0);
    let (turn_ends, ended_turns) = tokio::sync::mpsc::unbounded_channel();
    let services = Arc::new(Services {
        home,
        config,
        runtime: runtime_handle,
        notices,
        drain: Default::default(),
        followed: Default::default(),
        turn_ends,
    });
    let intake = Intake::new(Registry::load(services)?);
    let core = Arc::new(Core {
        intake,
        caches: Default::default(),
        identity,
        stop: Default::default(),
        worked: Default::default(),
    });
    let weak = Arc::downgrade(&core);
    let drain = move || drop(weak.upgrade().map(|core| core.intake.drain()));
    core.intake.registry.services.drain.get_or_init(|| Box::new(drain));
    runtime.spawn(super::annotating::after_turns(core.clone(), ended_turns));
    tracing::info!(version = VERSION, pid = core.identity.pid, "started");

    // On a worker, so that a connection is served by the thread that accepted it.
    let served = runtime
        .block_on(runtime.spawn(serve(listener, core.clone())))
        .map_err(std::io::Error::other)
        .flatten()
        .at(&socket);
    core.intake.registry.close();
    runtime.shutdown_background();
    tracing::info!("stopped");
    // Released by the end of the process, so that no thread is still writing when the next daemon starts.
    std::mem::forget(lock);
    served.map_err(Error::into)
}

async fn serve(listener: std::os::unix::net::UnixListener, core: Arc<Core>) -> std::io::Result<()> {
    let listener = UnixListener::from_std(listener)?;
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let methods: Methods = Server(core.clone()).into_rpc().into();
    let (slots, (stopping, _)) = (Arc::new(Semaphore::new(MAX_CONNECTIONS)), watch::channel(()));
    let services = core.intake.registry.services.clone();
    // Under a limit on file size, a write then fails as on a full disk instead of ending the process.
    let _too_large = signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?;
    let recovering = core.clone();
    tokio::task::spawn_blocking(move || recovering.intake.recover());
    tokio::spawn(super::upkeep::collect_daily(core.clone()));
    tokio::spawn(super::sharing::sync_regularly(core.clone()));
    tokio::spawn(heap::trim_after_work(core.clone()));
    if core.identity.service {
        service::tell(NotifyState::Ready);
    }
    for id in 0.. {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => {
                    let is_owner = stream.peer_cred().is_ok_and(|peer| peer.uid() == rustix::process::geteuid().as_raw());
                    let Some(slot) = slots.clone().try_acquire_owned().ok().filter(|_| is_owner) else {
                        tracing::warn!(is_owner, "a connection was refused");
                        if is_owner {
                            connection::turn_away(stream, MAX_CONNECTIONS);
                        }
                        continue;
                    };
                    let served = connection::serve(stream, id, methods.clone(), Some(Server(core.clone())), stopping.subscribe());
                    tokio::spawn(async move {
                        served.await;
                        drop(slot);
                    });
                }
                Err(error) => {
                    tracing::warn!(%error, "a connection could not be accepted");
                    tokio::time::sleep(Duration::from_millis(50)).await;
                }
            },
            () = core.stop.notified() => break,
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
        }
    }
    if core.identity.service {
        service::tell(NotifyState::Stopping);
    }
    drop(listener);
    stopping.send_replace(());
    if tokio::time::timeout(GRACE, slots.acquire_many(MAX_CONNECTIONS as u32)).await.is_err() {
        tracing::warn!("some requests were still running");
    }
    std::fs::remove_file(services.home.socket())
        .or_else(|error| if error.kind() == std::io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// A pipe inherited from the agent, if held open, would keep the agent waiting.
fn close_inherited_files() {
    let names = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten().map(|entry| entry.file_name());
    let numbers: Vec<i32> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    // The listing's own descriptor is among them, and is closed by now.
    for number in
        numbers.into_iter().filter(|number| *number > 2 && PathBuf::from(format!("/dev/fd/{number}")).exists())
    {
        // SAFETY: it is open, and nothing owns it: this runs before any file is kept open or any thread started.
        #[expect(unsafe_code, reason = "no safe call closes a descriptor that the process did not open")]
        unsafe {
            rustix::io::close(number);
        }
    }
}

/// The usual limit, 256 on macOS, is less than the connections and open packs can come to.
fn allow_more_files() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    const WANTED: u64 = 8192;
    let limit = getrlimit(Resource::Nofile);
    let current = limit.current.map(|current| current.max(WANTED.min(limit.maximum.unwrap_or(WANTED))));
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current, ..limit }) {
        eprintln!("warning: the limit on open files stays as it is: {error}");
    }
}

fn start_logging(home: &Home) {
    let logs =
        RollingFileAppender::builder().rotation(Rotation::DAILY).filename_prefix("regentd").filename_suffix("log");
    match std::fs::create_dir_all(home.logs())
        .map_err(|error| error.to_string())
        .and_then(|()| logs.max_log_files(LOG_DAYS).build(home.logs()).map_err(|error| error.to_string()))
    {
        Ok(file) => tracing_subscriber::fmt().with_writer(file).with_target(false).log_internal_errors(false).init(),
        Err(error) => eprintln!("warning: nothing will be logged: {error}"),
    }
    // A panic's message can quote recorded text, so only its place is logged.
    std::panic::set_hook(Box::new(|panic| tracing::error!(place = ?panic.location(), "panicked")));
}
