//! Turns layers, which may be hostile, into one folder.

mod compression;
mod layer;
mod tree;

pub(crate) use tree::{Attributes, MAX_DEPTH, Node, Tree, resolve};
