//! Questions about the function that only the compiler can answer. Most of their code never runs.

use crate::function::{Binding, Function, Kind, Output};
use crate::options::Options;
use crate::syntax::tokens::has_word;
use crate::syntax::types::is_plain_data;
use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::Type;
use syn::spanned::Spanned;

/// The questions whose answer can refuse the function.
pub fn refusals(options: &Options, function: &Function, output: &Output) -> TokenStream {
    let mut questions = half_used(options, function);
    if let Some(declared) = output.declared.filter(|ty| !has_word(ty.to_token_stream(), "impl")) {
        questions.extend(options.or_else.is_none().then(|| retry_error(declared, output)));
        questions.extend(function.elided_loan().map(|_| hidden_lifetime(declared)));
    }
    never_run(&questions)
}

/// Refuses each argument that a retry would find half-used. Each question is slow to compile, so
/// none is asked whose answer is plain.
fn half_used(options: &Options, function: &Function) -> TokenStream {
    let questions = may_be_half_used(options, function).map(|binding| {
        let (name, cfgs) = (&binding.name, binding.cfgs());
        let ask = match binding.kind {
            Kind::Copy => code_at!(name.span()=> ask_shared),
            _ => code_at!(name.span()=> ask),
        };
        let argument = about(name, &ask);
        code_at!(name.span()=> #(#cfgs)* __retry::reusable(#argument.answer());)
    });
    questions.collect()
}

/// Tells the call of each `&mut` argument that only its type shows to be one of tokio's readers or writers.
pub fn async_io(options: &Options, function: &Function) -> TokenStream {
    let lent = may_be_half_used(options, function)
        .filter(|binding| matches!(binding.kind, Kind::Lent(..)));
    let questions = lent.map(|binding| {
        let (name, cfgs) = (&binding.name, binding.cfgs());
        let (argument, call) = (about(name, &code!(ask_async)), code!(&mut __call));
        code_at!(name.span()=> #(#cfgs)* { #argument.stop_if_half_used(#call); })
    });
    questions.collect()
}

fn may_be_half_used<'a>(
    options: &Options,
    function: &'a Function,
) -> impl Iterator<Item = &'a Binding> {
    function.bindings.iter().filter(|binding| {
        function.uses(binding)
            && !options.keep.contains(&binding.name)
            && !binding.ty().is_some_and(is_plain_data)
    })
}

/// A `RetryError` is recognised by its spelling. This refuses a result on which the type disagrees.
fn retry_error(declared: &Type, output: &Output) -> TokenStream {
    if output.reports {
        code_at!(declared.span()=> __retry::reported::<#declared>();)
    } else {
        code_at!(declared.span()=> __retry::spelled_out(__retry::declared::<#declared>().retry_error());)
    }
}

/// Refuses a result that borrows without saying so, as `Rows` does for `Rows<'_>`.
fn hidden_lifetime(declared: &Type) -> TokenStream {
    code_at!(declared.span()=> __retry::unborrowed(__retry::declared::<fn(&()) -> #declared>().lifetime());)
}

/// Refuses `idempotent = false` if no failure could ever be known to have had no effect, and a `pacer` if none
/// could be throttled. That is so if the error has no such marks, and `answer` is a `bool` or gives one.
pub fn in_vain(options: &Options, answer: &TokenStream) -> Option<TokenStream> {
    let retries = options.idempotent.as_ref().filter(|_| options.says_idempotent(false)).map(|given| {
        code_at!(given.name.span()=> __retry::can_retry((__retry::Ask(__subject).marks(), __retry::Answer(__subject, #answer).kind()));)
    });
    let throttles = options.pacer.as_ref().map(|given| code_at! {given.name.span()=>
        __retry::can_throttle((__retry::Ask(__subject).marks(), __retry::Ask(__subject).throttle_marks(), __retry::Answer(__subject, #answer).kind()));
    });
    let is_asked = (retries.is_some() || throttles.is_some()) && options.when_ok.is_none();
    is_asked.then(|| {
        never_run(&code!(use __retry::{AnswerKind as _, HasNoMarks as _}; #retries #throttles))
    })
}

/// Binds `__suspects` to those of the `owned` arguments that are not `Clone`, for the error.
pub fn not_clone(owned: &[&Binding]) -> TokenStream {
    let questions = owned.iter().map(|binding| {
        let (name, cfgs) = (&binding.name, binding.cfgs());
        code!(#(#cfgs)* let __list = __retry::Argument(&#name).suspect(__list);)
    });
    let questions = never_run(
        &code!(use __retry::NotClone as _; let __list = (); #(#questions)* __suspects.is(&__list);),
    );
    code!(let __suspects = __retry::Type::UNKNOWN; #questions)
}

/// The compiler checks the types in unreachable code, but not its moves or its borrows.
///
/// It learns only afterwards that the first statement diverges, and so does not warn. An `allow` would
/// clash with the program's `forbid`.
fn never_run(statements: &TokenStream) -> TokenStream {
    code! {
        if false {
            let __never = __retry::Type::UNKNOWN;
            __never.value();
            { #statements }
            __never.is_result_of(__retry::never);
        }
    }
}

/// Starts the questions about the argument `name`. If its type is misspelled, so is that of the pair,
/// and the compiler asks none of them.
fn about(name: &Ident, ask: &TokenStream) -> TokenStream {
    code_at!(name.span()=> (__retry::#ask(&#name), &#name).0)
}
