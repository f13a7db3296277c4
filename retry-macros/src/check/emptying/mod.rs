//! A body that takes something out of borrowed state, which the next attempt would not find.
//!
//! No type says this, so it goes by the names of methods. A wrong guess can only refuse.

mod calls;
mod places;

use crate::function::Function;
use crate::options::Options;
use crate::syntax::tokens::{is_block, is_ident, is_punct};
use places::{Scope, method_call};
use proc_macro2::{Group, TokenTree};
use syn::Result;

/// Methods that hand the contents of their receiver to a closure.
const VISITORS: [&str; 6] =
    ["and_then", "filter_map", "flat_map", "for_each", "map", "try_for_each"];

pub fn check(options: &Options, function: &Function) -> Result<()> {
    let bindings = function.bindings.iter().filter(|binding| !options.keep.contains(&binding.name));
    walk(&Scope::new(bindings), &contents(&function.site.block))
}

fn contents(group: &Group) -> Vec<TokenTree> {
    group.stream().into_iter().collect()
}

/// Checks each call, and follows the patterns that give a place another name.
fn walk(outer: &Scope, tokens: &[TokenTree]) -> Result<()> {
    let mut scope = outer.clone();
    // Where a `let` statement starts, and what waits for its block: `if let`, `for` or `match`.
    let (mut statement, mut head) = (None, None);
    for (index, token) in tokens.iter().enumerate() {
        let (before, rest) = tokens.split_at(index);
        match token {
            TokenTree::Group(group) => {
                if !holds_arguments(before) {
                    calls::check_transfer(&scope, rest)?;
                }
                match head.take_if(|start| is_block(token) && is_whole_head(&before[*start..])) {
                    Some(start) => walk_block(&scope, &before[start..], &contents(group))?,
                    None => walk(&scope, &contents(group))?,
                }
            }
            TokenTree::Ident(word) => match word.to_string().as_str() {
                "let" if is_punct(before.last(), '&') => head = head.or(Some(index)),
                "let" if !is_ident(before.last(), "if") && !is_ident(before.last(), "while") => {
                    statement = Some(index);
                }
                "let" | "for" | "match" => head = Some(index),
                name => {
                    calls::check_function(&scope, name, before, rest)?;
                    if !is_punct(before.last(), '.') {
                        calls::check_method(&scope, rest, statement.or(head).is_some())?;
                        calls::check_transfer(&scope, rest)?;
                        walk_closure(&scope, rest)?;
                    }
                }
            },
            _ if is_punct(Some(token), ';') => {
                head = None;
                let declaration = statement.take().and_then(|start| sides(&before[start + 1..]));
                if let Some((pattern, value)) = declaration {
                    let value = value.split(|token| is_ident(Some(token), "else")).next();
                    scope = scope.with(pattern, scope.borrowed(pattern, value.unwrap_or_default()));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Whether the group after `before` belongs to a call, and so is no receiver.
fn holds_arguments(before: &[TokenTree]) -> bool {
    let is_keyword = |word| is_ident(before.last(), word);
    matches!(before.last(), Some(TokenTree::Ident(_)))
        && !["if", "match", "return", "while"].into_iter().any(is_keyword)
}

/// The two sides of `PATTERN = VALUE` or `PATTERN in VALUE`.
fn sides(tokens: &[TokenTree]) -> Option<(&[TokenTree], &[TokenTree])> {
    let divides = |token| is_punct(Some(token), '=') || is_ident(Some(token), "in");
    let middle = tokens.iter().position(divides)?;
    Some((&tokens[..middle], &tokens[middle + 1..]))
}

/// Braces that come before the value belong to the pattern.
fn is_whole_head(head: &[TokenTree]) -> bool {
    is_ident(head.first(), "match") || sides(head).is_some()
}

fn walk_block(scope: &Scope, head: &[TokenTree], block: &[TokenTree]) -> Result<()> {
    if is_ident(head.first(), "match") {
        return walk_arms(scope, &head[1..], block);
    }
    let mut scope = scope.clone();
    // Each `let` of a chain binds, and its value ends at the next `&&`.
    for part in head[1..].split(|token| is_ident(Some(token), "let")) {
        let Some((pattern, value)) = sides(part) else { continue };
        let is_and = |pair: &[TokenTree]| pair.iter().all(|token| is_punct(Some(token), '&'));
        let value = &value[..value.windows(2).position(is_and).unwrap_or(value.len())];
        let place = match scope.items(value) {
            Some((item, [])) if is_ident(head.first(), "for") => Some(item),
            _ => scope.borrowed(pattern, value),
        };
        scope = scope.with(pattern, place);
    }
    walk(&scope, block)
}

fn walk_arms(scope: &Scope, value: &[TokenTree], mut arms: &[TokenTree]) -> Result<()> {
    let next_arrow = |tokens: &[TokenTree]| {
        tokens.windows(2).position(|pair| is_punct(pair.first(), '=') && is_punct(pair.last(), '>'))
    };
    while let Some(arrow) = next_arrow(arms) {
        let rest = &arms[arrow + 2..];
        let length = next_arrow(rest).map_or(rest.len(), |next| body_length(&rest[..next]));
        let (arm, others) = arms.split_at(arrow + 2 + length);
        let guard = arm[..arrow].iter().position(|token| is_ident(Some(token), "if"));
        let (pattern, body) = arm.split_at(guard.unwrap_or(arrow));
        walk(&scope.with(pattern, scope.borrowed(pattern, value)), body)?;
        arms = others;
    }
    walk(scope, arms)
}

/// In `BODY PATTERN`, the body ends at the last comma, or at a block that is no struct's pattern.
fn body_length(tokens: &[TokenTree]) -> usize {
    let ends_body = |pair: &[TokenTree]| {
        is_punct(pair.first(), ',')
            || (is_block(&pair[0]) && !is_ident(pair.last(), "if") && !is_punct(pair.last(), '|'))
    };
    tokens.windows(2).rposition(ends_body).map_or(0, |last| last + 1)
}

/// The closure in `place.as_mut().map(|item| ..)` and its relatives.
fn walk_closure(scope: &Scope, tokens: &[TokenTree]) -> Result<()> {
    let Some((place, rest)) = scope.items(tokens).or_else(|| scope.place(tokens)) else {
        return Ok(());
    };
    let visit = method_call(rest).filter(|(method, ..)| VISITORS.iter().any(|name| method == name));
    let closure = visit.map(|(_, arguments, _)| contents(arguments)).unwrap_or_default();
    match closure.splitn(3, |token| is_punct(Some(token), '|')).collect::<Vec<_>>()[..] {
        [_, pattern, body] => walk(&scope.with(pattern, Some(place)), body),
        _ => Ok(()),
    }
}
