//! Questions about the function that only the compiler can answer. Their code never runs.

use crate::function::{Binding, Function, Output};
use crate::options::Options;
use crate::syntax::tokens::has_word;
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::spanned::Spanned;

/// Refuses each argument that a retry would find half-used.
pub fn half_used(options: &Options, function: &Function) -> TokenStream {
    let asked = function
        .bindings
        .iter()
        .filter(|binding| function.uses(binding) && !options.keep.contains(&binding.name));
    let questions = asked.map(|binding| {
        let (name, cfgs) = (&binding.name, binding.cfgs());
        code_at!(name.span()=> #(#cfgs)* __retry::reusable(__retry::ask(&#name).answer());)
    });
    never_run(&questions.collect())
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

/// A `RetryError` is recognised by its spelling. This refuses a result on which the type disagrees.
pub fn retry_error(options: &Options, output: &Output) -> Option<TokenStream> {
    let declared = output
        .declared
        .filter(|ty| options.or_else.is_none() && !has_word(ty.to_token_stream(), "impl"))?;
    Some(never_run(&if output.reports {
        code_at!(declared.span()=> __retry::reported::<#declared>();)
    } else {
        code_at! {declared.span()=>
            use __retry::NotARetryError as _;
            __retry::spelled_out(__retry::Type::<#declared>::UNKNOWN.retry_error());
        }
    }))
}

/// The compiler checks the types in unreachable code, but not its moves or its borrows.
fn never_run(statements: &TokenStream) -> TokenStream {
    code! {
        #[allow(unreachable_code, unused_imports)]
        if false {
            __retry::never();
            #statements
        }
    }
}
