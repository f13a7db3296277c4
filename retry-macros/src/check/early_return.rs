//! A `return` before the future that a function ends in. Only that last future is retried.

use crate::syntax::macros::is_familiar;
use crate::syntax::tokens::{flatten, is_block, is_ident, is_punct};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Error, Result};

/// The words that can stand between `return` and a ready `Ok(..)` or `Err(..)`.
const WRAPPERS: [&str; 12] = [
    ":",
    "Box",
    "async",
    "core",
    "future",
    "futures",
    "futures_lite",
    "futures_util",
    "move",
    "pin",
    "ready",
    "std",
];

pub fn check(statements: TokenStream) -> Result<()> {
    let tokens: Vec<_> = statements.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(_) if is_block(token) && has_own_return(&tokens[..index]) => {}
            TokenTree::Group(group) => check(group.stream())?,
            TokenTree::Ident(word) if word == "return" && !is_ready(&tokens[index + 1..]) => {
                let message = "this future would not be retried: move this branch into the `async` block at the end, or return a finished result, as in `return Box::pin(async { Err(..) })`";
                return Err(Error::new(word.span(), message));
            }
            TokenTree::Ident(name) if may_hide_a_return(&tokens, index) => {
                let message = format!(
                    "`{name}!` could return a future that would not be retried: move it into the `async` block at the end, or call it in a function or a closure of its own"
                );
                return Err(Error::new(name.span(), message));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Whether the word at `index` calls an unknown macro, other than as the body of a closure.
fn may_hide_a_return(tokens: &[TokenTree], index: usize) -> bool {
    let [name, bang, TokenTree::Group(_), ..] = &tokens[index..] else { return false };
    // A keyword does not parse as a name, which leaves out `if !(..)`.
    is_punct(Some(bang), '!')
        && syn::parse2::<syn::Ident>(name.to_token_stream()).is_ok()
        && !is_familiar(&name.to_string())
        && !is_punct(tokens[..index].last(), '|')
}

/// Whether the block after these tokens belongs to a closure, an `async` block or a nested `fn`.
fn has_own_return(before: &[TokenTree]) -> bool {
    let head = before.rsplit(|token| is_punct(Some(token), ';') || is_block(token)).next();
    let head = head.unwrap_or_default();
    let has_return_type =
        |arrow: &[TokenTree]| is_punct(arrow.first(), '-') && is_punct(arrow.last(), '>');
    is_punct(head.last(), '|')
        || is_ident(head.last(), "async")
        || is_ident(head.last(), "move")
        || head.iter().any(|token| is_ident(Some(token), "fn"))
        || head.windows(2).any(has_return_type)
}

/// Whether the value that starts `tokens` is spelled as a result that awaits and tries nothing.
fn is_ready(tokens: &[TokenTree]) -> bool {
    let value = tokens
        .iter()
        .take_while(|token| !is_punct(Some(token), ';') && !is_punct(Some(token), ','));
    let words: Vec<_> = flatten(value.cloned().collect()).iter().map(ToString::to_string).collect();
    let result = words.iter().find(|word| !WRAPPERS.contains(&word.as_str()));
    result.is_some_and(|word| ["Ok", "Err", "ok", "err"].contains(&word.as_str()))
        && !words.iter().any(|word| word == "await" || word == "?")
}
