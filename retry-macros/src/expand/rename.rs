//! Renames `self`, which cannot be rebound for each attempt under its own name.
//!
//! The arguments of a few macros are read by the macro's name. The old `self` has been moved by
//! then, so a use that is missed here is a compile error.

use crate::syntax::macros::{Format, format_of};
use crate::syntax::tokens::{
    SELF, flatten, is_block, is_ident, is_punct, may_name_self, regroup, starts_path,
};
use proc_macro2::{Group, Ident, Literal, TokenStream, TokenTree};
use quote::{ToTokens, quote};

/// Renames the receiver to [`SELF`], leaving nested functions, imports and `self::` paths alone.
pub fn rename_self(stream: TokenStream) -> TokenStream {
    let mut tokens: Vec<_> = stream.into_iter().collect();
    let mut index = 0;
    while index < tokens.len() {
        let rest = &tokens[index..];
        let before = |distance| tokens.get(index.wrapping_sub(distance));
        let ends = |token: &TokenTree| is_punct(Some(token), ';');
        let skip = |end: &dyn Fn(&TokenTree) -> bool| rest.iter().position(end).unwrap_or(0);
        match &rest[0] {
            TokenTree::Ident(word)
                if word == "fn" && matches!(rest.get(1), Some(TokenTree::Ident(_))) =>
            {
                index += skip(&|token| ends(token) || is_block(token));
            }
            TokenTree::Ident(word) if word == "use" => index += skip(&ends),
            TokenTree::Ident(word) if word == "self" && !starts_path(rest) => {
                tokens[index] = Ident::new(SELF, word.span()).into();
            }
            // Any other group is handed back whole, so that its `macro_rules!` fragments stay intact.
            TokenTree::Group(group)
                if !is_ident(before(1), "pub") && may_name_self(group.stream()) =>
            {
                let inside = match before(2) {
                    Some(TokenTree::Ident(name)) if is_punct(before(1), '!') => {
                        let krate = before(5).filter(|_| is_punct(before(3), ':'));
                        rename_in_macro(krate, &name.to_string(), group.stream())
                    }
                    _ => rename_self(group.stream()),
                };
                tokens[index] = regroup(group, inside);
            }
            _ => {}
        }
        index += 1;
    }
    tokens.into_iter().collect()
}

/// Statements that name `receiver` at each place where `body` does, and do nothing. Through them an
/// editor finds the references to `self` that have been renamed.
pub fn uses_of(receiver: &Ident, body: &Group) -> TokenStream {
    let renamed = flatten(rename_self(body.stream()));
    let uses = renamed.iter().filter(|token| is_ident(Some(token), SELF));
    let uses = uses.map(|token| Ident::new("self", receiver.span().located_at(token.span())));
    code!(#(let _ = #uses;)*)
}

fn rename_in_macro(krate: Option<&TokenTree>, name: &str, arguments: TokenStream) -> TokenStream {
    let format = match format_of(name) {
        Some(format) => format,
        None if name == "stringify" => return arguments,
        None => return rename_self(arguments),
    };
    let separates = |token: Option<&_>| is_punct(token, ',') || is_punct(token, ';');
    let arguments: Vec<_> = arguments.into_iter().collect();
    let (mut renamed, mut in_fields) = (TokenStream::new(), !matches!(format, Format::Argument(_)));
    for (index, argument) in arguments.split_inclusive(|token| separates(Some(token))).enumerate() {
        let (argument, separator) =
            argument.split_at(argument.len() - usize::from(separates(argument.last())));
        let is_format = match format {
            Format::Argument(position) => index == position,
            // A call such as `concat!(..)` can stand for the string.
            Format::FirstString => {
                in_fields && (as_string(argument).is_some() || is_punct(argument.get(1), '!'))
            }
            Format::FieldsOnly => false,
        };
        in_fields &= !is_format;
        let special = if is_format {
            rename_in_format(argument)
        } else if in_fields && index == 0 && is_logger(krate, argument) {
            let logger = rename_self(argument.iter().cloned().collect());
            Some(code!((#logger)))
        } else if in_fields {
            rename_in_field(argument)
        } else {
            None
        };
        renamed.extend(special.unwrap_or_else(|| rename_self(argument.iter().cloned().collect())));
        renamed.extend(separator.iter().cloned());
    }
    renamed
}

fn as_string(argument: &[TokenTree]) -> Option<syn::LitStr> {
    let [only] = argument else { return None };
    syn::parse2(only.to_token_stream()).ok()
}

fn rename_in_format(argument: &[TokenTree]) -> Option<TokenStream> {
    let string = as_string(argument)?;
    let rename = |part: &str| {
        part.replace("{self:", &format!("{{{SELF}:")).replace("{self}", &format!("{{{SELF}}}"))
    };
    let text = string.value().split("{{").map(rename).collect::<Vec<_>>().join("{{");
    let mut renamed = Literal::string(&text);
    renamed.set_span(string.span());
    (text != string.value()).then(|| renamed.into_token_stream())
}

/// In `info!(self.x, ..)` slog sees its logger and tracing sees a field. Without the name of the
/// crate this goes by the name of the field. Neither macro accepts what is written for the other.
fn is_logger(krate: Option<&TokenTree>, argument: &[TokenTree]) -> bool {
    if !is_ident(argument.first(), "self") || !argument.iter().all(is_in_field_name) {
        return false;
    }
    let is_named_so = argument.last().is_some_and(|last| {
        let name = last.to_string();
        name.ends_with("log") || name.ends_with("logger")
    });
    is_ident(krate, "slog") || (is_named_so && !is_ident(krate, "tracing"))
}

/// tracing takes the name of a field from its value: `?self.id` becomes `self.id = ?__self.id`.
fn rename_in_field(argument: &[TokenTree]) -> Option<TokenStream> {
    let has_sigil = is_punct(argument.first(), '?') || is_punct(argument.first(), '%');
    let field = &argument[usize::from(has_sigil)..];
    let (name, rest) =
        field.split_at(field.iter().take_while(|token| is_in_field_name(token)).count());
    let value = match rest {
        _ if !is_ident(name.first(), "self") => return None,
        [] => argument,
        [equals, value @ ..] if is_punct(Some(equals), '=') => value,
        _ => return None,
    };
    let value = rename_self(value.iter().cloned().collect());
    Some(quote!(#(#name)* = #value))
}

fn is_in_field_name(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Ident(_)) || is_punct(Some(token), '.')
}
