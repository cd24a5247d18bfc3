//! The `Authorization` header.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::Request;

impl Request {
    /// What follows this scheme, whose case does not matter.
    pub fn authorization(&self, scheme: &str) -> Option<&str> {
        let (given, value) = self.header("authorization")?.split_once(' ')?;
        given.eq_ignore_ascii_case(scheme).then(|| value.trim())
    }

    pub fn bearer(&self) -> Option<&str> {
        self.authorization("bearer")
    }

    /// Decoded, and so usually `USER:PASSWORD`.
    pub fn basic(&self) -> Option<String> {
        String::from_utf8(BASE64_STANDARD.decode(self.authorization("basic")?).ok()?).ok()
    }
}

/// Whether this is what a program sends for a variable that is not set. That must fail as it would in production.
pub fn is_unset(token: &str) -> bool {
    ["", "undefined", "null", "None"].contains(&token)
}
