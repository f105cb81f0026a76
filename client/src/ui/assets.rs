//! The page, as built from `client/web`. It holds nothing that was recorded, so it needs no token.

use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};

use super::Refusal;
use crate::error::Error;

const SCRIPT: &str = "text/javascript; charset=utf-8";

pub async fn serve(uri: Uri) -> Response {
    let (kind, text) = match uri.path() {
        "/" => ("text/html; charset=utf-8", include_str!("../../web/dist/index.html")),
        "/app.css" => ("text/css; charset=utf-8", include_str!("../../web/dist/app.css")),
        "/app.js" => (SCRIPT, include_str!("../../web/dist/app.js")),
        "/highlight.js" => (SCRIPT, include_str!("../../web/dist/highlight.js")),
        "/icon.svg" => ("image/svg+xml", include_str!("../../web/dist/icon.svg")),
        "/licences.txt" => ("text/plain; charset=utf-8", include_str!("../../web/dist/licences.txt")),
        _ => {
            let error = Error::new("there is no such page", "the page is at /, and the queries are under /api/");
            return Refusal(StatusCode::NOT_FOUND, error).into_response();
        }
    };
    ([(header::CONTENT_TYPE, kind)], text).into_response()
}
