//! JSON-RPC 2.0 over one connection, one value a line, dispatched to jsonrpsee's methods.
//!
//! A connection's requests are answered in order, so a notification is done before the request after it starts.

use std::io::{self, IoSlice};
use std::sync::atomic::{AtomicU64, Ordering};

use jsonrpsee::core::RpcResult;
use jsonrpsee::core::traits::IdProvider;
use jsonrpsee::types::error::{OVERSIZED_REQUEST_CODE, SERVER_IS_BUSY_CODE, TOO_MANY_SUBSCRIPTIONS_CODE};
use jsonrpsee::types::{ErrorCode, ErrorObject, Id, Params, SubscriptionId};
use jsonrpsee::{
    BoundedSubscriptions, ConnectionId, Extensions, MethodCallback, MethodResponse, MethodSink, Methods,
    SubscriptionState,
};
use regent_protocol::MAX_REQUEST_BYTES;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::OwnedWriteHalf;
use tokio::sync::{mpsc, watch};

use super::framing::{Allowance, Excess, Line, PATIENCE, SHARED_BYTES, read_line};
use super::methods::Server;
use crate::query::Pieces;

const MAX_RESPONSE_BYTES: usize = 1 << 30;
/// Once a batch's answers are this long, the rest of it is refused.
const MAX_BATCH_BYTES: usize = 64 << 20;
const MAX_BATCH: usize = 1024;
const MAX_SUBSCRIPTIONS: u32 = 16;
/// Room for the blame of a long file, so that writing it need not wait for the reader. The system may grant less.
const SEND_BUFFER_BYTES: usize = 1 << 20;

static ALLOWANCE: Allowance = Allowance::new();

#[derive(Deserialize)]
struct Request<'a> {
    jsonrpc: Option<String>,
    /// Absent in a notification, which is not the same as null.
    #[serde(default, borrow, deserialize_with = "present")]
    id: Option<Id<'a>>,
    method: Option<serde_json::Value>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

impl<'a> Request<'a> {
    fn parse(json: &'a [u8]) -> Result<Self, ErrorCode> {
        serde_json::from_slice(json).ok().filter(|_| json.trim_ascii().starts_with(b"{")).ok_or_else(|| {
            let is_json = serde_json::from_slice::<&RawValue>(json).is_ok();
            if is_json { ErrorCode::InvalidRequest } else { ErrorCode::ParseError }
        })
    }

    /// None for a request of another method, and for one with a mistake.
    fn of<T: DeserializeOwned>(&self, method: &str) -> Option<(&Id<'a>, T)> {
        let is_it = self.jsonrpc.as_deref() == Some("2.0") && self.method.as_ref()? == method;
        let params = self.params.filter(|_| is_it)?.get();
        let query = match params.starts_with('[') {
            true => serde_json::from_str(params).map(|(query,)| query),
            false => serde_json::from_str(params),
        };
        self.id.as_ref().zip(query.ok())
    }
}

fn present<'de: 'a, 'a, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Id<'a>>, D::Error> {
    Id::deserialize(deserializer).map(Some)
}

#[derive(Debug, Default)]
struct Counter(AtomicU64);

impl IdProvider for Counter {
    fn next_id(&self) -> SubscriptionId<'static> {
        SubscriptionId::Num(self.0.fetch_add(1, Ordering::Relaxed) + 1)
    }
}

/// The id of the process at the other end, as this one's pid namespace has it.
#[derive(Clone, Copy)]
pub struct Peer(pub Option<u32>);

enum Message {
    Json(Box<RawValue>),
    Pieces(Pieces),
}

