//! Helpers for raw tokens. The body is emitted as the user's own tokens, so half-typed code expands.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::HashSet;

/// The name of `self` where it has to be rebound. `#[async_trait]` uses this name too.
pub const SELF: &str = "__self";

/// A span for our own code that reports errors at `span`. Its locals are hidden from the user's
/// code, and lints know that it is generated.
pub fn at(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

pub fn is_ident(token: Option<&TokenTree>, name: &str) -> bool {
    matches!(token, Some(TokenTree::Ident(ident)) if ident == name)
}

pub fn is_punct(token: Option<&TokenTree>, char: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == char)
}

pub fn is_block(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

/// A group with the delimiter and the span of `like`, around `inside`.
pub fn regroup(like: &Group, inside: TokenStream) -> TokenTree {
    let mut group = Group::new(like.delimiter(), inside);
    group.set_span(like.span());
    group.into()
}

/// The first span of `code`, and `arguments` in parentheses at its last. A call that begins at the one
/// and ends with the other covers the same text as `code`, so errors point as before.
pub fn call_over(code: &impl ToTokens, arguments: TokenStream) -> (Span, Group) {
    let tokens = Vec::from_iter(code.to_token_stream());
    let span = |token: Option<&TokenTree>| token.map_or_else(Span::call_site, TokenTree::span);
    let mut arguments = Group::new(Delimiter::Parenthesis, arguments);
    arguments.set_span(span(tokens.last()));
    (span(tokens.first()), arguments)
}

/// The name of an identifier, without any `r#`.
pub fn name_of(ident: &Ident) -> String {
    ident.to_string().trim_start_matches("r#").to_owned()
}

/// Every token, with the contents of groups in their place.
pub fn flatten(tokens: TokenStream) -> Vec<TokenTree> {
    let leaves = tokens.into_iter().flat_map(|token| match token {
        TokenTree::Group(group) => flatten(group.stream()),
        leaf => vec![leaf],
    });
    leaves.collect()
}

/// Whether `word` is among the tokens, at any depth.
pub fn has_word(tokens: TokenStream, word: &str) -> bool {
    flatten(tokens).iter().any(|token| is_ident(Some(token), word))
}

/// The names that `tokens` may use as variables, in format strings too.
pub fn mentions(tokens: TokenStream) -> HashSet<String> {
    fn collect(tokens: TokenStream, names: &mut HashSet<String>) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            let before = |distance| tokens.get(index.wrapping_sub(distance));
            match token {
                TokenTree::Group(group) => collect(group.stream(), names),
                TokenTree::Ident(_) if is_punct(before(1), '.') && !is_punct(before(2), '.') => {}
                TokenTree::Ident(ident) if ident == "self" && starts_path(&tokens[index..]) => {}
                TokenTree::Ident(ident) => drop(names.insert(name_of(ident))),
                TokenTree::Literal(literal) => {
                    let text = literal.to_string();
                    let fields = text.split('{').skip(1).filter_map(|rest| rest.split('}').next());
                    let words = fields.flat_map(|field| field.split(|c| !is_word(c)));
                    names.extend(words.map(str::to_owned));
                }
                TokenTree::Punct(_) => {}
            }
        }
    }
    let mut names = HashSet::new();
    collect(tokens, &mut names);
    names
}

fn is_word(char: char) -> bool {
    char.is_alphanumeric() || char == '_'
}

/// Whether `::` follows the first token.
pub fn starts_path(tokens: &[TokenTree]) -> bool {
    is_punct(tokens.get(1), ':') && is_punct(tokens.get(2), ':')
}

/// The block that `token` is, looking through the invisible group of a `$body:block`.
pub fn as_block(token: &TokenTree) -> Option<Group> {
    let TokenTree::Group(group) = token else { return None };
    match group.delimiter() {
        Delimiter::Brace => Some(group.clone()),
        Delimiter::None => match group.stream().into_iter().collect::<Vec<_>>().as_slice() {
            [only] => as_block(only),
            _ => None,
        },
        _ => None,
    }
}

/// Whether `self` is among the tokens at any depth, or may be in a format string.
pub fn may_name_self(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => may_name_self(group.stream()),
        TokenTree::Ident(word) => word == "self",
        TokenTree::Literal(literal) => literal.to_string().contains("{self"),
        TokenTree::Punct(_) => false,
    })
}

/// Whether `tokens` may name a field of the variable `name`, or match it against a pattern.
pub fn takes_apart(tokens: TokenStream, name: &Ident) -> bool {
    let tokens: Vec<_> = tokens.into_iter().collect();
    tokens.iter().enumerate().any(|(index, token)| match token {
        TokenTree::Group(group) => takes_apart(group.stream(), name),
        TokenTree::Ident(word) if word == name && is_punct(tokens.get(index + 1), '.') => {
            !matches!(tokens.get(index + 3), Some(TokenTree::Group(it)) if it.delimiter() == Delimiter::Parenthesis)
        }
        TokenTree::Ident(word) if word == name => {
            is_punct(tokens[..index].last(), '=') || is_ident(tokens[..index].last(), "match")
        }
        _ => false,
    })
}
