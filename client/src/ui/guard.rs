//! Who may ask: the token keeps other users out, Host keeps out a rebound DNS name, and Origin other sites.

use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use regent_protocol::sha256;
use serde::Deserialize;

use super::{Refusal, Shared};
use crate::error::Error;

/// No inline script or style, nothing from elsewhere, and no string that becomes markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; worker-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types worker";

const HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-dns-prefetch-control", "off"),
];

/// For every request.
pub async fn site(State(server): Shared, request: Request, next: Next) -> Response {
    let mut response = match is_own(request.headers(), server.address.port) {
        true => next.run(request).await,
        false => {
            let cure = format!("use {}/, and forward that same port if you use a tunnel", server.address.origin());
            let error = Error::new("the request's Host or Origin is not this server", cure);
            Refusal(StatusCode::FORBIDDEN, error).into_response()
        }
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn is_own(headers: &HeaderMap, port: u16) -> bool {
    let hosts: Vec<_> = headers.get_all(header::HOST).iter().map(HeaderValue::to_str).collect();
    let [Ok(host)] = hosts[..] else { return false };
    let (name, named_port) = host.split_once(':').unwrap_or((host, "80"));
    (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost"))
        && named_port == port.to_string()
        && headers.get_all(header::ORIGIN).iter().all(|origin| *origin == format!("http://{host}"))
}

/// For all that was recorded. A cookie would not do: browsers send it to every other port of this machine too.
pub async fn token(State(server): Shared, request: Request, next: Next) -> Result<Response, Refusal> {
    #[derive(Deserialize)]
    struct InUrl {
        token: String,
    }
    let bearer = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let given = match bearer {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Some(token.to_owned()),
        _ => Query::<InUrl>::try_from_uri(request.uri()).ok().map(|url| url.0.token),
    };
    // How long a comparison of hashes takes tells nothing of the token.
    match given.is_some_and(|given| sha256(given.as_bytes()) == sha256(server.address.token.as_bytes())) {
        true => Ok(next.run(request).await),
        false => Err(unauthorised()),
    }
}

pub fn unauthorised() -> Refusal {
    let cure = "run `rgt ui`, and use the link or the token that it prints";
    Refusal(StatusCode::UNAUTHORIZED, Error::new("the token is missing, or is from an earlier run", cure))
}
