use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, StatusCode};
use serde::Serialize;

pub type Response = http::Response<Bytes>;

pub fn empty(status: StatusCode) -> Response {
    let mut response = Response::default();
    *response.status_mut() = status;
    response
}

pub fn json(status: StatusCode, body: &impl Serialize) -> Response {
    let Ok(body) = serde_json::to_vec(body) else { return empty(StatusCode::INTERNAL_SERVER_ERROR) };
    let mut response = empty(status).map(|_| body.into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json; charset=utf-8"));
    response
}

/// A JSON object for a response: `object! { id: user.id, login: &user.login, ..links(user) }`.
///
/// It reads like `json!`, but makes an anonymous struct, so values are borrowed and no map is built. A field takes
/// serde's attributes, and `..other` adds the fields of another object.
#[macro_export]
macro_rules! object {
    ($($(#[$attribute:meta])* $key:ident: $value:expr),+ $(, ..$rest:expr)? $(,)?) => {
        $crate::object!(@struct $($(#[$attribute])* $key: $value,)+ $(#[serde(flatten)] flattened: $rest,)?)
    };
    (@struct $($(#[$attribute:meta])* $key:ident: $value:expr,)+) => {{
        // The keys double as type parameters, in the struct and in what is derived from it.
        #[allow(non_camel_case_types)]
        let object = {
            #[derive(::serde::Serialize)]
            struct Object<$($key),+> { $($(#[$attribute])* $key: $key),+ }
            Object { $($key: $value),+ }
        };
        object
    }};
}
