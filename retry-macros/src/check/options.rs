//! Options that contradict each other or the function.

use crate::function::Function;
use crate::options::{Given, Number, Options};
use crate::suggest::nearest;
use crate::tokens::{flatten, is_ident, mentions, name_of, starts_path};
use proc_macro2::Ident;
use quote::ToTokens;
use syn::{Error, Expr, Result};

pub fn check(options: &Options, function: &Function) -> Result<()> {
    conflicts(options)?;
    constants(options, function)?;
    names(options, function)?;
    hooks(options, function)?;
    options.budget.as_ref().map_or(Ok(()), |given| budget(&given.value))?;
    match &options.timeout_s {
        Some(Given { name, .. }) if !function.site.is_async => {
            let message = "`timeout_s` cannot interrupt a sync function: make it `async`, or set the timeout on the client or socket that it uses";
            Err(Error::new(name.span(), message))
        }
        _ => Ok(()),
    }
}

fn budget(value: &Expr) -> Result<()> {
    let tokens = flatten(value.to_token_stream());
    let constructs = (0..tokens.len())
        .any(|at| is_ident(tokens.get(at), "Budget") && starts_path(&tokens[at..]));
    let mistake = match value {
        Expr::Lit(_) => "`budget` takes a `Budget` that many calls share",
        Expr::MethodCall(call) if call.method == "get_or_init" => return Ok(()),
        _ if constructs => "this budget would be new on every call, so it would limit nothing",
        _ => return Ok(()),
    };
    let advice =
        "declare `static BUDGET: Budget = Budget::new(10, 0.1);` and write `budget = BUDGET`";
    Err(Error::new_spanned(value, format!("{mistake}: {advice}")))
}

fn conflicts(options: &Options) -> Result<()> {
    let conflict = |option: &Option<Given>, replaced: Option<&Ident>, advice: &str| {
        let (Some(Given { name, .. }), Some(replaced)) = (option, replaced) else { return Ok(()) };
        let message = format!("`{replaced}` conflicts with `{name}`, which replaces it: {advice}");
        Err(Error::new(replaced.span(), message))
    };
    conflict(
        &options.policy,
        options.policy_numbers().next().map(|given| &given.name),
        "set it in the policy, for example with `POLICY.to_builder()`",
    )?;
    conflict(
        &options.backoff,
        options.schedule_numbers().next().map(|given| &given.name),
        "remove one of the two",
    )?;
    conflict(
        &options.when,
        options.retry_on.as_ref().map(|given| &given.name),
        "put the pattern in the closure, as in `when = |error| matches!(error, ..) || ..`",
    )?;
    conflict(
        &options.timeout,
        options.timeout_s.as_ref().map(|given| &given.name),
        "remove one of the two",
    )?;
    match (&options.jitter, &options.multiplier) {
        (Some(Given { value: Number::Word("decorrelated"), .. }), Some(multiplier)) => {
            Err(Error::new(
                multiplier.name.span(),
                "`multiplier` conflicts with `jitter = decorrelated`, which grows by up to 3 times: remove one of the two",
            ))
        }
        _ => Ok(()),
    }
}

fn constants(options: &Options, function: &Function) -> Result<()> {
    for Given { name: option, value: number } in options.numbers() {
        let Number::Constant(value) = number else { continue };
        if let Expr::Lit(_) = value {
            continue;
        }
        let names = mentions(value.to_token_stream());
        if function.bindings.iter().any(|binding| names.contains(&name_of(&binding.name))) {
            let advice = if option == "timeout_s" {
                "for one chosen at run time, write `timeout = duration`"
            } else {
                "for numbers chosen at run time, build a `Policy` and write `policy = self.policy`"
            };
            return Err(Error::new_spanned(
                value,
                format!("`{option}` must be a constant: {advice}"),
            ));
        }
    }
    Ok(())
}

/// The names in `keep` must exist, and those in `per_call` and `bind_attempt` must be new.
fn names(options: &Options, function: &Function) -> Result<()> {
    let known: Vec<_> = function.bindings.iter().map(|binding| name_of(&binding.name)).collect();
    let count = |name| known.iter().filter(|known| **known == name_of(name)).count();
    if let Some(name) = options.keep.iter().find(|name| count(name) == 0) {
        let guess = nearest(&name_of(name), known.iter().map(String::as_str));
        let advice =
            guess.map_or("name a parameter".to_owned(), |guess| format!("did you mean `{guess}`?"));
        return Err(Error::new(
            name.span(),
            format!("there is no parameter `{name}` to keep: {advice}"),
        ));
    }
    let per_call =
        options.per_call.iter().rev().map(|(name, _)| name).filter(|name| count(name) > 1);
    match per_call.chain(options.bind_attempt.iter().filter(|name| count(name) > 0)).next() {
        Some(name) => Err(Error::new(
            name.span(),
            format!("this would hide the other `{name}`: choose another name"),
        )),
        None => Ok(()),
    }
}

fn hooks(options: &Options, function: &Function) -> Result<()> {
    let closures = [
        (&options.when, 1..=2, "|error| ..` or `|error, context| .."),
        (&options.when_ok, 1..=2, "|value| ..` or `|value, context| .."),
        (&options.backoff, 1..=1, "|failure| .."),
        (
            &options.on_retry,
            1..=1,
            "|retry| ..`, and use `retry.attempt()`, `retry.outcome()` and `retry.delay()",
        ),
        (&options.or_else, 1..=1, "|error| .."),
        (&options.sleep, 1..=1, "|delay| .."),
        (&options.clock, 0..=0, "|| time_since_start"),
        (&options.rng, 0..=0, "|| 0.5"),
    ];
    for (given, arity, usage) in closures {
        let Some(Given { name: option, value: Expr::Closure(closure) }) = given else { continue };
        if !arity.contains(&closure.inputs.len()) {
            return Err(Error::new_spanned(
                closure,
                format!("`{option}` passes other arguments: write `{usage}`"),
            ));
        }
        let is_async = closure.asyncness.is_some() || matches!(*closure.body, Expr::Async(_));
        let is_awaited = function.site.is_async && (option == "sleep" || option == "on_retry");
        if is_async && !is_awaited {
            return Err(Error::new_spanned(
                closure,
                format!(
                    "nothing would await this `{option}`: remove `async`, and spawn a task for any async work"
                ),
            ));
        }
    }
    Ok(())
}
