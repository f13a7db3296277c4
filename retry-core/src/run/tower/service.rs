//! The layer and its service.

use super::{ResponseFuture, RetryPolicy};
use crate::AnyValue;
use crate::parts::Sees;
use core::fmt;
use core::task::{Context, Poll};
use std::sync::Arc;
use tower_layer::Layer;
use tower_service::Service;

/// The layer that [`RetryPolicy::into_layer`] gives.
pub struct RetryLayer<Req, E, T: ?Sized = dyn AnyValue>(pub(super) Arc<RetryPolicy<Req, E, T>>);

impl<S, Req, E, T: ?Sized> Layer<S> for RetryLayer<Req, E, T> {
    type Service = Retry<S, Req, E, T>;

    fn layer(&self, inner: S) -> Self::Service {
        Retry { inner, policy: Arc::clone(&self.0) }
    }
}

/// The service `S`, with retries. Each request retries on a clone of it.
pub struct Retry<S, Req, E, T: ?Sized = dyn AnyValue> {
    inner: S,
    policy: Arc<RetryPolicy<Req, E, T>>,
}

impl<S, Req, E, T> Service<Req> for Retry<S, Req, E, T>
where
    S: Service<Req, Error = E> + Clone,
    T: Sees<S::Response> + ?Sized,
{
    type Response = S::Response;
    type Error = E;
    type Future = ResponseFuture<S, Req, T>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), E>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, request: Req) -> Self::Future {
        ResponseFuture::start(&self.policy, &mut self.inner, request)
    }
}

impl<Req, E, T: ?Sized> Clone for RetryLayer<Req, E, T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<S: Clone, Req, E, T: ?Sized> Clone for Retry<S, Req, E, T> {
    fn clone(&self) -> Self {
        Self { inner: self.inner.clone(), policy: Arc::clone(&self.policy) }
    }
}

impl<Req, E, T: ?Sized> fmt::Debug for RetryLayer<Req, E, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RetryLayer").field(&self.0).finish()
    }
}

impl<S: fmt::Debug, Req, E, T: ?Sized> fmt::Debug for Retry<S, Req, E, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Retry").field("inner", &self.inner).field("policy", &self.policy).finish()
    }
}
