//! The numeric options, as constants that the core checks while the program compiles.

use super::value::Values;
use crate::expressions::{is_global, peel};
use crate::function::Function;
use crate::options::{Given, Number, Options};
use crate::tokens::{at, flatten, name_of, starts_path};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Lit, LitFloat};

pub struct Policy {
    /// Items for the top of the function.
    pub constants: TokenStream,
    /// A `&Policy`.
    pub reference: TokenStream,
    /// A `Duration`.
    pub timeout: Option<TokenStream>,
}

impl Policy {
    pub fn new(values: &mut Values, function: &Function) -> Self {
        let options = values.options;
        let generic = options.numbers().any(|given| may_be_generic(&given.value, function));
        let mut constants = TokenStream::new();
        // A `const` item fails `cargo check`, but cannot name `Self` or a generic parameter.
        // An inline one can, and fails the build.
        let mut constant = |name: &str, ty: TokenStream, value: TokenStream| {
            if generic {
                return code!(const { #value });
            }
            let name = Ident::new(name, Span::mixed_site());
            constants.extend(code!(const #name: #ty = #value;));
            name.into_token_stream()
        };

        let numbers = build(options).map_or_else(
            || code!(__retry::Policy::DEFAULT),
            |built| constant("__POLICY", code!(__retry::Policy), built),
        );
        let reference = match options.policy.as_ref().map(|given| &given.value) {
            None => code!(&#numbers),
            Some(policy) if is_global(policy) => {
                code_at!(policy.span()=> __retry::policy(&#policy))
            }
            Some(policy) => {
                let name =
                    values.once("policy", &code_at!(policy.span()=> *__retry::policy(&#policy)));
                code!(&#name)
            }
        };
        let timeout = options.timeout_s.as_ref().and_then(|given| as_float(&given.value)).map(
            |(seconds, span)| {
                let timeout = constant(
                    "__TIMEOUT",
                    code!(__retry::Duration),
                    code_at!(span=> __retry::timeout(#seconds, &#numbers)),
                );
                if options.policy.is_some() {
                    code!(__retry::within_deadline(#timeout, #reference))
                } else {
                    timeout
                }
            },
        );
        Self { constants, reference, timeout }
    }
}

/// The builder calls, each checked at the span of its option. `None` if there are none.
fn build(options: &Options) -> Option<TokenStream> {
    let mut numbers = options.policy_numbers().peekable();
    numbers.peek()?;
    let mut builder = code!(__retry::Policy::builder());
    for Given { name, value: number } in numbers {
        let method = Ident::new(&name_of(name), Span::mixed_site());
        builder = match (number, as_float(number)) {
            (Number::Word("unlimited"), _) => code!(#builder.unlimited_attempts()),
            (Number::Word(word), _) => {
                let variant =
                    Ident::new(&(word[..1].to_uppercase() + &word[1..]), Span::mixed_site());
                code!(#builder.jitter(__retry::Jitter::#variant))
            }
            (_, Some((value, span))) if name == "attempts" => {
                code_at!(span=> __retry::checked(__retry::attempts(#builder, #value)))
            }
            (_, Some((value, span))) if name == "jitter" => {
                code_at!(span=> __retry::checked(#builder.jitter(__retry::Jitter::Fraction(#value))))
            }
            (_, Some((value, span))) => code_at!(span=> __retry::checked(#builder.#method(#value))),
            (_, None) => builder,
        };
    }
    // All that is left to fail is `base_s <= cap_s`.
    let blamed =
        options.base_s.iter().chain(&options.cap_s).find_map(|given| as_float(&given.value));
    Some(
        code_at!(blamed.map_or_else(Span::call_site, |(_, span)| span)=> __retry::PolicyBuilder::build_const(#builder)),
    )
}

fn as_float(number: &Number) -> Option<(TokenStream, Span)> {
    let Number::Constant(value) = number else { return None };
    let span = value.span();
    let float = match peel(value) {
        // As an `i32` it could overflow.
        Expr::Lit(ExprLit { lit: Lit::Int(int), .. }) => {
            LitFloat::new(&format!("{}f64", int.base10_digits()), at(span)).into_token_stream()
        }
        _ => code_at!(span=> (#value) as f64),
    };
    Some((float, span))
}

/// The generics of an `impl` are out of a method's sight, so this goes by how they are named.
fn may_be_generic(number: &Number, function: &Function) -> bool {
    let Number::Constant(value) = number else { return false };
    let generics = &function.sig.generics;
    let tokens = flatten(value.to_token_stream());
    tokens.iter().enumerate().any(|(index, token)| {
        let TokenTree::Ident(ident) = token else { return false };
        let name = name_of(ident);
        let in_method = function.sig.receiver().is_some() && starts_path(&tokens[index..]);
        name == "Self"
            || name == "const"
            || (name.starts_with(char::is_uppercase) && (name.len() == 1 || in_method))
            || generics.type_params().any(|param| param.ident == *ident)
            || generics.const_params().any(|param| param.ident == *ident)
    })
}
