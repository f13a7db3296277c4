//! Mutable references that a second attempt cannot use as the first did.

use crate::function::{Binding, Function, Kind, Output};
use crate::options::Options;
use crate::tokens::{flatten, is_ident, is_punct};
use crate::types::{last_segment, peel, type_arguments};
use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::{Error, Generics, Result, Type, TypeParamBound, WherePredicate};

/// Traits whose use takes something out that the next attempt will not find.
const SOURCES: [&str; 12] = [
    "Read",
    "BufRead",
    "AsyncRead",
    "AsyncBufRead",
    "Buf",
    "Iterator",
    "DoubleEndedIterator",
    "ExactSizeIterator",
    "FusedIterator",
    "Stream",
    "TryStream",
    "FusedStream",
];

/// Types that are a source if what they hold is one.
const ADAPTERS: [&str; 6] = ["Box", "Pin", "BufReader", "Peekable", "Take", "Fuse"];

pub fn check(options: &Options, function: &Function, output: &Output) -> Result<()> {
    for binding in &function.bindings {
        let Kind::Lent(_, Some(pointee)) = &binding.kind else { continue };
        if !function.uses(binding) {
            continue;
        }
        let name = &binding.name;
        if !options.keep.contains(name)
            && (is_source(pointee, &function.sig.generics)
                || is_read_generic(binding, pointee, function))
        {
            let message = format!(
                "a retry would find `{name}` half-read, and could succeed with data missing: read it into a buffer first and pass that, or add `keep({name})` if the body rewinds or resumes it"
            );
            return Err(Error::new(name.span(), message));
        }
        if let Some(declared) =
            output.declared.filter(|declared| borrows_from(declared, binding, function))
        {
            let message = format!(
                "the result cannot borrow from `{name}`, which the next attempt needs mutably: return an owned value, or borrow after the call"
            );
            return Err(Error::new_spanned(declared, message));
        }
    }
    Ok(())
}

fn is_source(ty: &Type, generics: &Generics) -> bool {
    let is_source_trait = |bound: &TypeParamBound| {
        let TypeParamBound::Trait(bound) = bound else { return false };
        let name = bound.path.segments.last().map(|segment| segment.ident.to_string());
        name.is_some_and(|name| SOURCES.contains(&name.trim_end_matches("Ext")))
    };
    match (peel(ty), last_segment(ty)) {
        (Type::ImplTrait(ty), _) => ty.bounds.iter().any(is_source_trait),
        (Type::TraitObject(ty), _) => ty.bounds.iter().any(is_source_trait),
        (Type::Reference(ty), _) => is_source(&ty.elem, generics),
        (_, Some(segment)) if ADAPTERS.iter().any(|name| segment.ident == name) => {
            type_arguments(segment).any(|ty| is_source(ty, generics))
        }
        (_, Some(segment)) => {
            let inline = generics
                .type_params()
                .filter(|param| param.ident == segment.ident)
                .flat_map(|param| &param.bounds);
            let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
            let in_where = predicates.filter_map(|predicate| match predicate {
                WherePredicate::Type(predicate)
                    if last_segment(&predicate.bounded_ty)?.ident == segment.ident =>
                {
                    Some(&predicate.bounds)
                }
                _ => None,
            });
            inline.chain(in_where.flatten()).any(is_source_trait)
        }
        _ => false,
    }
}

/// The bounds of an `impl`'s generic are out of a method's sight, so this goes by what the body does.
fn is_read_generic(binding: &Binding, ty: &Type, function: &Function) -> bool {
    let reads = |window: &[TokenTree]| match window {
        [TokenTree::Ident(name), dot, method]
            if *name == binding.name && is_punct(Some(dot), '.') =>
        {
            let method = method.to_string();
            method.starts_with("read_") || method == "read" || method == "next"
        }
        [before, TokenTree::Ident(name), _] if *name == binding.name => {
            is_ident(Some(before), "copy") || is_ident(Some(before), "in")
        }
        _ => false,
    };
    let Some(name) = last_segment(ty).map(|segment| &segment.ident) else { return false };
    name.to_string().len() == 1
        && function.sig.generics.type_params().all(|param| param.ident != *name)
        && flatten(function.site.block.stream()).windows(3).any(reads)
}

/// Whether `result` has the lifetime of this `&mut`, and could have it from nowhere else.
fn borrows_from(result: &Type, binding: &Binding, function: &Function) -> bool {
    let others = function.bindings.iter().filter(|other| other.name != binding.name);
    let mut elsewhere: Vec<_> = others.filter_map(Binding::ty).flat_map(lifetimes).collect();
    let mut own = binding.ty().map(lifetimes).unwrap_or_default().into_iter();
    let Some(lifetime) = own.next() else { return false };
    elsewhere.extend(own);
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
