//! The daemon's notices as server-sent events. Each stream has its own subscription, and ends with the daemon.

use std::convert::Infallible;
use std::io;

use axum::extract::State;
use axum::http::Uri;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{Stream, StreamExt, stream};
use regent_protocol::{Home, OsPath};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::UnixStream;

use super::queries::{Parameters, status};
use super::{Refusal, Shared};
use crate::daemon::launch;
use crate::daemon::wire::{self, Incoming};
use crate::error::Error;

type Subscription = Lines<BufReader<UnixStream>>;
type Received = Incoming<IgnoredAny, Box<RawValue>>;

#[derive(Serialize, Deserialize)]
struct Scope {
    cwd: Option<OsPath>,
}

pub async fn stream(
    State(server): Shared,
    uri: Uri,
) -> Result<Sse<impl Stream<Item = Result<Event, Infallible>>>, Refusal> {
    let scope: Scope = Parameters::Url(uri).read()?;
    let mut subscription = subscribe(&server.home, scope).await.map_err(|_| Refusal::away())?;
    if let Some(refusal) = receive(&mut subscription).await.ok_or_else(Refusal::away)?.error {
        let error = Error::from(refusal);
        return Err(Refusal(status(&error), error));
    }
    let notices = stream::unfold(subscription, |mut subscription| async {
        let notice = receive(&mut subscription).await?.params?.result;
        Some((Event::default().data(notice.get()), subscription))
    });
    let events = stream::iter([Event::default().comment("subscribed")]).chain(notices);
    Ok(Sse::new(events.map(Ok)).keep_alive(KeepAlive::default()))
}

async fn subscribe(home: &Home, scope: Scope) -> io::Result<Subscription> {
    let mut socket = UnixStream::from_std(launch::connect(home)?)?;
    socket.write_all(&wire::request("subscribe", &scope.cwd.is_some().then_some(&scope))).await?;
    Ok(BufReader::new(socket).lines())
}

async fn receive(subscription: &mut Subscription) -> Option<Received> {
    serde_json::from_str(&subscription.next_line().await.ok()??).ok()
}