impl Message {
    fn answering(id: &Id, result: RpcResult<Pieces>) -> Self {
        match result {
            Ok(result) => {
                let start = format!(r#"{{"jsonrpc":"2.0","id":{},"result":"#, serde_json::json!(id));
                Self::Pieces([vec![start.as_bytes().into()], result, vec![b"}"[..].into()]].concat())
            }
            Err(error) => Self::Json(MethodResponse::error(id.clone(), error).into_json()),
        }
    }

    fn parts(&self) -> Vec<&[u8]> {
        match self {
            Self::Json(json) => vec![json.get().as_bytes()],
            Self::Pieces(pieces) => pieces.iter().map(|piece| &**piece).collect(),
        }
    }

    async fn write_line(&self, writer: &mut OwnedWriteHalf) -> io::Result<()> {
        let mut slices = Vec::from_iter(self.parts().into_iter().chain([&b"\n"[..]]).map(IoSlice::new));
        let mut rest = &mut slices[..];
        while !rest.is_empty() {
            match writer.write_vectored(rest).await? {
                0 => return Err(io::ErrorKind::WriteZero.into()),
                written => IoSlice::advance_slices(&mut rest, written),
            }
        }
        Ok(())
    }
}

struct Connection {
    peer: Peer,
    id: ConnectionId,
    methods: Methods,
    /// Answers a `blame` or `hook` that is in no batch. jsonrpsee would copy their long texts and parse them once more.
    server: Option<Server>,
    outgoing: mpsc::Sender<Message>,
    subscriptions: BoundedSubscriptions,
    subscription_ids: Counter,
}

/// Serves until the client has nothing more to ask, or `stopping` changes.
pub async fn serve(
    stream: UnixStream,
    id: usize,
    methods: Methods,
    server: Option<Server>,
    mut stopping: watch::Receiver<()>,
) {
    let peer = Peer(stream.peer_cred().ok().and_then(|peer| peer.pid()?.try_into().ok()));
    rustix::net::sockopt::set_socket_send_buffer_size(&stream, SEND_BUFFER_BYTES).unwrap_or_default();
    let (reader, mut writer) = stream.into_split();
    // A client that does not read its answers soon has no more made for it.
    let (outgoing, mut queue) = mpsc::channel::<Message>(1);
    let subscriptions = BoundedSubscriptions::new(MAX_SUBSCRIPTIONS);
    let connection = Connection {
        peer,
        id: id.into(),
        methods,
        server,
        outgoing,
        subscriptions,
        subscription_ids: Counter::default(),
    };
    let (finished, mut is_finished) = tokio::sync::oneshot::channel::<()>();
    let read = async move {
        let mut reader = BufReader::with_capacity(64 << 10, reader);
        loop {
            let line = tokio::select! {
                line = read_line(&mut reader, &ALLOWANCE) => line,
                _ = stopping.changed() => break,
            };
            let answer = match line {
                Ok(Line::Whole(line)) => connection.answer(&line.bytes).await,
                Ok(Line::Refused(excess)) => Some(Message::Json(excessive(excess))),
                Ok(Line::End) | Err(_) => break,
            };
            if let Some(answer) = answer {
                // What a client sent before hanging up is still carried out.
                connection.outgoing.send(answer).await.unwrap_or_default();
            }
        }
        drop(finished);
    };
    let write = async move {
        loop {
            let message = tokio::select! {
                biased;
                Some(message) = queue.recv() => message,
                _ = &mut is_finished => break,
            };
            if message.write_line(&mut writer).await.is_err() {
                break;
            }
        }
    };
    tokio::join!(read, write);
}

/// Passes a subscription's notices on, until it or the connection ends.
async fn forward(mut notices: mpsc::Receiver<Box<RawValue>>, outgoing: mpsc::Sender<Message>) {
    let pass_on = async {
        while let Some(notice) = notices.recv().await
            && outgoing.send(Message::Json(notice)).await.is_ok()
        {}
    };
    tokio::select! {
        () = pass_on => {}
        () = outgoing.closed() => {}
    }
}

/// Tells a client that there is no room for its connection, without waiting for it.
pub fn turn_away(stream: UnixStream, most: usize) {
    let cure = serde_json::json!({ "cure": "close some of the programs that are connected to regent" });
    let error =
        ErrorObject::owned(SERVER_IS_BUSY_CODE, format!("the daemon has {most} connections already"), Some(cure));
    let line = format!("{}\n", MethodResponse::error(Id::Null, error).as_json());
    // It may have hung up.
    drop(stream.into_std().and_then(|mut stream| std::io::Write::write_all(&mut stream, line.as_bytes())));
}

fn excessive(excess: Excess) -> Box<RawValue> {
    let (code, message) = match excess {
        Excess::TooLong => (OVERSIZED_REQUEST_CODE, format!("a request may be {MAX_REQUEST_BYTES} bytes at most")),
        Excess::NoRoom => (SERVER_IS_BUSY_CODE, format!("long requests hold {SHARED_BYTES} bytes already; try again")),
        Excess::TooSlow => (SERVER_IS_BUSY_CODE, format!("a long request may pause for {PATIENCE:?} at most")),
    };
    refusal(Id::Null, code, message)
}

fn refusal(id: Id, code: i32, message: impl Into<String>) -> Box<RawValue> {
    MethodResponse::error(id, ErrorObject::owned(code, message, None::<()>)).into_json()
}

fn standard(id: Id, code: ErrorCode) -> Box<RawValue> {
    refusal(id, code.code(), code.message())
}

impl Connection {
    async fn answer(&self, line: &[u8]) -> Option<Message> {
        if line.trim_ascii().first()? == &b'[' {
            return self.batch(line).await.map(Message::Json);
        }
        let request = Request::parse(line);
        if let (Ok(request), Some(server)) = (&request, &self.server) {
            if let Some((id, query)) = request.of("blame") {
                return Some(Message::answering(id, server.blame_json(query).await));
            }
            if let Some((id, hook)) = request.of("hook") {
                return Some(Message::answering(
                    id,
                    server.take_hook(hook, self.peer).map(|()| vec![b"null"[..].into()]),
                ));
            }
        }
        self.call(request, false).await.map(Message::Json)
    }

