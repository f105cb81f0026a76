//! The daemon's methods that HTTP may reach. None of them writes, and none gives a snapshot's text unmasked.

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use regent_protocol::{
    BlameQuery, FailureKind, Home, LogQuery, Lookup, MessagesQuery, Place, Reading, SearchQuery, WhyQuery,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Refusal, Shared};
use crate::daemon;
use crate::error::Error;

pub enum Parameters {
    Url(Uri),
    Json(Bytes),
}

impl Parameters {
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        let read = match self {
            Self::Url(uri) => Query::try_from_uri(uri).map(|query| query.0).map_err(|error| error.body_text()),
            Self::Json(body) => serde_json::from_slice(body).map_err(|error| error.to_string()),
        };
        let cure = "give the method's parameters, as docs/ui.md lists them";
        read.map_err(|cause| Refusal(StatusCode::BAD_REQUEST, Error::new(cause, cure)))
    }
}

/// Parameters are read into their type and written again, so nothing else in them reaches the daemon.
fn answer(home: &Home, method: &str, given: &Parameters) -> Result<String, Refusal> {
    match method {
        "audit" => call(home, "audit", &given.read::<regent_protocol::AuditQuery>()?),
        "blame" => call(home, "blame", &BlameQuery { exact: Some(false), ..given.read()? }),
        "cat" => call(home, "cat", &Reading { exact: false, ..given.read()? }),
        "daemon" => call(home, "daemon", &()),
        "files" => call(home, "files", &given.read::<Place>()?),
        "find" => call(home, "find", &given.read::<SearchQuery>()?),
        "log" => call(home, "log", &given.read::<LogQuery>()?),
        "messages" => call(home, "messages", &given.read::<MessagesQuery>()?),
        "projects" => call(home, "projects", &()),
        "search" => call(home, "search", &given.read::<SearchQuery>()?),
        "sessions" => call(home, "sessions", &given.read::<regent_protocol::SessionsQuery>()?),
        "show" => call(home, "show", &Reading { exact: false, ..given.read()? }),
        "stats" => call(home, "stats", &given.read::<regent_protocol::StatsQuery>()?),
        "status" => call(home, "status", &given.read::<Place>()?),
        "transcript" => call(home, "transcript", &given.read::<Lookup>()?),
        "why" => call(home, "why", &given.read::<WhyQuery>()?),
        _ => {
            let error = Error::new(format!("{method:.40} is not a read-only query"), "docs/ui.md lists the queries");
            Err(Refusal(StatusCode::NOT_FOUND, error))
        }
    }
}

/// It starts no daemon: an open tab must not undo `rgt daemon stop`.
fn call(home: &Home, method: &'static str, parameters: &impl Serialize) -> Result<String, Refusal> {
    let unavailable = |error| Refusal(StatusCode::SERVICE_UNAVAILABLE, error);
    let (mut connection, _) = daemon::find(home).map_err(unavailable)?.ok_or_else(Refusal::away)?;
    let answer = connection.call(method, parameters).map_err(unavailable)?;
    answer.json().map(str::to_owned).map_err(|error| Refusal(status(&error), error))
}

pub fn status(error: &Error) -> StatusCode {
    use FailureKind::*;
    let is_any = |kinds: &[FailureKind]| kinds.iter().any(|kind| error.is(*kind));
    if is_any(&[NotEnrolled, NotFound]) {
        StatusCode::NOT_FOUND
    } else if is_any(&[Ambiguous, NotRecorded, Refused]) {
        StatusCode::UNPROCESSABLE_ENTITY
    } else {
        StatusCode::INTERNAL_SERVER_ERROR
    }
}

pub async fn by_url(server: Shared, Path(method): Path<String>, uri: Uri) -> Result<Response, Refusal> {
    respond(server, method, Parameters::Url(uri)).await
}

pub async fn by_body(server: Shared, Path(method): Path<String>, body: Bytes) -> Result<Response, Refusal> {
    respond(server, method, Parameters::Json(body)).await
}

async fn respond(State(server): Shared, method: String, given: Parameters) -> Result<Response, Refusal> {
    let json = tokio::task::spawn_blocking(move || answer(&server.home, &method, &given))
        .await
        .map_err(|error| Refusal(StatusCode::INTERNAL_SERVER_ERROR, Error::bug(error)))??;
    Ok(([(header::CONTENT_TYPE, "application/json")], json).into_response())
}
