//! The numeric options, as constants that the core checks while the program compiles.

use super::value::Values;
use crate::function::Function;
use crate::options::{Given, Number, Options};
use crate::syntax::expressions::{peel, place_root};
use crate::syntax::tokens::{at, flatten, name_of, starts_path};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprBlock, ExprCast, ExprConst, ExprLit, Lit, LitFloat, Stmt};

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
            Some(policy) if place_root(policy).is_some() && !function.is_named_in(policy) => {
                code_at!(policy.span()=> __retry::policy(&#policy))
            }
            Some(policy) => {
                let name =
                    values.once("policy", &code_at!(policy.span()=> *__retry::policy(&#policy)));
                code!(&#name)
            }
        };
        let timeout = options.timeout_s.as_ref().and_then(as_float).map(|(seconds, span)| {
            let timeout = code_at!(span=> __retry::timeout(#seconds, &#numbers));
            constant("__TIMEOUT", code!(__retry::Duration), timeout)
        });
        Self { constants, reference, timeout }
    }
}

/// The builder calls, each checked at the span of its option. `None` if there are none.
fn build(options: &Options) -> Option<TokenStream> {
    let mut numbers = options.policy_numbers().peekable();
    numbers.peek()?;
    let mut builder = code!(__retry::Policy::builder());
    for given @ Given { name, value: number } in numbers {
        let method = Ident::new(&name_of(name), Span::mixed_site());
        builder = match (number, as_float(given)) {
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
    let blamed = options.base_s.iter().chain(&options.cap_s).find_map(as_float);
    Some(
        code_at!(blamed.map_or_else(Span::call_site, |(_, span)| span)=> __retry::PolicyBuilder::build_const(#builder)),
    )
}

/// The number as an `f64`. The core refuses it if its arithmetic or a cast has lost something.
fn as_float(Given { name, value }: &Given<Number>) -> Option<(TokenStream, Span)> {
    let Number::Constant(value) = value else { return None };
    let (span, written) = (value.span(), cast(value));
    Some(match unrounded(value, name == "attempts") {
        Some(meant) => (code_at!(span=> __retry::exact(#written, #meant)), span),
        None => (written, span),
    })
}

fn cast(value: &Expr) -> TokenStream {
    match peel(value) {
        // As an `i32` it could overflow.
        Expr::Lit(ExprLit { lit: Lit::Int(int), .. }) => {
            LitFloat::new(&format!("{}f64", int.base10_digits()), at(value.span()))
                .into_token_stream()
        }
        _ => code_at!(value.span()=> (#value) as f64),
    }
}

/// The same arithmetic in `f64` and without casts, if it has any. Half of 5 attempts is 2, so the
/// division of a count is left as it is.
fn unrounded(value: &Expr, is_count: bool) -> Option<TokenStream> {
    let operand = |operand: &Expr| unrounded(operand, is_count).unwrap_or_else(|| cast(operand));
    match peel(value) {
        Expr::Binary(ExprBinary { left, op, right, .. })
            if !is_count
                && matches!(op, BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_)) =>
        {
            let (left, right) = (operand(left), operand(right));
            Some(code!((#left) #op (#right)))
        }
        // A count may come from an enum, which casts only to an integer.
        Expr::Cast(ExprCast { expr, .. }) if is_count => Some(code!((#expr) as i128 as f64)),
        Expr::Cast(ExprCast { expr, .. }) => Some(operand(expr)),
        Expr::Block(ExprBlock { block, .. }) | Expr::Const(ExprConst { block, .. }) => {
            let [Stmt::Expr(only, None)] = &block.stmts[..] else { return None };
            unrounded(only, is_count)
        }
        _ => None,
    }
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
