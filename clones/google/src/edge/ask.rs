//! A request as a handler sees it: checked against Google's description, and keeping note of what has been read.

use std::cell::Cell;

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use soundstage_kit::Rejection;

use super::catalog::{self, Kind, Operation};
use super::{Api, Mask, Media, shape};
use crate::error::{Error, Result, invalid, lacks, require};
use crate::oauth::{self, Caller};
use crate::{Call, drive, time};

const MAX_PARAMETERS: usize = 1000;
/// Once it is parsed, a value takes many times its text.
const MAX_VALUES: usize = 500_000;

/// Those that every operation has.
const STANDARD: &str = "$.xgafv access_token alt fields key oauth_token prettyPrint quotaUser uploadType upload_id \
                        upload_protocol userIp";
/// Google ignores these too, or they ask about what does not exist here: abuse, spam, a file's labels and hidden
/// invitations. The last two matter only to a request that meets a shared drive.
const IDLE: &str = "acknowledgeAbuse alwaysIncludeEmail enforceExpansiveAccess enforceSingleParent \
                    ignoreDefaultVisibility includeLabels includePermissionsForView \
                    neverMarkSpam showHiddenInvitations supportsAllDrives supportsTeamDrives";

pub(crate) struct Ask<'a> {
    pub(crate) call: &'a Call,
    pub(crate) caller: &'a Caller,
    /// The caller's address.
    pub(crate) user: &'a str,
    pub(crate) now: Timestamp,
    /// An object with only the fields that Google lets a client set, each of its type.
    pub(crate) body: Value,
    pub(crate) media: Option<Media>,
    pub(super) api: Api,
    pub(super) mask: Option<Mask>,
    operation: &'static Operation,
    parameters: Vec<Parameter>,
}

struct Parameter {
    name: &'static str,
    value: String,
    is_read: Cell<bool>,
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|each| each == name)
}

impl<'a> Ask<'a> {
    pub(super) fn new(id: &str, call: &'a Call) -> Result<Self> {
        let (operation, caller) = (catalog::operation(id), oauth::signed_in(call)?);
        let is_allowed = operation.scopes.split(',').any(|scope| caller.has(scope));
        require(is_allowed, 403, "insufficientPermissions", "Request had insufficient authentication scopes.")?;
        let api = Api::of(operation.path).ok_or(Rejection::UnknownPath)?;
        let (parameters, mask) = (parameters(api, operation, call)?, mask(operation, call)?);
        let (user, now) = (caller.user.as_str(), call.now);
        Ok(Self { call, caller, user, now, body: json!({}), media: None, api, mask, operation, parameters })
    }

    pub(super) fn take_body(&mut self, text: &[u8]) -> Result {
        let Some(schema) = self.operation.request.filter(|_| !text.trim_ascii().is_empty()) else { return Ok(()) };
        if memchr::memchr3_iter(b',', b'{', b'[', text).nth(MAX_VALUES).is_some() {
            return Err(lacks(format!("a body of over {MAX_VALUES} values")));
        }
        self.body = serde_json::from_slice(text).map_err(|_| Rejection::NotJson)?;
        if !self.body.is_object() {
            return Err(Rejection::NotAnObject.into());
        }
        shape::conform_request(self.api, Kind(schema), &mut self.body)
    }

    /// Refuses a request with a parameter that its handler never looked at, so that none is ignored in silence.
    pub(super) fn check_all_read(&self) -> Result {
        let asks_something = |it: &&Parameter| it.value != "false" && !is_among(IDLE, it.name);
        let unread = self.parameters.iter().filter(|it| !it.is_read.get()).find(asks_something);
        unread.map_or(Ok(()), |it| Err(lacks(format!("the `{}` parameter of this operation", it.name))))
    }

    pub(crate) fn path(&self, name: &str) -> String {
        self.call.param(name).unwrap_or_default()
    }

