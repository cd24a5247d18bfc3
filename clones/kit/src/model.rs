use http::Method;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    Batches, Call, Collection, Export, Part, Rejection, Request, Response, Route, SeedError, Sockets, Webhooks, Write,
};

/// The state of one vendor's service, and the rules at its edge.
///
/// Every request works on a copy, so cloning must be cheap: keep everything in [`Table`](crate::Table)s and other
/// persistent collections.
pub trait Model: Clone + Send + Sync + 'static {
    const NAME: &'static str;
    const DOMAINS: &'static [&'static str];
    /// The host of the API, where nothing else says which.
    const HOME: &'static str = Self::DOMAINS[0];
    /// Those of the domains that serve something other than the API. Each has only the routes that are
    /// [`on`](Route::on) it, and whatever else is asked of it is [`Rejection::Unsupported`].
    const SIDE_HOSTS: &'static [&'static str] = &[];
    /// Environment variables that the vendor's clients read, each with a dummy value.
    const CREDENTIALS: &'static [(&'static str, &'static str)];
    /// Each built-in seed's name and YAML text: see [`seeds!`](crate::seeds). One is called `empty`.
    const SEEDS: &'static [(&'static str, &'static str)];
    /// The places in a seed that name a folder of the user's, like `repos/*/from`. See [`Blueprint::with_folders`].
    ///
    /// [`Blueprint::with_folders`]: crate::Blueprint::with_folders
    const SEED_FOLDERS: &'static [&'static str] = &[];
    /// Every field, for saving the state: see [`parts!`](crate::parts).
    const PARTS: &'static [Part<Self>];
    /// Every operation that the vendor has, as lines of `METHOD /path id`. With it, a path that the vendor lacks is
    /// [`Rejection::UnknownPath`]; without it, whatever has no route is [`Rejection::Unsupported`].
    const VENDOR_OPERATIONS: Option<&'static str>;
    /// With these, it also has the collection `webhook_deliveries`.
    const WEBHOOKS: Option<Webhooks<Self>> = None;
    const SOCKETS: Option<Sockets<Self>> = None;
    const BATCHES: Option<Batches<Self>> = None;

    type Seed: DeserializeOwned + JsonSchema;
    /// Who makes a request.
    type Caller;
    type Error: From<Rejection>;

    /// The state before any seed.
    fn blank() -> Self;

    /// Whether this succeeds must not depend on `now`.
    fn from_seed(seed: Self::Seed, now: Timestamp) -> Result<Self, SeedError>;

    /// A seed that builds this state again, with absolute dates.
    fn to_seed(&self) -> Export;

    fn routes() -> Vec<Route<Self>>;

    fn collections() -> Vec<Collection<Self>>;

    /// The files that sign the vendor's clients in, each by its path in a home folder. `seed` is null for a built-in
    /// one, and is not validated.
    fn logins(_seed: &Value) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// The same, for a state that was saved and so has no seed.
    fn current_logins(&self) -> Vec<(&'static str, String)> {
        Self::logins(&Value::Null)
    }

    /// Runs before routing: refuses what the vendor refuses on every path, and rewrites the vendor's aliases.
    fn admit(&self, request: &mut Request) -> Result<Self::Caller, Self::Error>;

    /// Whether a request that reaches no handler would have changed something.
    fn may_write(request: &Request) -> bool {
        !request.method.is_safe()
    }

    /// Runs a write's handler, with whatever the vendor does around each, such as keeping idempotency keys.
    fn write(&mut self, call: &Call<Self>, handler: Write<Self>) -> Result<Response, Self::Error> {
        handler(self, call)
    }

    /// When something next happens by itself. This is asked after every change.
    fn next_timer(&self) -> Option<Timestamp> {
        None
    }

    /// Does the thing that [`Model::next_timer`] meant, at that time. Returns roughly how many bytes it stored.
    fn fire(&mut self, _at: Timestamp) -> usize {
        0
    }

    /// Runs after each write, timer and socket message: what the vendor does by itself a moment later.
    fn settle(&mut self, _now: Timestamp) {}

    /// An error in the vendor's form. [`Rejection::Unsupported`], and nothing else, has the status 501.
    fn explain(error: Self::Error) -> Response;

    /// The method to try where a path has no operation for this one.
    fn fallback(_method: &Method) -> Option<Method> {
        None
    }

    /// What the vendor does to the response of every admitted request, errors too.
    fn finish(_call: &Call<Self>, _response: &mut Response) {}
}
