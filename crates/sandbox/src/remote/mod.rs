//! Sandboxes that a daemon keeps, and what a daemon and its clients say to each other.
//!
//! A client has a link to the guest, carried by a WebSocket, so commands and files work as they do in any sandbox. Its
//! workspace is copied in. The baseline for `diff` and `apply` stays on its own machine, in a mirror.

mod access;
pub mod api;
mod doubt;
mod far;
mod http;
mod mirror;
mod stay;
mod tls;
mod tunnel;
mod wishes;

pub(crate) use self::access::KEYS;
pub use self::access::{Access, Remote};
pub use self::far::{Far, Lines};
pub(crate) use self::stay::Stay;
pub use self::tls::{certificates, identity, provider};
pub use self::tunnel::{Role, Tunnel, notice_a_dead_peer};
pub(crate) use self::wishes::Order;
