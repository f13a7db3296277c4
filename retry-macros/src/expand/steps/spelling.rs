//! What an expression's spelling says about the steps in it.

use crate::syntax::expressions::{arguments, callee, peel};
use crate::syntax::threads::{is_carry, spawner};
use crate::syntax::tokens::name_of;
use proc_macro2::Ident;
use quote::ToTokens;
use syn::{Expr, ExprMethodCall, Path};

/// Methods that only reshape a result that is there already.
pub const ADAPTERS: &str = "as_deref as_mut as_ref attach change_context clone cloned context copied err expect flatten \
    inspect inspect_err into into_diagnostic map map_err ok ok_or ok_or_else transpose unwrap with_context wrap_err wrap_err_with";

/// The adapters whose closure makes an error or looks at one.
pub const ERROR_MAKERS: &str = "inspect_err map_err ok_or_else with_context wrap_err_with";

/// Methods that show their receiver to be a result.
const TESTS: &str = "err expect_err is_err is_err_and is_ok is_ok_and ok unwrap_err";

/// Methods that go on with a second step, unless their closure is plainly none.
pub const BRANCHES: &str = "and_then or_else";

/// Methods that run several steps.
pub const CHAINS: &str = "buffer_unordered buffered for_each_concurrent race try_collect try_fold try_for_each try_for_each_concurrent";

/// Methods that run several steps if what they give is a result or a future.
pub const GATHERERS: &str = "and chain collect fold for_each or product reduce sum then zip";

/// The only names that take doubt away, with those that begin with `as_`. Nobody could mean a write by them.
const CONVERSIONS: &str = "from_str from_utf8 parse to_str try_from try_into";

/// Functions and macros that run several futures.
const JOINS: &str = "join join3 join4 join5 join_all race select select_all select_biased select_ok \
    try_join try_join3 try_join4 try_join5 try_join_all try_zip";

/// Calls that run an `async` block as a part of the future that they give.
const WRAPPERS: &str = "boxed in_current_span instrument pin timeout timeout_at within_async";

pub fn is_among(name: &Ident, list: &str) -> bool {
    list.split(' ').any(|listed| name == listed)
}

/// Whether `call` may do work that is not counted in any other way.
pub fn may_work(call: &Expr) -> bool {
    let is_awaited = matches!(call, Expr::MethodCall(call) if continues_await(&call.receiver));
    !is_awaited && !is_handed_over(call) && callee(call).is_none_or(may_name_work)
}

/// Whether a function of this name is neither a constructor, such as `Ok`, nor a conversion.
pub fn may_name_work(name: &Ident) -> bool {
    let text = name.to_string();
    !(text.starts_with(char::is_uppercase)
        || text.starts_with("as_")
        || is_among(name, CONVERSIONS))
}

/// The calls in the chain of methods that ends in `expr`, the last one first.
pub fn methods(expr: &Expr) -> impl Iterator<Item = &ExprMethodCall> {
    fn as_method(expr: &Expr) -> Option<&ExprMethodCall> {
        if let Expr::MethodCall(call) = peel(expr) { Some(call) } else { None }
    }
    core::iter::successors(as_method(expr), |call| as_method(&call.receiver))
}

/// What a chain of methods begins with.
pub fn root(expr: &Expr) -> &Expr {
    match peel(expr) {
        Expr::MethodCall(call) => root(&call.receiver),
        Expr::Await(it) => root(&it.base),
        root => root,
    }
}

/// The variable that `place` is a part of. Each field of `self` counts as one of its own.
pub fn variable(place: &Expr) -> Option<String> {
    match peel(place) {
        Expr::Path(path) => path.path.get_ident().map(name_of),
        Expr::Field(it) => variable(&it.base).map(|base| match base.as_str() {
            "self" => format!("self.{}", it.member.to_token_stream()),
            _ => base,
        }),
        Expr::Index(syn::ExprIndex { expr, .. })
        | Expr::Reference(syn::ExprReference { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. }) => variable(expr),
        _ => None,
    }
}

