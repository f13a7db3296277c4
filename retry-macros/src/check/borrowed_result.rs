//! A result that borrows from a mutable reference, which the next attempt needs again.

use crate::function::{Binding, Function, Kind, Output};
use crate::syntax::tokens::{flatten, is_ident, is_punct};
use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::{Error, Result, Type};

pub fn check(function: &Function, output: &Output) -> Result<()> {
    let Some(declared) = output.declared else { return Ok(()) };
    let lent =
        function.bindings.iter().filter(|binding| matches!(binding.kind, Kind::Lent(_, Some(_))));
    let mut used = lent.filter(|binding| function.uses(binding));
    let Some(Binding { name, .. }) = used.find(|binding| borrows_from(declared, binding, function))
    else {
        return Ok(());
    };
    let message = format!(
        "the result cannot borrow from `{name}`, which the next attempt needs mutably: return an owned value, or borrow after the call"
    );
    Err(Error::new_spanned(declared, message))
}

/// Whether `result` has the lifetime of this `&mut`, and could have it from nowhere else.
fn borrows_from(result: &Type, binding: &Binding, function: &Function) -> bool {
    let Some(lifetime) = binding.ty().and_then(|ty| lifetimes(ty).into_iter().next()) else {
        return false;
    };
    // The first lifetime of a `&mut` is its own, and the result can have none of those.
    let borrowable = |other: &Binding| {
        let all = other.ty().map(lifetimes).unwrap_or_default();
        all.into_iter()
            .skip(usize::from(matches!(other.kind, Kind::Lent(..)) && function.uses(other)))
    };
    let elsewhere: Vec<_> = function.bindings.iter().flat_map(borrowable).collect();
    let in_result = lifetimes(result);
    match lifetime {
        Some(name) if in_result.contains(&Some(name.clone())) => !elsewhere.contains(&Some(name)),
        // An elided lifetime in the result is that of `self`, or else of the only reference.
        _ => in_result.contains(&None) && (binding.name == "self" || elsewhere.is_empty()),
    }
}

/// The lifetimes in a type, in order, with `None` for an elided one.
fn lifetimes(ty: &Type) -> Vec<Option<String>> {
    let tokens = flatten(ty.to_token_stream());
    // In `Fn(&T)`, an elided lifetime belongs to that signature.
    let is_signature = |token: &TokenTree| {
        ["fn", "Fn", "FnMut", "FnOnce"].iter().any(|name| is_ident(Some(token), name))
    };
    let end = tokens.iter().position(is_signature).unwrap_or(tokens.len());
    let found = (0..end).filter_map(|index| match (tokens.get(index), tokens.get(index + 1)) {
        (and, next) if is_punct(and, '&') && !is_punct(next, '\'') => Some(None),
        (quote, Some(name)) if is_punct(quote, '\'') => {
            Some(Some(name.to_string()).filter(|name| name != "_"))
        }
        _ => None,
    });
    found.collect()
}
