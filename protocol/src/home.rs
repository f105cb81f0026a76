//! Where things live in regent's home folder.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::path::{Path, PathBuf};

const SOCKET: &str = "regentd.sock";

/// The folder that holds one daemon's socket, logs, spool and projects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home(PathBuf);

impl Home {
    /// The folder named, else `$REGENT_HOME`, else the user's data folder.
    pub fn locate(named: Option<PathBuf>) -> io::Result<Self> {
        let path = named
            .or_else(|| std::env::var_os("REGENT_HOME").filter(|path| !path.is_empty()).map(PathBuf::from))
            .or_else(|| Some(directories::BaseDirs::new()?.data_dir().join("regent")))
            .ok_or_else(|| io::Error::other("no home folder is known; set REGENT_HOME"))?;
        std::path::absolute(path).map(Self)
    }

    /// Makes the folder and its spool, for their owner alone.
    pub fn create(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(self.spool())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn socket(&self) -> PathBuf {
        self.0.join(SOCKET)
    }

    /// The daemon holds an exclusive lock on this file for as long as it lives.
    pub fn lock(&self) -> PathBuf {
        self.0.join("regentd.lock")
    }

    pub fn logs(&self) -> PathBuf {
        self.0.join("logs")
    }

    /// Events that were not acknowledged: one [`crate::Hook`] in each `<id>.json`.
    pub fn spool(&self) -> PathBuf {
        self.0.join("spool")
    }

    /// Grows by one byte for each event that a full spool had no room for.
    pub fn spool_dropped(&self) -> PathBuf {
        self.0.join("spool-dropped")
    }

    pub fn config(&self) -> PathBuf {
        self.0.join("config.toml")
    }

    pub fn projects(&self) -> PathBuf {
        self.0.join("projects")
    }

    /// Samples of the payloads that could not be understood.
    pub fn rejected(&self) -> PathBuf {
        self.0.join("rejected")
    }

    /// Holds the time up to which `rgt doctor` was told to pass over what has happened.
    pub fn dismissed(&self) -> PathBuf {
        self.0.join("doctor-dismissed")
    }

    /// The port and token of `rgt ui`.
    pub fn ui(&self) -> PathBuf {
        self.0.join("ui")
    }

    /// Holds an empty file for each agent that `rgt init` has installed hooks for.
    pub fn hooked(&self) -> PathBuf {
        self.0.join("hooked")
    }

    /// All that regent keeps here.
    pub fn contents(&self) -> [PathBuf; 11] {
        let (spool, dropped) = (self.spool(), self.spool_dropped());
        [
            self.projects(),
            spool,
            dropped,
            self.rejected(),
            self.dismissed(),
            self.ui(),
            self.hooked(),
            self.logs(),
            self.config(),
            self.socket(),
            self.lock(),
        ]
    }

    pub fn connect(&self) -> io::Result<UnixStream> {
        self.with_address(UnixStream::connect_addr)
    }

    pub fn bind(&self) -> io::Result<UnixListener> {
        self.with_address(UnixListener::bind_addr)
    }

    /// A socket address holds about 100 bytes. Linux reaches a deeper one through its open folder.
    pub fn with_address<T>(&self, act: impl FnOnce(&SocketAddr) -> io::Result<T>) -> io::Result<T> {
        match SocketAddr::from_pathname(self.socket()) {
            Err(_) if cfg!(target_os = "linux") => {
                let folder = File::open(&self.0)?;
                act(&SocketAddr::from_pathname(format!("/proc/self/fd/{}/{SOCKET}", folder.as_raw_fd()))?)
            }
            address => act(&address?),
        }
    }
}
