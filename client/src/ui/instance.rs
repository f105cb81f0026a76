//! One server for each home: its port and token, how another `rgt` finds it, and the tickets that let a browser in.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::Duration;

use regent_protocol::Home;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::error::{Error, Result};
use crate::machine;

const USUAL_PORT: u16 = 7438;
const TICKET_LIFE: Duration = Duration::from_secs(120);

#[derive(Clone, Serialize, Deserialize)]
pub struct Address {
    pub port: u16,
    pub token: String,
    pub pid: u32,
}

impl Address {
    pub fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

pub struct Instance {
    pub address: Address,
    /// If no other process serves: the socket, and the lock to hold while this one does.
    pub own: Option<(TcpListener, File)>,
}

/// Finds the running server, or takes its place.
pub fn claim(home: &Home, port: Option<u16>) -> Result<Instance> {
    let (folder, note) = (home.ui(), home.ui().join("address.json"));
    let unusable = |error: io::Error| {
        Error::new(format!("cannot use {}: {error}", folder.display()), "make it a folder that you can write")
    };
    DirBuilder::new().recursive(true).mode(0o700).create(tickets(home)).map_err(unusable)?;
    // While this is held, no server is between taking its lock and writing its address.
    let starting = File::open(&folder).map_err(unusable)?;
    starting.lock().map_err(unusable)?;
    let last: Option<Address> = fs::read(&note).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let serving = File::create(folder.join("lock")).map_err(unusable)?;
    match (serving.try_lock(), last) {
        (Ok(()), last) => {
            let listener = listen(port, last.map(|last| last.port))?;
            let port = listener.local_addr().map_err(unusable)?.port();
            let address = Address { port, token: Uuid::new_v4().simple().to_string(), pid: std::process::id() };
            let json = serde_json::to_vec(&address).expect("an address always serialises");
            machine::replace_file(&note, &json).map_err(unusable)?;
            fs::remove_dir_all(tickets(home)).and_then(|()| fs::create_dir(tickets(home))).map_err(unusable)?;
            Ok(Instance { address, own: Some((listener, serving)) })
        }
        (Err(TryLockError::WouldBlock), Some(address)) if port.is_none_or(|port| [0, address.port].contains(&port)) => {
            Ok(Instance { address, own: None })
        }
        (Err(TryLockError::WouldBlock), last) => {
            let place = last.map(|last| format!(" on port {} (pid {})", last.port, last.pid)).unwrap_or_default();
            Err(Error::new(format!("`rgt ui` is already running{place}"), "stop that one first"))
        }
        (Err(TryLockError::Error(error)), _) => Err(unusable(error)),
    }
}

/// Links hold the port, so the last one is used again if it is free.
fn listen(asked: Option<u16>, last: Option<u16>) -> Result<TcpListener> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let bound = match asked {
        Some(port) => bind(port),
        None => bind(last.unwrap_or(USUAL_PORT)).or_else(|_| bind(0)),
    };
    bound.map_err(|error| match (error.kind(), asked) {
        (ErrorKind::AddrInUse | ErrorKind::PermissionDenied, Some(port)) => {
            Error::new(format!("cannot listen on port {port}: {error}"), "name another with --port, or 0 for any")
        }
        _ => Error::new(format!("cannot listen on 127.0.0.1: {error}"), "run rgt outside any sandbox"),
    })
}

fn tickets(home: &Home) -> PathBuf {
    home.ui().join("tickets")
}

/// Every user can read a browser's command line, so that gets a ticket, which buys the token once.
pub fn issue_ticket(home: &Home) -> io::Result<String> {
    let ticket = Uuid::new_v4().simple().to_string();
    File::create(tickets(home).join(&ticket)).map(|_| ticket)
}

pub fn redeem_ticket(home: &Home, ticket: &str) -> bool {
    let Ok(ticket) = Uuid::try_parse(ticket) else { return false };
    let file = tickets(home).join(ticket.simple().to_string());
    let issued = file.metadata().and_then(|file| file.modified());
    fs::remove_file(file).is_ok() && issued.is_ok_and(|time| time.elapsed().unwrap_or_default() < TICKET_LIFE)
}
