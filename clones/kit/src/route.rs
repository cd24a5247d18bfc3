use crate::{Call, Model, Response};

/// One of a vendor's operations. In `path`, `{name}` stands for one segment and `{+name}` for one or more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Operation {
    pub id: &'static str,
    pub method: &'static str,
    pub path: &'static str,
}

pub(crate) type Read<M> = fn(&M, &Call<M>) -> Result<Response, <M as Model>::Error>;
pub(crate) type Write<M> = fn(&mut M, &Call<M>) -> Result<Response, <M as Model>::Error>;

pub(crate) enum Handler<M: Model> {
    Read(Read<M>),
    /// Works on a copy of the state, which is kept only if the handler returns `Ok`.
    Write(Write<M>),
}

/// An operation and its handler.
pub struct Route<M: Model> {
    pub(crate) operation: Operation,
    pub(crate) handler: Handler<M>,
}

impl<M: Model> Route<M> {
    /// Also answers HEAD.
    pub fn get(id: &'static str, path: &'static str, handler: Read<M>) -> Self {
        Self { operation: Operation { id, method: "GET", path }, handler: Handler::Read(handler) }
    }

    pub fn post(id: &'static str, path: &'static str, handler: Write<M>) -> Self {
        Self::write(Operation { id, method: "POST", path }, handler)
    }

    pub fn put(id: &'static str, path: &'static str, handler: Write<M>) -> Self {
        Self::write(Operation { id, method: "PUT", path }, handler)
    }

    pub fn patch(id: &'static str, path: &'static str, handler: Write<M>) -> Self {
        Self::write(Operation { id, method: "PATCH", path }, handler)
    }

    pub fn delete(id: &'static str, path: &'static str, handler: Write<M>) -> Self {
        Self::write(Operation { id, method: "DELETE", path }, handler)
    }

    fn write(operation: Operation, handler: Write<M>) -> Self {
        Self { operation, handler: Handler::Write(handler) }
    }
}
