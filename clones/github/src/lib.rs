//! A stateful clone of GitHub.
