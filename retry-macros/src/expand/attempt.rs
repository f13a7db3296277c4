//! One attempt, from the bindings that the caller passed.
//!
//! If the body can consume nothing, it stands in the loop. Otherwise it goes into a closure
//! before the loop, and each attempt calls a clone: the compiler's capture analysis then clones
//! just what is consumed. Mutable references and kept values are arguments of that closure,
//! since capturing them would make it not `Clone`.

use super::setup::Setup;
use crate::function::{Binding, Kind, Loan, Output, Wrapper};
use crate::options::Given;
use crate::tokens::{SELF, flatten, has_word};
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::Type;

pub struct Attempt {
    /// Binds the receiver to its new name, if it needs one.
    pub receiver: Option<TokenStream>,
    /// Statements before the loop.
    pub before: TokenStream,
    /// Statements that bind `__outcome`.
    pub run: TokenStream,
}

/// How the bindings reach an attempt.
#[derive(Default)]
struct Handover {
    /// Whether the body is in a closure before the loop.
    cloned: bool,
    before: TokenStream,
    parameters: TokenStream,
    arguments: TokenStream,
    /// Statements at the top of the attempt.
    rebind: TokenStream,
    /// Moved into the closure and back out.
    kept: Vec<Ident>,
    witnesses: usize,
}

