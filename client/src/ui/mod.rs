//! The browser view's server: the embedded page, and read-only queries that it passes to the daemon.
//!
//! This is the client's only async code. Nothing that `rgt-send` calls may lead here.

mod assets;
pub mod browser;
mod guard;
pub mod instance;
pub mod link;
mod notices;
mod queries;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use regent_protocol::Home;
use serde_json::json;

use crate::error::Error;
use instance::Address;

struct Server {
    home: Home,
    address: Address,
}

type Shared = State<Arc<Server>>;

/// An error as HTTP gives it.
struct Refusal(StatusCode, Error);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": { "message": self.1.cause, "cure": self.1.cure } }))).into_response()
    }
}

impl Refusal {
    fn away() -> Self {
        let cure = "any hook or command starts it, as does `rgt daemon start`";
        Self(StatusCode::SERVICE_UNAVAILABLE, Error::new("the daemon is not running", cure))
    }
}

/// Answers until the process is ended.
pub fn serve(listener: TcpListener, home: Home, address: Address) -> io::Result<()> {
    let server = Arc::new(Server { home, address });
    let routes = Router::new()
        .route("/api/notices", get(notices::stream))
        .route("/api/{method}", get(queries::by_url).post(queries::by_body))
        .route_layer(middleware::from_fn_with_state(server.clone(), guard::token))
        .method_not_allowed_fallback(async || {
            Refusal(StatusCode::METHOD_NOT_ALLOWED, Error::new("a query only reads", "use GET or POST"))
        })
        .route("/tickets/{ticket}", post(redeem))
        .fallback(get(assets::serve))
        .layer(middleware::from_fn_with_state(server.clone(), guard::site))
        .with_state(server);
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await })
}

async fn redeem(State(server): Shared, Path(ticket): Path<String>) -> Result<Response, Refusal> {
    match instance::redeem_ticket(&server.home, &ticket) {
        true => Ok(Json(json!({ "token": server.address.token })).into_response()),
        false => Err(guard::unauthorised()),
    }
}
