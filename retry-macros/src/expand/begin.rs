//! Guards each `pool.begin()` in a body, since a cut one can lose the writes that follow on its pool.
//!
//! Only the method's name is known here. The receiver's type then decides, and the guard of anything
//! but a pool gives its value back.

use crate::syntax::fragments;
use crate::syntax::tokens::{call_over, flatten};
use proc_macro2::{Group, Ident, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprAsync, ExprBlock, ExprClosure, ExprConst, ExprMethodCall, Item};

/// The body with its guards, or `None` if it needs none or cannot be parsed.
pub fn guard(body: &Group) -> Option<Group> {
    flatten(body.stream())
        .iter()
        .find(|it| matches!(it, TokenTree::Ident(name) if is_begin(name)))?;
    let mut block: ExprBlock =
        syn::parse2(fragments::for_reprinting(body.to_token_stream())).ok()?;
    let mut guards = Guards::default();
    guards.visit_block_mut(&mut block.block);
    guards.is_changed.then(|| syn::parse_quote!(#block))
}

/// Whether a pool of sqlx's begins a transaction by a method of this name.
fn is_begin(name: &Ident) -> bool {
    matches!(&*name.to_string(), "begin" | "begin_with" | "try_begin" | "try_begin_with")
}

/// The visitor that puts the guards in.
#[derive(Default)]
struct Guards {
    is_changed: bool,
    /// Whether this is in a closure or an `async` block without `move`, whose borrows a guard would change.
    borrows: bool,
}

impl VisitMut for Guards {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let outer = self.borrows;
        if let Expr::Async(ExprAsync { capture, .. }) | Expr::Closure(ExprClosure { capture, .. }) =
            expr
        {
            self.borrows = capture.is_none();
        }
        visit_mut::visit_expr_mut(self, expr);
        self.borrows = outer;
        if let Expr::MethodCall(call) = expr {
            if !self.borrows && call.attrs.is_empty() && is_begin(&call.method) {
                (*expr, self.is_changed) = (guarded(call), true);
            }
        }
    }

    /// A nested module could not name the guard, and a constant could not call it.
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_expr_const_mut(&mut self, _: &mut ExprConst) {}
}

/// `(question).guard(call)`, over the span of `call`.
fn guarded(call: &ExprMethodCall) -> Expr {
    let receiver = &call.receiver;
    // The copy of the receiver never runs, and moves nothing, since its branch does not return.
    let question = code!({
        let __receiver = __retry::Type::UNKNOWN;
        if false {
            __receiver.is(&#receiver);
            __retry::never();
        }
        __retry::ask_pool(__receiver).answer()
    });
    let (first, arguments) = call_over(call, call.to_token_stream());
    Expr::Verbatim(quote_spanned!(first=> (#question).guard #arguments))
}