impl Attempt {
    pub fn new(setup: &Setup, output: &Output) -> Self {
        let (function, options) = (setup.function, setup.options);
        let is_kept = |binding: &Binding| options.keep.contains(&binding.name);
        let needs_care = |binding: &&Binding| {
            !matches!(binding.kind, Kind::Copy) || binding.mutability.is_some()
        };
        let used: Vec<_> = function
            .bindings
            .iter()
            .filter(needs_care)
            .filter(|binding| function.uses(binding))
            .collect();
        // A statement before a returned future may mutate a binding, or hide one inside a macro.
        let has_prelude =
            function.site.wrapper != Wrapper::AsyncTrait && !function.site.prelude.is_empty();

        let may_be_consumed =
            |binding: &&&Binding| matches!(binding.kind, Kind::Owned) && !is_kept(binding);
        let owned: Vec<_> = used.iter().filter(may_be_consumed).collect();
        // A missing `Clone` is reported at the argument, if only one can be at fault.
        let blamed = if let [only] = owned[..] { &only.name } else { &function.sig.ident };
        let mut handover =
            Handover { cloned: !owned.is_empty() || has_prelude, ..Handover::default() };
        let mut receiver = None;
        for binding in used {
            let is_mutable = binding.mutability.is_some();
            let is_rebound = match &binding.kind {
                Kind::Lent(loan, pointee) if !(is_mutable && is_kept(binding)) => {
                    handover.lend(binding, *loan, pointee.as_deref())
                }
                _ if is_kept(binding) => handover.keep(binding),
                Kind::RefMut => handover.copy_behind(binding),
                _ => is_mutable && handover.refresh(binding, has_prelude),
            };
            if is_rebound && binding.name == "self" {
                let (old, mutability, new) =
                    (&binding.name, binding.mutability, Ident::new(SELF, binding.name.span()));
                let touch = mutability.map(|_| code!(let _ = &mut #old;));
                receiver = Some(code!(#touch let #mutability #new = #old;));
            }
        }
        let mut start = TokenStream::new();
        if let Some(name) = &options.bind_attempt {
            let (policy, clock) = (&setup.policy.reference, &setup.clock);
            start = code!(let __attempt = __call.attempt(#policy, #clock););
            handover.pass(&[], name, &code!(__retry::Attempt), &code!(__attempt));
        }
        let (before, run) = handover.into_code(setup, output, blamed);
        Self { receiver, before, run: code!(#start #run) }
    }
}

impl Handover {
    fn pass(
        &mut self,
        attributes: &[syn::Attribute],
        pattern: &dyn ToTokens,
        ty: &TokenStream,
        value: &TokenStream,
    ) {
        if self.cloned {
            let cfgs = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
            self.parameters.extend(code!(#(#attributes)* #pattern: #ty,));
            self.arguments.extend(code!(#(#cfgs)* #value,));
        } else {
            self.rebind.extend(code!(#(#attributes)* let #pattern: #ty = #value;));
        }
    }

    /// A mutable reference is reborrowed.
    fn lend(&mut self, binding: &Binding, loan: Loan, pointee: Option<&Type>) -> bool {
        let Binding { name, mutability, attributes, .. } = binding;
        let nameable = pointee.filter(|ty| !has_word(ty.to_token_stream(), "impl"));
        let spelled = nameable.map_or_else(|| code!(_), ToTokens::to_token_stream);
        let (ty, value) = match loan {
            Loan::Plain => (code!(&mut #spelled), code!(&mut *#name)),
            Loan::Pinned => (code!(__retry::Pin<&mut #spelled>), code!(#name.as_mut())),
            Loan::Optional => (
                code!(__retry::Option<&mut #spelled>),
                code!(match &mut #name {
                    __retry::Some(__lent) => __retry::Some(&mut **__lent),
                    __retry::None => __retry::None,
                }),
            ),
        };
        if !matches!(loan, Loan::Plain) || mutability.is_some() {
            self.make_mutable(binding);
        }
        self.pass(attributes, &code!(#mutability #name), &ty, &value);
        if nameable.is_none() {
            self.witness(binding, |witness| match loan {
                Loan::Optional => {
                    code!(if let __retry::Some(__lent) = &#name { #witness.is(&**__lent); })
                }
                Loan::Plain | Loan::Pinned => code!(#witness.is(&*#name);),
            });
        }
        true
    }

    /// A kept value is one variable for all attempts.
    fn keep(&mut self, binding: &Binding) -> bool {
        let Binding { name, attributes, .. } = binding;
        self.make_mutable(binding);
        if self.cloned {
            self.pass(attributes, &code!(mut #name), &code!(_), &name.to_token_stream());
            self.witness(binding, |witness| code!(#witness.is(&#name);));
            self.kept.push(name.clone());
        }
        // Held by `&mut`, it need not be `Sync` for the future to be `Send`.
        self.rebind.extend(code!(#(#attributes)* let _ = &mut #name;));
        true
    }

    /// A `mut` binding starts from the caller's value. Its `mut` moves here, to warn if unused.
    fn refresh(&mut self, binding: &Binding, may_be_mutated_before: bool) -> bool {
        let Binding { name, mutability, attributes, .. } = binding;
        let allow = may_be_mutated_before.then(|| code!(#[allow(unused_mut)]));
        self.before.extend(code!(#(#attributes)* let _ = &mut #name;));
        self.rebind.extend(code!(#(#attributes)* #allow let #mutability #name = #name;));
        true
    }

    fn copy_behind(&mut self, Binding { name, attributes, .. }: &Binding) -> bool {
        self.rebind
            .extend(code!(#(#attributes)* let #name = &mut ::core::clone::Clone::clone(&*#name);));
        true
    }

    fn make_mutable(&mut self, Binding { name, mutability, attributes, .. }: &Binding) {
        self.before.extend(match mutability {
            Some(_) => code!(#(#attributes)* let _ = &mut #name;),
            None => code!(#(#attributes)* let mut #name = #name;),
        });
    }

    /// Carries a type that cannot be spelled into the closure, whose body is checked before its call.
    fn witness(
        &mut self,
        Binding { attributes, .. }: &Binding,
        show: impl Fn(&Ident) -> TokenStream,
    ) {
        if self.cloned {
            let witness = Ident::new(&format!("__type_{}", self.witnesses), Span::mixed_site());
            self.witnesses += 1;
            let show = show(&witness);
            self.before.extend(code!(#(#attributes)* let #witness = __retry::Type::UNKNOWN; #(#attributes)* { #show }));
            self.rebind.extend(code!(#(#attributes)* { #show }));
        }
    }

    /// The statements before the loop, and those in it.
    fn into_code(
        self,
        setup: &Setup,
        output: &Output,
        blamed: &Ident,
    ) -> (TokenStream, TokenStream) {
        let Self { cloned, mut before, parameters, arguments, rebind, kept, .. } = self;
        let (ty, body, is_async) =
            (&output.attempt, &setup.function.site.block, setup.function.site.is_async);
        // Unlike an annotation, a dead `return` fixes the type of an async block and keeps coercions.
        let block = code!({ if false { return __retry::unreachable::<#ty>(); } #rebind (#body) });

        let keyword = is_async.then(|| code!(async));
        let in_place = if is_async { code!(async #block) } else { code!((|| #block)()) };
        let clone = code_at!(blamed.span()=> __retry::clone_arguments_not_in_keep(&__body));
        let mut run = if !cloned && setup.policy.timeout.is_none() && runs_to_its_end(body) {
            // With no closure or async block of its own, the attempt is as cheap as in a hand-written loop.
            code!(let __outcome = if false { __retry::unreachable::<#ty>() } else { #rebind (#body) };)
        } else if !cloned {
            let outcome = complete(setup, &in_place);
            code!(let __outcome = #outcome;)
        } else if kept.is_empty() {
            before.extend(code!(let __body = #keyword |#parameters| #block;));
            let outcome = complete(setup, &code!(#clone(#arguments)));
            code!(let __outcome = #outcome;)
        } else {
            // The timeout is inside the closure, so that kept values come back from a cut attempt.
            let (outcome, wait) = (complete(setup, &in_place), is_async.then(|| code!(.await)));
            before.extend(code!(let __body = #keyword |#parameters| { let __outcome = #outcome; (__outcome, #(#kept),*) };));
            code!(let __outcome; (__outcome, #(#kept),*) = #clone(#arguments) #wait;)
        };
        if let Some(Given { name, .. }) = &setup.options.timeout_s {
            run.extend(code_at!(name.span()=> let __outcome = __call.or_cut(__outcome, __retry::FromTimeout::timed_out);));
        }
        (before, run)
    }
}

/// Whether nothing in `body` can leave it early. A macro or an attribute could hide a `return`.
fn runs_to_its_end(body: &Group) -> bool {
    flatten(body.stream()).iter().all(|token| match token {
        TokenTree::Punct(punct) => !"?!#".contains(punct.as_char()),
        TokenTree::Ident(word) => {
            !["return", "break", "continue"].iter().any(|leaves| word == leaves)
        }
        _ => true,
    })
}

/// Runs an attempt to its end. With a timeout, the result is in an `Option`.
fn complete(setup: &Setup, attempt: &TokenStream) -> TokenStream {
    match &setup.policy.timeout {
        Some(timeout) => {
            let (krate, own_sleep) = (&setup.krate, setup.sleep(timeout));
            code!(__retry::race(#krate::__private::real!(timer, #timeout, #own_sleep), #attempt).await)
        }
        None if setup.function.site.is_async => code!(#attempt.await),
        None => attempt.clone(),
    }
}
