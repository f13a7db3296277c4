//! Each option as an expression that the loop can use.

use super::condition::Condition;
use super::policy::Policy;
use super::value::Values;
use crate::function::{Binding, Function, Kind};
use crate::options::{Given, Options};
use crate::syntax::expressions::{peel, place_root};
use crate::syntax::tokens::{has_word, is_punct, name_of};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::Expr;
use syn::spanned::Spanned;

pub struct Parts<'a> {
    pub options: &'a Options,
    pub function: &'a Function,
    pub krate: TokenStream,
    /// Items for the top of the function.
    pub constants: TokenStream,
    /// The statements that run once per call.
    pub once: TokenStream,
    /// The core's `&Config`.
    pub config: TokenStream,
    /// The core's `Stored` retrier.
    pub retrier: Option<TokenStream>,
    pub when: Option<Condition>,
    pub when_ok: Option<Condition>,
    /// A closure of the `&Failure`.
    pub backoff: Option<TokenStream>,
    /// A `&Budget`.
    pub budget: Option<TokenStream>,
    /// The core's `Shared`, if the function names any limit.
    pub limits: Option<TokenStream>,
    /// A `&CancelToken` or the core's `Cancel`, after `cancel_start` has run.
    pub cancel: Option<TokenStream>,
    pub cancel_start: TokenStream,
    pub on_retry: Option<TokenStream>,
    pub or_else: Option<TokenStream>,
    pub own_sleep: Option<TokenStream>,
}

