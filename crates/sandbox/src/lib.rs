//! The sandbox handle that every front end uses.
