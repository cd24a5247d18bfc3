//! Every server here is on loopback, and every store and login is in a scratch folder.

mod fixture;
mod flatten;
mod import;
mod logins;
mod parse;
mod pull;
mod servers;
mod store;