    async fn batch(&self, line: &[u8]) -> Option<Box<RawValue>> {
        let batch = match serde_json::from_slice::<Vec<&RawValue>>(line) {
            Err(_) => return Some(standard(Id::Null, ErrorCode::ParseError)),
            Ok(batch) if batch.is_empty() => return Some(standard(Id::Null, ErrorCode::InvalidRequest)),
            Ok(batch) if batch.len() > MAX_BATCH => {
                return Some(refusal(
                    Id::Null,
                    ErrorCode::InvalidRequest.code(),
                    format!("a batch may hold {MAX_BATCH} requests at most"),
                ));
            }
            Ok(batch) => batch,
        };
        let (mut answers, mut bytes) = (Vec::new(), 0);
        for request in batch {
            let answer = match bytes > MAX_BATCH_BYTES {
                true => serde_json::from_str::<Request>(request.get()).ok().and_then(|request| request.id).map(|id| {
                    refusal(id, SERVER_IS_BUSY_CODE, format!("the batch's answers are past {MAX_BATCH_BYTES} bytes"))
                }),
                false => self.call(Request::parse(request.get().as_bytes()), true).await,
            };
            bytes += answer.as_ref().map_or(0, |answer| answer.get().len());
            answers.extend(answer);
        }
        serde_json::value::to_raw_value(&answers).ok().filter(|_| !answers.is_empty())
    }

    async fn call(&self, request: Result<Request<'_>, ErrorCode>, in_batch: bool) -> Option<Box<RawValue>> {
        let Request { jsonrpc, id, method, params } = match request {
            Ok(request) => request,
            Err(code) => return Some(standard(Id::Null, code)),
        };
        let (is_notification, id) = (id.is_none(), id.unwrap_or(Id::Null));
        let params = params.map(RawValue::get);
        let is_valid = jsonrpc.as_deref() == Some("2.0") && params.is_none_or(|params| params.starts_with(['{', '[']));
        let Some(method) = method.as_ref().and_then(|method| method.as_str()).filter(|_| is_valid) else {
            return Some(standard(id, ErrorCode::InvalidRequest));
        };
        // Each method takes one object, which may be given as `params` itself.
        let wrapped = params.filter(|params| params.starts_with('{')).map(|object| format!("[{object}]"));
        let (params, mut extensions) = (Params::new(wrapped.as_deref().or(params)), Extensions::new());
        extensions.insert(self.peer);
        let answer = match self.methods.method(method) {
            None => standard(id, ErrorCode::MethodNotFound),
            Some(MethodCallback::Sync(call)) => call(id, params, MAX_RESPONSE_BYTES, extensions).into_json(),
            Some(MethodCallback::Async(call)) => {
                call(id.into_owned(), params.into_owned(), self.id, MAX_RESPONSE_BYTES, extensions).await.into_json()
            }
            Some(MethodCallback::Unsubscription(call)) => {
                call(id, params, self.id, MAX_RESPONSE_BYTES, extensions).into_json()
            }
            Some(MethodCallback::Subscription(_)) if in_batch || is_notification => {
                refusal(id, ErrorCode::InvalidRequest.code(), "a subscription must be a request of its own")
            }
            Some(MethodCallback::Subscription(call)) => match self.subscriptions.acquire() {
                None => refusal(
                    id,
                    TOO_MANY_SUBSCRIPTIONS_CODE,
                    format!("a connection may have {MAX_SUBSCRIPTIONS} subscriptions at most"),
                ),
                Some(subscription_permit) => {
                    let state = SubscriptionState {
                        conn_id: self.id,
                        id_provider: &self.subscription_ids,
                        subscription_permit,
                    };
                    // It sends its own answer, ahead of its first notice.
                    let (sink, mut messages) = mpsc::channel(1);
                    let answered = call(id, params, MethodSink::new(sink), state, extensions);
                    answered.await;
                    self.outgoing.send(Message::Json(messages.recv().await?)).await.ok()?;
                    tokio::spawn(forward(messages, self.outgoing.clone()));
                    return None;
                }
            },
        };
        (!is_notification).then_some(answer)
    }
}