impl<'a> Parts<'a> {
    pub fn new(options: &'a Options, function: &'a Function) -> Self {
        let krate =
            options.krate.as_ref().map_or_else(|| quote!(::retry_core), ToTokens::to_token_stream);
        let per_call = options.per_call.iter().map(|given| per_call(given, function));
        let mut values = Values { options, function, once: per_call.collect() };
        let budget = shared(&mut values, options.budget.as_ref());
        let (cancel, cancel_start) = cancel(&mut values).unzip();
        let limits = limits(&mut values, budget.as_ref());
        let (mut constants, mut config) = config(&mut values, limits.as_ref(), cancel.as_ref());
        let retrier = options.retrier.as_ref().map(|Given { value, .. }| {
            let retrier = values.borrowed("retrier", value);
            code_at!(value.span()=> __retry::Stored(#retrier))
        });
        if let Some(retrier) = &retrier {
            config = code!(&#retrier.config(#config));
        }
        for (given, option) in [(&options.clock, code!(clock)), (&options.rng, code!(rng))] {
            if given.is_none() {
                constants.extend(code!(#krate::__private::real!(#option);));
            }
        }
        Self {
            when: Condition::new(&mut values, options.when.as_ref()),
            when_ok: Condition::new(&mut values, options.when_ok.as_ref()),
            on_retry: values.callable(options.on_retry.as_ref()),
            or_else: values.callable(options.or_else.as_ref()),
            own_sleep: values.callable(options.sleep.as_ref()),
            backoff: backoff(&mut values),
            cancel_start: cancel_start.unwrap_or_default(),
            once: values.once,
            options,
            function,
            krate,
            constants,
            config,
            budget,
            limits,
            retrier,
            cancel,
        }
    }

    /// Whether the call can refuse an attempt after its wait.
    pub fn can_refuse(&self) -> bool {
        self.cancel.is_some()
            || self.options.gate().is_some()
            || self.retrier.is_some()
            || self.may_say_no_retry_late()
    }

    /// Whether the body may hand its attempt to work that outlives it.
    fn may_say_no_retry_late(&self) -> bool {
        let body = self.function.site.block.stream();
        let has = |word| has_word(body.clone(), word);
        let is_handed_on =
            |name| is_handed_on(body.clone(), name) || (has("no_retry") && has("move"));
        has("carry")
            || has("carry_async")
            || self.options.bind_attempt.as_ref().is_some_and(is_handed_on)
    }

    /// The function that makes the error of a cut attempt, if there may be a timeout.
    pub fn timed_out(&self) -> Option<TokenStream> {
        let own = self
            .options
            .timeout_name()
            .map(|name| code_at!(name.span()=> __retry::FromTimeout::timed_out));
        let stored = self.retrier.as_ref().filter(|_| self.function.site.is_async);
        own.or_else(|| stored.map(|retrier| code!(#retrier.timed_out())))
    }

    /// The function that sleeps, or in an async function, gives the future that does.
    pub fn sleep(&self) -> TokenStream {
        match (&self.own_sleep, self.function.site.is_async) {
            (Some(own), true) => {
                code_at!(own.span()=> |__delay| __retry::Awaitable::awaitable(__retry::own_sleep_async(__delay, #own)))
            }
            (Some(own), false) => {
                code_at!(own.span()=> |__delay, _| __retry::own_sleep(__delay, #own))
            }
            (None, true) => self.real(&code!(sleep: sleep_async)),
            (None, false) => self.real(&code!(sleep: sleep)),
        }
    }

    /// The function that makes the timer for a timeout.
    pub fn timer(&self) -> TokenStream {
        let own_sleep = self.sleep();
        self.real(&code!(timer or #own_sleep))
    }

    /// A function of the platform, or where there is none, an error that asks for the option.
    pub fn real(&self, request: &TokenStream) -> TokenStream {
        let krate = &self.krate;
        code!(#krate::__private::real!(#request))
    }
}

/// Whether the attempt `name` is used in any way but to call one of its own methods.
fn is_handed_on(tokens: TokenStream, name: &Ident) -> bool {
    let tokens: Vec<_> = tokens.into_iter().collect();
    tokens.iter().enumerate().any(|(index, token)| match (token, &tokens[index + 1..]) {
        (TokenTree::Group(group), _) => is_handed_on(group.stream(), name),
        (TokenTree::Ident(word), [dot, TokenTree::Ident(method), ..])
            if is_punct(Some(dot), '.') =>
        {
            word == name && method == "clone"
        }
        (TokenTree::Ident(word), _) => word == name,
        _ => false,
    })
}

fn per_call(Given { name, value }: &Given, function: &Function) -> TokenStream {
    let binding = function.bindings.iter().find(|binding| binding.name == *name);
    match binding.and_then(|binding| binding.mutability) {
        // The `mut` is that of the parameter which this replaces, and must not warn there.
        Some(mutability) => code!(let _ = &mut #name; let #mutability #name = #value;),
        None => code!(let #name = #value;),
    }
}

/// The items that the `&Config` needs, and the expression for it.
///
/// The options that are constants go into one item, which costs the function no code. The others
/// are filled in at each use, so that nothing stays borrowed during an attempt.
fn config(
    values: &mut Values,
    limits: Option<&TokenStream>,
    cancel: Option<&TokenStream>,
) -> (TokenStream, TokenStream) {
    let (options, function) = (values.options, values.function);
    let (mut fixed, mut varying) = (TokenStream::new(), TokenStream::new());

    let Policy { constants, reference, timeout } = Policy::new(values, function);
    let is_generic = constants.is_empty() && options.numbers().next().is_some();
    let numbers = if is_generic || options.policy.is_some() { &mut varying } else { &mut fixed };
    numbers.extend(code!(policy: #reference,));
    numbers.extend(timeout.map(|timeout| code!(timeout: __retry::Some(#timeout),)));

    let plain = [
        (&options.name, code!(__retry::Some)),
        (
            if options.only_reads() { &None } else { &options.idempotent },
            code!(__retry::Idempotent::stated),
        ),
        (&options.inherit, code!(::core::convert::identity)),
    ];
    for (given, wrap) in plain {
        let Some(Given { name, value }) = given else { continue };
        let (fields, value) = match value {
            Expr::Lit(_) => (&mut fixed, value.to_token_stream()),
            _ => (&mut varying, values.once(&name_of(name), &value.to_token_stream())),
        };
        fields.extend(code_at!(value.span()=> #name: #wrap(#value),));
    }
    if options.only_reads() {
        fixed.extend(code!(idempotent: __retry::Idempotent::ReadOnly,));
    }
    let is_per_call =
        |binding: &&Binding| options.per_call.iter().any(|it| it.name == binding.name);
    if function.bindings.iter().filter(is_per_call).any(|binding| function.uses(binding)) {
        fixed.extend(code!(uses_per_call: true,));
    }
    if let Some(Given { value, .. }) = &options.timeout {
        let timeout =
            values.once("timeout", &code_at!(value.span()=> __retry::Timeout::timeout(#value)));
        varying.extend(code!(timeout: #timeout,));
    }
    varying.extend(limits.map(|limits| code!(shared: #limits,)));
    if function.site.is_async {
        varying.extend(cancel.map(|cancel| code!(is_cancelled: #cancel.has_ended(),)));
    } else {
        varying.extend(cancel.map(|token| code!(cancel: __retry::Some(#token),)));
    }
    if let Some(own) = values.callable(options.clock.as_ref()) {
        varying.extend(code_at!(own.span()=> clock: __retry::Clock::Own(&__retry::source(#own)),));
    }
    if let Some(own) = values.callable(options.rng.as_ref()) {
        varying.extend(code_at!(own.span()=> rng: __retry::Some(&__retry::source(#own)),));
    }

    let clock = if function.site.is_async { code!(Async) } else { code!(Sync) };
    let items = code! {
        #constants
        struct __Site;
        const __CONFIG: &__retry::Config<'static> = &__retry::Config {
            #fixed ..__retry::Config::new(&__retry::Site::of::<__Site>(), __retry::Clock::#clock)
        };
    };
    (
        items,
        if varying.is_empty() {
            code!(__CONFIG)
        } else {
            code!(&__retry::Config { #varying ..*__CONFIG })
        },
    )
}

fn backoff(values: &mut Values) -> Option<TokenStream> {
    let value = &values.options.backoff.as_ref()?.value;
    Some(if let Expr::Closure(_) = value {
        value.to_token_stream()
    } else {
        let strategy = values.borrowed("backoff", value);
        code_at!(value.span()=> __retry::backoff(#strategy))
    })
}

fn limits(values: &mut Values, budget: Option<&TokenStream>) -> Option<TokenStream> {
    let options = values.options;
    let mut fields =
        budget.map(|budget| code!(budget: __retry::Some(#budget),)).unwrap_or_default();
    let others = [&options.breaker, &options.pacer, &options.hedge];
    for given in others.into_iter().flatten() {
        let (name, limit) = (&given.name, shared(values, Some(given)));
        fields.extend(code_at!(limit.span()=> #name: __retry::Some(#limit),));
    }
    let has_all = budget.is_some() && others.iter().all(|given| given.is_some());
    let rest = (!has_all).then(|| code!(..__retry::Shared::NONE));
    (!fields.is_empty()).then(|| code!(__retry::Shared { #fields #rest }))
}

/// A reference to a limit, which the compiler refuses unless it outlives the call.
fn shared(values: &mut Values, given: Option<&Given>) -> Option<TokenStream> {
    let (option, value) = given.map(|given| (name_of(&given.name), &given.value))?;
    let span = value.span();
    if place_root(value).is_none() && !is_clone_of_a_place(value) {
        let check = match value {
            Expr::Call(call) if call.args.is_empty() => code_at!(span=> borrowed),
            _ => code_at!(span=> looked_up),
        };
        let name = values.once(&option, &code_at!(span=> __retry::#check((#value,)).0));
        return Some(code_at!(span=> &#name));
    }
    let reference = values.borrowed(&option, value);
    match (binding_at_root(values.function, value), value) {
        (None, _) if place_root(value).is_some() => {
            return Some(values.once(&option, &code_at!(span=> __retry::not_a_const(#reference))));
        }
        (None, _) | (Some(_), Expr::Path(_)) => {
            values.once.extend(code_at!(span=> __retry::pointer((#reference,));));
        }
        _ => {}
    }
    Some(reference)
}

/// `self.budget.clone()` or `Arc::clone(&self.budget)`.
fn is_clone_of_a_place(value: &Expr) -> bool {
    match value {
        Expr::MethodCall(call) => call.method == "clone" && place_root(&call.receiver).is_some(),
        Expr::Call(call) => {
            let name = place_root(&call.func).and_then(|path| path.segments.last());
            name.is_some_and(|name| name.ident == "clone")
                && call.args.iter().all(|argument| place_root(argument).is_some())
        }
        _ => false,
    }
}

fn binding_at_root<'a>(function: &'a Function, place: &Expr) -> Option<&'a Binding> {
    let root = place_root(place)?;
    function.bindings.iter().find(|binding| root.is_ident(&binding.name))
}

/// The expression for `cancel`, and the statements that must come before it.
fn cancel(values: &mut Values) -> Option<(TokenStream, TokenStream)> {
    let (value, function) = (&values.options.cancel.as_ref()?.value, values.function);
    let span = value.span();
    if !function.site.is_async {
        let token = values.borrowed("cancel", value);
        return Some((code_at!(span=> __retry::token(#token)), TokenStream::new()));
    }
    let is_lent_to_the_body = |place: &Expr| {
        binding_at_root(function, place)
            .is_some_and(|root| matches!(root.kind, Kind::Lent(..)) && function.uses(root))
    };
    let future = match peel(value) {
        // As written this could not compile, since it borrows what the body mutates. The owned
        // form compiles only for tokio-util's token, whose clones are all cancelled together.
        Expr::MethodCall(call)
            if call.method == "cancelled"
                && call.args.is_empty()
                && is_lent_to_the_body(&call.receiver) =>
        {
            let token = &call.receiver;
            code_at!(span=> {
                use __retry::{NotAPointer as _, NotAToken as _};
                ::core::clone::Clone::clone(__retry::Field(&#token).token()).cancelled_owned()
            })
        }
        _ => code_at!(span=> __retry::Awaitable::awaitable(#value)),
    };
    let future = values.once("cancel", &future);
    let start = code! {
        let __cancel = ::core::pin::pin!(#future);
        let mut __cancel = __retry::Cancel::listen(__retry::Some(__cancel));
    };
    Some((code!(__cancel), start))
}
