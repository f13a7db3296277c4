//! The verdict on an outcome: `retry_on`, `when`, `when_ok`, or the error's own.

use super::parts::Parts;
use super::value::Values;
use crate::expressions::peel;
use crate::function::Output;
use crate::options::Given;
use crate::types::{last_segment, type_arguments};
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::Expr;
use syn::spanned::Spanned;

/// An expression that gives the `Verdict` on `__subject`.
pub struct Condition(TokenStream);

impl Condition {
    pub fn new(values: &mut Values, given: Option<&Given>) -> Option<Self> {
        let Given { name, value } = given?;
        let option = &crate::tokens::name_of(name);
        let span = value.span();
        Some(Self(match value {
            Expr::Closure(closure) if closure.inputs.len() == 1 => {
                code_at!(span=> __retry::by_closure(__subject, #closure))
            }
            Expr::Closure(closure) => {
                code_at!(span=> __retry::by_closure_with(__subject, &__call.context(), #closure))
            }
            _ => {
                let condition = match type_closures(value, values, option) {
                    Some(chain) => code_at!(span=> &#chain),
                    None => values.borrowed(option, value),
                };
                code_at!(span=> __retry::by_condition(__subject, &__call.context(), #condition))
            }
        }))
    }
}

/// For a chain of `and`, `or` and `not` that holds a closure literal: the chain with each closure
/// told its parameter type, to stand where it is used. Its other parts are still evaluated once.
fn type_closures(chain: &Expr, values: &mut Values, name: &str) -> Option<TokenStream> {
    fn has_closure(expr: &Expr) -> bool {
        match peel(expr) {
            Expr::Closure(_) => true,
            Expr::MethodCall(call) => {
                ["and", "or", "not"].iter().any(|name| call.method == name)
                    && call.args.iter().chain([&*call.receiver]).any(has_closure)
            }
            _ => false,
        }
    }
    let mut part = |expr: &Expr, index: usize| {
        let name = format!("{name}_{index}");
        type_closures(expr, values, &name).unwrap_or_else(|| {
            let condition = values.borrowed(&name, peel(expr));
            code_at!(expr.span()=> __retry::borrowed_condition(__subject, #condition))
        })
    };
    match peel(chain) {
        Expr::Closure(closure) if closure.inputs.len() == 2 => {
            Some(code_at!(closure.span()=> __retry::nested_with(__subject, #closure)))
        }
        Expr::Closure(closure) => {
            Some(code_at!(closure.span()=> __retry::nested(__subject, #closure)))
        }
        Expr::MethodCall(call) if has_closure(chain) => {
            let (receiver, method) = (part(&call.receiver, 0), &call.method);
            let arguments =
                call.args.iter().zip(1..).map(|(argument, index)| part(argument, index));
            Some(code_at!(method.span()=> #receiver.#method(#(#arguments),*)))
        }
        _ => None,
    }
}

/// Gives the verdict on a failure. On a success it leaves the loop.
pub fn verdict(parts: &Parts, output: &Output) -> TokenStream {
    let (config, result_span) =
        (&parts.config, output.declared.map_or_else(Span::call_site, Spanned::span));
    let succeed = code!({ if __call.succeeded(#config) { break __outcome; } continue; });
    let on_value = match &parts.when_ok {
        None => succeed,
        Some(Condition(when_ok)) => code!({
            let __verdict = #when_ok;
            if !__retry::is_failure(&__verdict) #succeed
            __verdict
        }),
    };
    // A pattern or a `bool` only chooses. If the error is `Transient`, it says the rest.
    let informed = |choice: &TokenStream| {
        code!({
            #[allow(unused_imports)]
            use __retry::NotTransient as _;
            __retry::Ask(__subject).inform(#choice)
        })
    };
    let on_error = match (&parts.when, &parts.options.retry_on) {
        (Some(Condition(when)), _) => informed(when),
        (None, Some(Given { value: pattern, .. })) => informed(&code!(match __subject {
            #[allow(clippy::ignored_unit_patterns)]
            #pattern => ::core::convert::From::from(true),
            #[allow(unreachable_patterns)]
            _ => ::core::convert::From::from(false),
        })),
        (None, None) => code_at!(error_span(output)=> __retry::by_type(__subject)),
    };
    let view = code_at!(result_span=> __retry::Outcome::view(&__outcome));
    code!(match #view { __retry::Ok(__subject) => #on_value __retry::Err(__subject) => #on_error })
}

/// The `E` of `Result<T, E>`, or else the whole type.
fn error_span(output: &Output) -> Span {
    let Some(declared) = output.declared else { return Span::call_site() };
    let error = last_segment(declared).and_then(|segment| type_arguments(segment).nth(1));
    error.unwrap_or(declared).to_token_stream().span()
}
