//! One request and its outcome. Both clients and the middleware share these decisions.

use super::body::Excerpt;
use super::code::error_code;
use super::error::Answer;
use super::{HttpError, plain};
use crate::Verdict;
use crate::call::nesting::Step;
use crate::condition::{is_reused_key, leaves_doubt, may_be_reused_key};
use crate::http::{Response, if_sent_once};
use http::{HeaderMap, Method, StatusCode};

/// A request that is in flight. Unless it fails with no effect, it counts as having had one.
pub(super) struct Exchange {
    has_key: bool,
    idempotent: bool,
    /// Whether the client may follow redirects. If so, every failure is in doubt.
    may_redirect: bool,
    /// A safe method, such as GET, leaves nothing that the calls around it need to know of.
    step: Option<Step>,
}

/// Whether a request is safe to send again.
pub(super) fn is_idempotent(method: &Method, headers: &HeaderMap) -> bool {
    method.is_idempotent() || has_key(headers)
}

fn has_key(headers: &HeaderMap) -> bool {
    headers.get("idempotency-key").is_some_and(|key| !key.as_bytes().trim_ascii().is_empty())
}

impl Exchange {
    pub(super) fn begin(method: &Method, headers: &HeaderMap, may_redirect: bool) -> Self {
        let (has_key, idempotent) = (has_key(headers), is_idempotent(method, headers));
        let step = (!method.is_safe()).then(|| Step::new(idempotent));
        Self { has_key, idempotent, may_redirect, step }
    }

    /// Whether the request is safe to send again.
    pub(super) fn is_repeatable(&self) -> bool {
        self.idempotent
    }

    /// Ends a request that got no answer.
    pub(super) fn unanswered(self, error: reqwest::Error) -> HttpError {
        HttpError::unanswered(self.fail(plain::if_sent_once(&error)), error)
    }

    /// Ends a request whose answer is no [success](is_success).
    pub(super) fn failed(self, response: &impl Response, body: Excerpt) -> HttpError {
        let (status, headers) = response.head();
        let code = error_code(headers, &body.bytes);
        let is_unfollowed = !self.may_redirect && status.is_redirection();
        let verdict = self.judge(response, &body, code.as_deref());
        let answer =
            Answer { status, headers: headers.clone(), body: body.bytes, code, is_unfollowed };
        HttpError::answered(verdict, answer)
    }

    /// Ends such a request, and gives only the verdict.
    pub(super) fn judge(
        self,
        response: &impl Response,
        body: &Excerpt,
        code: Option<&str>,
    ) -> Verdict {
        let (status, headers) = response.head();
        let mut verdict = if_sent_once(status, headers, self.has_key);
        // The part of the body that is missing could have said so.
        let may_say_so = self.has_key && !body.is_whole && may_be_reused_key(status.as_u16());
        if may_say_so
            || is_reused_key(status.as_u16(), &body.bytes)
            || code.is_some_and(leaves_doubt)
        {
            verdict = verdict.in_doubt();
        }
        self.fail(verdict)
    }

    /// Ends a request that failed, and adds what is known of the request to the verdict.
    pub(super) fn fail(self, verdict: Verdict) -> Verdict {
        let verdict = if self.may_redirect { verdict.in_doubt() } else { verdict };
        if !verdict.is_certain() {
            return if self.idempotent { verdict } else { verdict.not_idempotent() };
        }
        if let Some(step) = self.step {
            step.had_no_effect();
        }
        verdict
    }
}

/// Whether the caller gets the response. Only a request that asks for a 101 or a 304 gets one.
pub(super) fn is_success(status: StatusCode) -> bool {
    status.is_success()
        || matches!(status, StatusCode::NOT_MODIFIED | StatusCode::SWITCHING_PROTOCOLS)
}
