//! One attempt, from the bindings that the caller passed.
//!
//! If the body can consume nothing, it stands in the loop. Otherwise it goes into a closure
//! before the loop, and each attempt calls a clone: the compiler's capture analysis then clones
//! just what is consumed. Mutable references and kept values are arguments of that closure,
//! since capturing them would make it not `Clone`.

use super::parts::Parts;
use super::{begin, questions, rename, steps};
use crate::function::{Binding, Kind, Loan, Output, Wrapper};
use crate::syntax::tokens::{SELF, has_word, regroup, takes_apart};
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::Type;
use syn::spanned::Spanned;

pub struct Attempt {
    /// Statements for the top of the call.
    pub once: TokenStream,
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
    /// Whether the body may use only a part of an owned argument.
    is_taken_apart: bool,
    before: TokenStream,
    parameters: TokenStream,
    arguments: TokenStream,
    /// Statements at the top of the attempt.
    rebind: TokenStream,
    /// Moved into the closure and back out.
    kept: Vec<Ident>,
    witnesses: usize,
    /// The body with its steps counted, if it can have more than one.
    counted: Option<TokenTree>,
}

impl Attempt {
    pub fn new(parts: &Parts, output: &Output) -> Self {
        let (function, options) = (parts.function, parts.options);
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

        let may_be_consumed = |binding: &&Binding| {
            matches!(binding.kind, Kind::Owned | Kind::RefMut) && !is_kept(binding)
        };
        let owned: Vec<_> = used.iter().copied().filter(may_be_consumed).collect();
        // A missing `Clone` is reported at the argument, if only one can be at fault.
        let blamed = if let [only] = owned[..] { &only.name } else { &function.sig.ident };
        let mut handover =
            Handover { cloned: !owned.is_empty() || has_prelude, ..Handover::default() };
        handover.is_taken_apart =
            owned.iter().any(|it| takes_apart(function.site.block.stream(), &it.name));
        let once = if handover.cloned { questions::not_clone(&owned) } else { TokenStream::new() };
        let mut receiver = None;
        for binding in used {
            let is_mutable = binding.mutability.is_some();
            let is_rebound = match &binding.kind {
                Kind::Lent(loan, pointee) if !(is_mutable && is_kept(binding)) => {
                    handover.lend(binding, *loan, pointee.as_deref())
                }
                _ if is_kept(binding) => handover.keep(binding),
                Kind::RefMut => handover.take_from_behind(binding),
                _ if is_mutable => {
                    let in_an_option = has_word(parts.once.clone(), &binding.name.to_string());
                    handover.refresh(binding, has_prelude || in_an_option)
                }
                _ => false,
            };
            if is_rebound && binding.name == "self" {
                let (old, mutability, new) =
                    (&binding.name, binding.mutability, Ident::new(SELF, binding.name.span()));
                let touch = mutability.map(|_| code!(let _ = &mut #old;));
                let references = rename::uses_of(old, &function.site.block);
                receiver = Some(code!(#references #touch let #mutability #new = #old;));
            }
        }
        let config = &parts.config;
        let mut start = TokenStream::new();
        if let Some(timed_out) = parts.timed_out() {
            // It is read first, since the body may replace a stored retrier.
            start.extend(
                code!(let (__timeout, __timed_out) = (__call.timeout(#config), #timed_out);),
            );
        }
        if options.hedge.is_some() {
            let limits = match &parts.retrier {
                Some(_) => code!((#config).shared),
                None => parts.limits.to_token_stream(),
            };
            start.extend(code!(let __hedging = __call.hedging(#limits, #config);));
        }
        if handover.cloned {
            // Progress and a hedge can each call for the body once more than the policy says.
            let is_open_ended = options.bind_attempt.is_some() || options.hedge.is_some();
            start.extend(code!(let __needs_spare = #is_open_ended || __call.needs_spare(#config);));
        }
        if let Some(name) = &options.bind_attempt {
            start.extend(code!(let __attempt = __call.bind(#config);));
            let attempt = match options.hedge {
                Some(_) => code!(::core::clone::Clone::clone(__attempt)),
                None => code!(__attempt),
            };
            start.extend(options.hedge.as_ref().map(|_| code!(let __attempt = &__attempt;)));
            handover.pass(&[], name, &code!(__retry::Attempt), &attempt);
        }
        let is_bound = options.bind_attempt.is_some();
        let body = &function.site.block;
        handover.counted = (!options.only_reads()).then(|| steps::count(body, is_bound)).flatten();
        if handover.counted.is_some() {
            start.extend(code!(__steps.begin_attempt(&__call, #config);));
            handover.before.extend(
                code!(let __steps: &__retry::BodySteps = &::core::default::Default::default();),
            );
            handover.rebind.extend(match &options.bind_attempt {
                Some(name) => code! {
                    let __bound = ::core::clone::Clone::clone(&#name);
                    let __counter = __steps.counter(__retry::Some(&__bound));
                },
                None => code!(let __counter = __steps.counter(__retry::None);),
            });
        }
        let (before, run) = handover.into_code(parts, output, blamed);
        Self { once, receiver, before, run: code!(#start #run) }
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
        let touch = may_be_mutated_before.then(|| code!(#(#attributes)* let _ = &mut #name;));
        self.before.extend(code!(#(#attributes)* let _ = &mut #name;));
        self.rebind.extend(code!(#(#attributes)* let #mutability #name = #name; #touch));
        true
    }

    /// The argument behind a `ref mut` has no name of its own, so it is swapped for a clone.
    fn take_from_behind(&mut self, Binding { name, attributes, .. }: &Binding) -> bool {
        self.before.extend(code! {
            #(#attributes)* let #name = {
                let __clone = ::core::clone::Clone::clone(&*#name);
                ::core::mem::replace(#name, __clone)
            };
        });
        self.rebind.extend(code!(#(#attributes)* let #name = &mut { #name };));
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
        parts: &Parts,
        output: &Output,
        blamed: &Ident,
    ) -> (TokenStream, TokenStream) {
        let Self {
            cloned,
            mut before,
            parameters,
            arguments,
            rebind,
            kept,
            counted,
            is_taken_apart,
            ..
        } = self;
        let (ty, is_async) = (&output.attempt, parts.function.site.is_async);
        let body = match &counted {
            Some(TokenTree::Group(counted)) => counted,
            _ => &parts.function.site.block,
        };
        let guarded = (is_async && cfg!(feature = "sqlx")).then(|| begin::guard(body)).flatten();
        let body = guarded.as_ref().unwrap_or(body);
        // What is run for an attempt: the body with its timeout, where a test can stop it at a step.
        let timed = |parts, body| match (timed(parts, body), &counted, is_async) {
            (body, None, _) => body,
            (body, Some(_), true) => code!(__retry::Stoppable { body: #body }),
            (body, Some(_), false) => code!(__retry::stoppable(#body)),
        };
        let (block, keyword) =
            (typed_block(ty, is_async, &rebind, body), is_async.then(|| code!(async)));
        let in_place = if is_async { code!(async #block) } else { code!(|| #block) };
        let bars = (!is_async).then(|| code!(||));
        let next = code_at!(blamed.span()=> (__retry::next_body(&mut __body, __needs_spare, __suspects).0));
        let is_hedged = parts.options.hedge.is_some();
        let attempt = if !cloned {
            timed(
                parts,
                if is_hedged { code!(__retry::hedged(__hedging, || #in_place)) } else { in_place },
            )
        } else if kept.is_empty() {
            // An error names a moved argument only if the closure's head has the user's hygiene. But that gives it
            // the user's edition too, and before 2021 it would capture an argument of which it needs only a part.
            let head = body.span().located_at(Span::call_site());
            let closure = match (is_taken_apart, is_async) {
                (false, true) => quote_spanned!(head=> async |#parameters| #block),
                (false, false) => quote_spanned!(head=> |#parameters| #block),
                // Coverage does not see into an async closure of ours, but does into a block.
                (true, true) => code!(async |#parameters| #in_place.await),
                (true, false) => code!(|#parameters| #block),
            };
            before.extend(code!(let mut __body = __retry::Spares(__retry::Some(#closure));));
            let hedged = code!(__retry::hedged(__hedging, || {
                let __run = #next;
                async move { __run(#arguments).await }
            }));
            timed(parts, if is_hedged { hedged } else { code!(#bars #next(#arguments)) })
        } else {
            // The timeout is inside the closure, so that kept values come back from a cut attempt.
            let outcome = if is_async {
                let future = timed(parts, in_place);
                code!(#future.await)
            } else {
                let closure = timed(parts, in_place);
                code!(__retry::call(#closure))
            };
            let timeout = parts.timed_out().map(|_| code!(__timeout,));
            before.extend(code! {
                let mut __body = __retry::Spares(__retry::Some(#keyword |#timeout #parameters| {
                    let __outcome = #outcome;
                    (__outcome, #(#kept),*)
                }));
            });
            code!(#bars #next(#timeout #arguments))
        };
        let ran = match &parts.cancel {
            _ if !is_async => code!(__call.run(#attempt)),
            Some(cancel) => code!(__call.run_until(&mut #cancel, #attempt).await),
            None => code!(__call.run_async(#attempt).await),
        };
        let mut run = if kept.is_empty() {
            code!(let __outcome = #ran;)
        } else {
            code!(let __outcome; (__outcome, #(#kept),*) = #ran;)
        };
        if counted.is_some() {
            run.extend(code! {
                let __retry::Some(__outcome) = __outcome else {
                    __call.stopped_at_a_step();
                    continue;
                };
            });
            if parts.options.effect.is_none() {
                run.extend(code!(__steps.end_attempt(&mut __call);));
            }
        }
        if let Some(span) = parts.timed_out().as_ref().map(Spanned::span) {
            run.extend(code_at!(span=> let __outcome = __call.or_cut(__outcome, __timed_out);));
        }
        (before, run)
    }
}

/// What follows `async` or a closure's parameters. It is spanned so that a type error in the body
/// points to the function's return type, as it does without the attribute.
///
/// The braces are the user's, since coverage skips a block that a macro wrote. No word of ours has
/// the body's span, since an editor would describe that word wherever one points in the body.
fn typed_block(
    ty: &TokenStream,
    is_async: bool,
    rebind: &TokenStream,
    body: &Group,
) -> TokenStream {
    let value = code_at!(body.span()=> (#body));
    if !is_async {
        let block = regroup(body, code!(#rebind #value));
        return code!(-> #ty #block);
    }
    // An async block takes no return type, and that of an async closure does not reach its body.
    let end = ty.clone().into_iter().last().map_or(ty.span(), |last| last.span());
    let (function, call) =
        (quote_spanned!(ty.span()=> __retry::unreachable::<#ty>), quote_spanned!(end=> ()));
    regroup(body, code!(if false { return #function #call; } #rebind #value)).into()
}

/// Gives a future its timeout, if there is one. Its output is then in an `Option`.
fn timed(parts: &Parts, body: TokenStream) -> TokenStream {
    let timer = parts.timer();
    if parts.timed_out().is_some() { code!(__retry::timed(__timeout, #timer, #body)) } else { body }
}
