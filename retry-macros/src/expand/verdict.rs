//! The verdict on an outcome: that of `retry_on`, `when` or `when_ok`, or else the error's own.

use super::condition::Condition;
use super::parts::Parts;
use super::questions;
use crate::function::Output;
use crate::options::{Given, Options};
use crate::syntax::tokens::{is_punct, regroup};
use crate::syntax::types::{last_segment, type_arguments};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{PathSegment, Type};

/// Gives the verdict on a failure, or `None` for a success.
pub fn failure(parts: &Parts, output: &Output) -> TokenStream {
    let result_span = output.declared.map_or_else(Span::call_site, Spanned::span);
    let view = code_at!(result_span=> __retry::Outcome::view(&__outcome));
    if let Some(retrier) = &parts.retrier {
        let judged = code_at!(retrier.span()=> #retrier.judge(&__call, #view));
        return code!(match (#judged, #view) {
            (__retry::Some(__verdict), __retry::Err(__subject)) => {
                use __retry::NotTransient as _;
                __retry::Some(__retry::Ask(__subject).inform(__verdict))
            }
            (__failure, _) => __failure,
        });
    }
    let on_value = match &parts.when_ok {
        None => code!(__retry::None),
        Some(Condition { verdict, .. }) => code!(__retry::failure(#verdict)),
    };
    // A pattern or a `bool` only chooses. If the error is `Transient`, it says the rest.
    let informed = |choice: &TokenStream, function: Option<&TokenStream>| {
        let question = questions::in_vain(parts.options, function.unwrap_or(&code!(&__answer)));
        code!({
            use __retry::NotTransient as _;
            let __answer = #choice;
            #question
            __retry::Ask(__subject).inform(__retry::into_verdict(__answer))
        })
    };
    let on_error = match (&parts.when, &parts.options.retry_on) {
        (Some(Condition { verdict, function }), _) => informed(verdict, function.as_ref()),
        (None, Some(Given { value: pattern, .. })) => informed(
            &code!(match __subject {
                #[allow(clippy::ignored_unit_patterns)]
                #pattern => true,
                _ => false,
            }),
            None,
        ),
        (None, None) => {
            let verdict = code_at!(error_span(output)=> __retry::by_type(__subject));
            let question = parts
                .options
                .pacer
                .as_ref()
                .and_then(|_| questions::in_vain(parts.options, &code!(&true)));
            question.map_or(verdict.clone(), |question| code!({ #question #verdict }))
        }
    };
    code!(match #view { __retry::Ok(__subject) => #on_value, __retry::Err(__subject) => __retry::Some(#on_error) })
}

/// The `E` of `Result<T, E>`, or else the whole type.
fn error_span(output: &Output) -> Span {
    let Some(declared) = output.declared else { return Span::call_site() };
    let error = last_segment(declared).and_then(|segment| type_arguments(segment).nth(1));
    error.unwrap_or(declared).to_token_stream().span()
}

/// A `bool` that says whether the body's errors come from writes, as those of SQL do. It asks the
/// error's type, and each type that `when` names in a `caused_by`.
pub fn writes(options: &Options, output: &Output) -> TokenStream {
    let mut causes = Causes(Vec::new());
    if let Some(Given { value, .. }) = &options.when {
        causes.visit_expr_mut(&mut value.clone());
    }
    let results = causes.0.iter().map(|cause| code!(__retry::Result<(), #cause>));
    let own = without_inferred_types(output.attempt.clone());
    let sql =
        cfg!(feature = "sqlx").then(|| code!(|| __retry::declared::<#own>().takes_sql_errors()));
    let results = results.chain([own]);
    code!(#(__retry::declared::<#results>().writes(__retry::MOST_POINTERS))||* #sql)
}

/// The types in each `caused_by::<..>`.
struct Causes(Vec<Type>);

impl VisitMut for Causes {
    fn visit_path_segment_mut(&mut self, segment: &mut PathSegment) {
        self.0.extend(type_arguments(segment).filter(|_| segment.ident == "caused_by").cloned());
    }
}

/// Puts `()` for each `_`, which nothing here would let the compiler infer.
fn without_inferred_types(ty: TokenStream) -> TokenStream {
    let tokens: Vec<_> = ty.into_iter().collect();
    let replaced = tokens.iter().enumerate().map(|(index, token)| match token {
        TokenTree::Group(group) => regroup(group, without_inferred_types(group.stream())).into(),
        TokenTree::Ident(word) if word == "_" && !is_punct(tokens[..index].last(), '\'') => {
            code!(())
        }
        other => other.to_token_stream(),
    });
    replaced.collect()
}
