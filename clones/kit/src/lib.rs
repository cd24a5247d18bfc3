//! What every clone shares.
//!
//! To use a clone, pair a [`Service`] with a seed in a [`Blueprint`], start an [`Instance`], send it requests and read
//! its [`History`].
//!
//! To write a clone, implement [`Model`] for a struct of [`Table`]s, give it [`Route`]s and [`Collection`]s, and put a
//! [`Cloned`] in a static: that is its `Service`.

mod batch;
mod blob;
mod blueprint;
mod call;
mod clock;
mod credentials;
mod document;
mod export;
mod fault;
pub mod graphql;
mod history;
mod instance;
mod journal;
mod keyed;
mod loose;
mod machine;
mod meter;
pub mod mint;
mod model;
mod multipart;
mod page;
mod patch;
mod response;
mod route;
mod router;
mod seed;
mod service;
mod socket;
mod stored;
mod table;
pub mod text;
mod webhook;

pub use batch::Batches;
pub use blob::Blob;
pub use blueprint::Blueprint;
pub use call::{Call, Rejection, Request, asks_nothing, is_shallow};
pub use clock::{Clock, Setting, Turn};
pub use credentials::is_unset;
pub use document::parse_document;
pub use export::Export;
pub use fault::{Fault, Injury};
pub use history::{Collection, History, Records};
pub use instance::{Instance, Reply};
pub use keyed::{Keyed, Taken};
pub use loose::loosely;
pub use machine::{WRITE_BUDGET, Written};
pub use meter::{Allowance, Meter, Usage};
pub use model::Model;
pub use multipart::FormField;
pub use page::Page;
pub use patch::{Patch, set};
pub use response::{Response, content, created, empty, json, no_content, ok, with, with_present};
pub use route::{Operation, Route, Write};
pub use seed::{Moment, SeedError, load_each, with_places};
pub use service::{Cloned, Service};
pub use socket::{Frame, Line, Lines, MAX_SOCKETS, Sockets};
pub use stored::{Composite, Part, Stored};
pub use table::{Id, Rows, Table};
pub use webhook::{Attempt, Delivery, Dispatch, Outbox, Receipt, Signed, Webhooks, signature};
