//! Guards each `BEGIN` that a body awaits, since a cut one can lose the writes that follow on its pool.
//!
//! Only the call's name is known here. Its type then decides, and any other `begin` stays as it is.

use crate::syntax::expressions::{callee, peel};
use crate::syntax::fragments;
use crate::syntax::tokens::has_word;
use proc_macro2::Group;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprAwait, ExprBlock, Item};

/// The methods with which a pool of sqlx's begins a transaction.
const BEGINS: [&str; 4] = ["begin", "begin_with", "try_begin", "try_begin_with"];

/// The body with its guards, or `None` if it needs none or cannot be parsed.
pub fn guard(body: &Group) -> Option<Group> {
    BEGINS.iter().find(|name| has_word(body.stream(), name))?;
    let mut block: ExprBlock =
        syn::parse2(fragments::for_reprinting(body.to_token_stream())).ok()?;
    let mut guards = Guards { is_changed: false };
    guards.visit_block_mut(&mut block.block);
    guards.is_changed.then(|| syn::parse_quote!(#block))
}

struct Guards {
    is_changed: bool,
}

impl VisitMut for Guards {
    fn visit_expr_await_mut(&mut self, awaited: &mut ExprAwait) {
        visit_mut::visit_expr_await_mut(self, awaited);
        let call = peel(&awaited.base);
        let Some(name) = callee(call).filter(|name| BEGINS.iter().any(|it| name == it)) else {
            return;
        };
        // A `match` keeps the call's temporaries for as long as they lived before.
        *awaited.base = Expr::Verbatim(code_at! {name.span()=>
            (match (#call,) { (__begin,) => __retry::ask_begin(&__begin).guard(__begin) })
        });
        self.is_changed = true;
    }

    /// A nested module could not name the guard.
    fn visit_item_mut(&mut self, _: &mut Item) {}
}
