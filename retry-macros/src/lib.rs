//! The macros of `retry-core`, which re-exports and documents them. Depend on that crate.
//!
//! The attribute reads its `options` and the `function`, runs each `check`, and then `expand`s
//! into calls to the core. No retry decision is made here.
#![forbid(unsafe_code)]

mod check;
mod derive;
mod expand;
mod function;
mod options;
mod suggest;
mod syntax;

use function::Function;
use proc_macro::TokenStream;
use syntax::fragments;

// An editor shows only these docs. Rustdoc appends them to the reference, which is on the re-export.
/// # In short
///
/// `#[retrying]` runs a function again when it fails, with a wait between attempts. Its options are
/// written as in `#[retrying(attempts = 5, base_s = 0.25, deadline_s = 10)]`. Add `idempotent = false`
/// if a request that may have taken effect must not be repeated.
///
/// The reference has every option: run `cargo doc -p retry-core --open`.
#[proc_macro_attribute]
pub fn retrying(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut function = match Function::parse(fragments::in_function(item.clone().into())) {
        Ok(function) => function,
        Err(error) => return [error.into_compile_error().into(), item].into_iter().collect(),
    };
    let (options, parsed) = options::parse(fragments::for_reprinting(options.into()));
    function.add_per_call(&options);
    match parsed.and_then(|()| check::all(&options, &function)) {
        Ok(()) => expand::retrying(&options, &function),
        Err(error) => expand::with_error(error, &options, &function),
    }
    .into()
}

/// # In short
///
/// `#[derive(Transient)]` says which errors are retried: those marked `#[transient]`, and not those
/// with no mark or with `#[permanent]`.
///
/// The reference has every mark: run `cargo doc -p retry-core --open`.
#[proc_macro_derive(Transient, attributes(transient, permanent))]
pub fn transient(item: TokenStream) -> TokenStream {
    derive::transient(&syn::parse_macro_input!(item)).into()
}
