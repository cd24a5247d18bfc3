use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, StatusCode};
use serde::Serialize;
use serde_json::Value;

pub type Response = http::Response<Bytes>;

pub fn empty(status: StatusCode) -> Response {
    let mut response = Response::default();
    *response.status_mut() = status;
    response
}

/// A 200 whose body is not JSON.
pub fn content(media_type: &str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(body.into());
    let media_type = HeaderValue::try_from(media_type).unwrap_or(HeaderValue::from_static("application/octet-stream"));
    response.headers_mut().insert(CONTENT_TYPE, media_type);
    response
}

pub fn json(status: StatusCode, body: &impl Serialize) -> Response {
    let Ok(body) = serde_json::to_vec(body) else { return empty(StatusCode::INTERNAL_SERVER_ERROR) };
    let mut response = empty(status).map(|_| body.into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json; charset=utf-8"));
    response
}

/// This and the next two end a handler.
pub fn ok<E>(body: impl Serialize) -> Result<Response, E> {
    Ok(json(StatusCode::OK, &body))
}

pub fn created<E>(body: impl Serialize) -> Result<Response, E> {
    Ok(json(StatusCode::CREATED, &body))
}

pub fn no_content<E>() -> Result<Response, E> {
    Ok(empty(StatusCode::NO_CONTENT))
}

/// An object with the fields of another too.
pub fn with(mut object: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    object
}

/// The same without those that are null, for a vendor that leaves out what is absent.
pub fn with_present(object: Value, mut more: Value) -> Value {
    more.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    with(object, more)
}

/// A JSON object for a response: `object! { id: user.id, login: &user.login, ..links(user) }`.
///
/// It reads like `json!`, but makes an anonymous struct, so values are borrowed and no map is built. A field takes
/// serde's attributes. `..other` adds the fields of another object, or nothing if it is `None`.
#[macro_export]
macro_rules! object {
    // Each `..other` takes the next of the spare names in brackets.
    (@[$name:ident $($spare:ident)*] {$($done:tt)*} ..$other:expr $(, $($rest:tt)*)?) => {
        $crate::object!(@[$($spare)*] {$($done)* #[serde(flatten)] $name: $other,} $($($rest)*)?)
    };
    (@$spare:tt {$($done:tt)*} $(#[$attribute:meta])* $key:ident: $value:expr $(, $($rest:tt)*)?) => {
        $crate::object!(@$spare {$($done)* $(#[$attribute])* $key: $value,} $($($rest)*)?)
    };
    (@$spare:tt {$($(#[$attribute:meta])* $key:ident: $value:expr,)+}) => {{
        // The keys double as type parameters, in the struct and in what is derived from it.
        #[allow(non_camel_case_types)]
        let object = {
            #[derive(::serde::Serialize)]
            struct Object<$($key),+> { $($(#[$attribute])* $key: $key),+ }
            Object { $($key: $value),+ }
        };
        object
    }};
    ($($fields:tt)+) => {
        $crate::object!(@[other_1 other_2 other_3 other_4 other_5 other_6] {} $($fields)+)
    };
}
