//! Answers a registry's `WWW-Authenticate`: with the login itself, or with a token that it is traded for.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

use super::http::{Client, Request};
use super::refusal;
use crate::manifest::read_document;
use crate::{During, Error, Login, Reference};

#[derive(Debug, PartialEq)]
pub(crate) enum Challenge {
    Basic,
    Bearer { realm: String, service: Option<String>, scope: Option<String> },
}

impl Challenge {
    /// Prefers a token, which is also how public images are had.
    pub(crate) fn best_of<'a>(headers: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let known = headers.into_iter().flat_map(split).filter_map(|(scheme, mut values)| match &*scheme {
            "basic" => Some(Self::Basic),
            "bearer" => Some(Self::Bearer {
                realm: values.remove("realm")?,
                service: values.remove("service"),
                scope: values.remove("scope"),
            }),
            _ => None,
        });
        known.min_by_key(|challenge| *challenge == Self::Basic)
    }

    /// The value for `Authorization`.
    pub(super) fn answer(
        self,
        client: &Client,
        reference: &Reference,
        login: Option<&Login>,
    ) -> Result<Option<String>, Error> {
        #[derive(Deserialize)]
        struct Grant {
            token: Option<String>,
            access_token: Option<String>,
        }

        let basic = login.filter(|login| !login.is_identity_token).map(|Login { username, secret, .. }| {
            format!("Basic {}", BASE64_STANDARD.encode(format!("{username}:{secret}")))
        });
        let Self::Bearer { realm, service, scope } = self else { return Ok(basic) };
        let mut fields = form_urlencoded::Serializer::new(String::new());
        fields.extend_pairs(service.map(|service| ("service", service)));
        fields.append_pair("scope", &scope.unwrap_or_else(|| format!("repository:{}:pull", reference.repository)));
        let (url, form) = match login.filter(|login| login.is_identity_token) {
            Some(Login { secret, .. }) => {
                let grant = [("grant_type", "refresh_token"), ("client_id", "soundstage"), ("refresh_token", secret)];
                (realm, Some(fields.extend_pairs(grant).finish()))
            }
            None => (format!("{realm}{}{}", if realm.contains('?') { '&' } else { '?' }, fields.finish()), None),
        };
        let reply = client.send(&Request { url, authorization: basic.as_deref(), headers: &[], form, size: 0 })?;
        if reply.status() != 200 {
            return Err(refusal(reference, reply));
        }
        let bytes = read_document(reply.into_reader()).during("read the registry's token")?;
        let tokens = serde_json::from_slice::<Grant>(&bytes).into_iter().flat_map(|it| [it.token, it.access_token]);
        let token = tokens.flatten().find(|token| !token.is_empty());
        let token = token.ok_or_else(|| Error::unusable(reference.registry(), "its token service gave no token"))?;
        Ok(Some(format!("Bearer {token}")))
    }
}

/// Schemes with their parameters. A comma ends a parameter or a whole challenge, unless it is quoted, as in a scope.
fn split(header: &str) -> Vec<(String, BTreeMap<String, String>)> {
    let (mut challenges, mut rest) = (Vec::new(), header);
    loop {
        rest = rest.trim_start_matches([' ', '\t', ',']);
        if rest.is_empty() {
            return challenges;
        }
        let (word, after) = rest.split_at(rest.find([' ', '\t', ',', '=']).unwrap_or(rest.len()));
        let Some(after) = after.trim_start().strip_prefix('=').map(str::trim_start) else {
            challenges.push((word.to_ascii_lowercase(), BTreeMap::new()));
            rest = after;
            continue;
        };
        let mut value = String::new();
        if let Some(quoted) = after.strip_prefix('"') {
            let mut chars = quoted.chars();
            while let Some(c) = chars.next().filter(|&c| c != '"') {
                value.extend(if c == '\\' { chars.next() } else { Some(c) });
            }
            rest = chars.as_str();
        } else {
            let (bare, after) = after.split_once(',').unwrap_or((after, ""));
            (value, rest) = (bare.trim_end().into(), after);
        }
        if let Some((_, values)) = challenges.last_mut() {
            values.insert(word.to_ascii_lowercase(), value);
        }
    }
}