/// Whether `call` shows its receiver to be a result. One that `is_awaited` may be a method of a future.
pub fn tests_receiver(call: &ExprMethodCall, is_awaited: bool) -> bool {
    let takes_error = matches!(call.args.first(), Some(Expr::Closure(it)) if it.inputs.len() == 1);
    is_among(&call.method, TESTS)
        || !is_awaited
            && (is_among(&call.method, "inspect_err map_err")
                || call.method == "unwrap_or_else" && takes_error)
}

pub fn is_unwrap(call: &Expr) -> bool {
    callee(call).is_some_and(|name| is_among(name, "expect unwrap"))
}

/// Whether `call` puts what may be a result into a collection.
pub fn stores(call: &ExprMethodCall) -> bool {
    is_among(&call.method, "extend insert push push_back push_front")
        && !matches!(call.args.last(), Some(Expr::Lit(_) | Expr::Macro(_)))
}

/// Whether `call` makes an error of a field that is `None`, as in `order.card.as_ref().ok_or(NoCard)`.
pub fn checks_a_field(call: &ExprMethodCall) -> bool {
    is_among(&call.method, "ok_or ok_or_else")
        && methods(&call.receiver).all(|it| is_among(&it.method, "as_deref as_mut as_ref clone"))
        && matches!(root(&call.receiver), Expr::Field(_))
}

/// Whether clippy checks that the amount which `call` gives is used. A wrapper would hide the call from it.
pub fn has_io_amount(call: &Expr) -> bool {
    callee(peel(call)).is_some_and(|name| is_among(name, "read read_vectored write write_vectored"))
}

/// Whether a method on `receiver` is part of an awaited step, as in `send().await.context("..")`.
fn continues_await(receiver: &Expr) -> bool {
    match peel(receiver) {
        Expr::Await(_) => true,
        Expr::MethodCall(call) => {
            !is_among(&call.method, "expect unwrap") && continues_await(&call.receiver)
        }
        _ => false,
    }
}

/// Whether `expr` hands work to another task or thread.
pub fn hands_over(expr: &Expr) -> bool {
    spawner(expr).is_some() || is_carry(expr)
}

/// Whether `expr` hands work over and at most waits for it, as in `spawn(work).join()`.
pub fn is_handed_over(expr: &Expr) -> bool {
    match peel(expr) {
        call if hands_over(call) => true,
        Expr::MethodCall(call) => is_handed_over(&call.receiver),
        _ => false,
    }
}

/// Whether a function or a macro of this name runs several futures.
pub fn is_join(name: &Ident) -> bool {
    is_among(name, JOINS)
}

/// Whether `future` is an `async` block, bare or in a wrapper such as `timeout`. When it is awaited in
/// place, it may borrow from the body, so its steps can count themselves.
pub fn is_inline_block(future: &Expr) -> bool {
    let future = peel(future);
    let is_wrapper = callee(future).is_some_and(|name| is_among(name, WRAPPERS));
    match future {
        Expr::Async(_) => true,
        Expr::MethodCall(call) => is_wrapper && is_inline_block(&call.receiver),
        _ => is_wrapper && arguments(future).last().is_some_and(|last| is_inline_block(last)),
    }
}

/// Whether `future` only lets time pass.
pub fn is_timer(future: &Expr) -> bool {
    callee(peel(future)).is_some_and(|name| is_among(name, "sleep sleep_until yield_now"))
}

/// Whether `call` runs its closure as one transaction, whose error speaks for all of it.
pub fn is_transaction(call: &Expr) -> bool {
    let begins =
        |first: &&Expr| callee(peel(first)).is_some_and(|name| is_among(name, "begin begin_with"));
    callee(call).is_some_and(|name| name == "transaction")
        && arguments(call).first().is_some_and(begins)
}

pub fn is_ok_or_err(path: &Path) -> bool {
    path.segments.last().is_some_and(|it| is_among(&it.ident, "Ok Err"))
}

/// Whether `expr` is `Ok(..)` or `Err(..)`.
pub fn is_result(expr: &Expr) -> bool {
    matches!(peel(expr), call @ Expr::Call(_) if callee(call).is_some_and(|name| is_among(name, "Ok Err")))
}

/// Whether `call` is any other constructor, such as `Some(..)`.
pub fn is_wrapped(call: &Expr) -> bool {
    !is_result(call)
        && callee(call).is_some_and(|name| name.to_string().starts_with(char::is_uppercase))
}