    /// Each value of a parameter.
    pub(crate) fn all(&self, name: &str) -> Vec<&str> {
        let given = self.parameters.iter().filter(|it| it.name == name);
        given.inspect(|it| it.is_read.set(true)).map(|it| it.value.as_str()).collect()
    }

    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        self.all(name).pop()
    }

    pub(crate) fn flag(&self, name: &str) -> bool {
        self.text(name) == Some("true")
    }

    /// For one that is true unless it is given.
    pub(crate) fn is_off(&self, name: &str) -> bool {
        self.text(name) == Some("false")
    }

    pub(crate) fn number(&self, name: &str) -> Option<i64> {
        self.text(name)?.parse().ok()
    }

    pub(crate) fn time(&self, name: &str) -> Result<Option<Timestamp>> {
        let parse = |text| time::parse(text, None).ok_or_else(|| Error::Api(400, "badRequest", "Bad Request".into()));
        self.text(name).map(parse).transpose()
    }

    /// Whether the operation has this parameter, given or not.
    pub(crate) fn takes(&self, name: &str) -> bool {
        self.operation.parameters.iter().any(|field| field.name == name)
    }

    /// False if `fields` is sure to drop all of these from the response, at whatever depth.
    pub(crate) fn may_want(&self, names: &[&str]) -> bool {
        self.mask.as_ref().zip(self.operation.response).is_none_or(|(mask, schema)| mask.reaches(Kind(schema), names))
    }

    pub(crate) fn wants_media(&self) -> bool {
        self.call.request.query_value("alt") == Some("media")
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        typed(self.body.clone())
    }

    /// For a body that may carry back fields which Google passes over, named in `names`.
    pub(crate) fn parse_without<T: DeserializeOwned>(&self, names: &str) -> Result<T> {
        self.parse_onto(json!({}), names)
    }

    /// The same, as a patch to `current`.
    pub(crate) fn parse_over<T: Serialize + DeserializeOwned>(&self, current: &T, names: &str) -> Result<T> {
        self.parse_onto(json!(current), names)
    }

    fn parse_onto<T: DeserializeOwned>(&self, mut whole: Value, names: &str) -> Result<T> {
        shape::merge(&mut whole, &self.body);
        whole.as_object_mut().into_iter().for_each(|fields| fields.retain(|name, _| !is_among(names, name)));
        typed(whole)
    }
}

/// Gives part of a checked body its type. A field that the type denies is then one which Google has and the clone
/// lacks, unless it asks for nothing.
pub(crate) fn typed<T: DeserializeOwned>(mut value: Value) -> Result<T> {
    loop {
        let message = match T::deserialize(&value) {
            Ok(typed) => return Ok(typed),
            Err(error) => error.to_string(),
        };
        let name = message.split('`').nth(1).unwrap_or_default();
        if message.starts_with("missing field") {
            return Err(Error::Api(400, "required", format!("Required field missing: {name}")));
        } else if !message.starts_with("unknown field") {
            return Err(invalid(format!("Invalid Value: {message:.200}")));
        }
        let given = value.as_object_mut().and_then(|fields| fields.remove(name));
        if given.is_none_or(|given| !soundstage_kit::asks_nothing(&given)) {
            return Err(lacks(format!("the field `{name}` of this operation")));
        }
    }
}

fn parameters(api: Api, operation: &'static Operation, call: &Call) -> Result<Vec<Parameter>> {
    call.lacks_query(&["callback"])?;
    if call.request.query.len() > MAX_PARAMETERS {
        return Err(lacks(format!("over {MAX_PARAMETERS} parameters")));
    }
    let mut all = Vec::new();
    for (name, value) in
        call.request.query.iter().filter(|(name, value)| !value.is_empty() && !is_among(STANDARD, name))
    {
        let Some(field) = catalog::find(&operation.parameters, name) else {
            if api.refuses_unknown_names() {
                let why = format!("Unknown name \"{name}\": Cannot bind query parameter.");
                return Err(invalid(format!("Invalid JSON payload received. {why}")));
            }
            continue;
        };
        let wrong = || Error::Api(400, "invalidParameter", format!("Invalid value at '{name}': \"{value:.100}\""));
        let value = match shape::scalar(field.kind, &value.as_str().into()).ok_or_else(wrong)? {
            Value::String(text) => text,
            other => other.to_string(),
        };
        all.push(Parameter { name: field.name, value, is_read: Cell::new(false) });
    }
    match operation.parameters.iter().find(|field| field.is_required && all.iter().all(|it| it.name != field.name)) {
        Some(absent) => Err(Error::Api(400, "required", format!("Required parameter: {}", absent.name))),
        None => Ok(all),
    }
}

fn mask(operation: &Operation, call: &Call) -> Result<Option<Mask>> {
    let is_download = operation.path.starts_with("/drive/") && operation.method == "GET";
    match call.request.query_value("alt") {
        None | Some("json" | "") => {}
        Some("media") if is_download => return Ok(None),
        Some(other) => return Err(lacks(format!("`alt={other}` for this operation"))),
    }
    let Some(schema) = operation.response else { return Ok(None) };
    let given = call.request.query_value("fields").filter(|fields| !fields.is_empty());
    let fields = given.map_or_else(|| drive::default_fields(schema), |fields| Ok(Some(fields)))?;
    fields.map(|fields| Mask::parse_for(schema, fields)).transpose()
}
