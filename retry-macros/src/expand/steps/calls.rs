//! The steps in a call of a function, a method or a macro.

use super::results::Role;
use super::spelling::{self, is_among};
use super::{Counter, SEVERAL};
use crate::syntax::expressions::{callee, peel};
use crate::syntax::macro_arguments::expressions_in;
use crate::syntax::macros::is_familiar;
use crate::syntax::tokens::has_word;
use core::mem;
use quote::ToTokens;
use syn::{Expr, ExprMethodCall, Macro};

impl Counter {
    pub(super) fn call(&mut self, expr: &mut Expr, role: Role) {
        // The spelling is read first, since the parts are about to be rewritten.
        let is_step = role.is_result() && spelling::may_work(expr) && !self.is_adapter(expr);
        let is_chain = if role.is_result() { self.chains_steps(expr) } else { self.is_chain(expr) };
        let outer = (self.in_transaction, self.in_hand_over);
        if spelling::hands_over(expr) && !mem::replace(&mut self.in_hand_over, true) {
            self.count_ahead(1);
        }
        if is_chain || matches!(expr, Expr::Call(_)) && callee(expr).is_some_and(spelling::is_join)
        {
            self.count_ahead(SEVERAL);
        }
        self.in_transaction |= spelling::is_transaction(expr);
        let inner = Role::tested_if(role == Role::Tested && spelling::is_wrapped(expr));
        match expr {
            Expr::MethodCall(call) => self.method(call, role, is_step),
            Expr::Call(call) => {
                self.expr(&mut call.func, Role::Value);
                call.args.iter_mut().for_each(|argument| self.expr(argument, inner));
            }
            _ => {}
        }
        (self.in_transaction, self.in_hand_over) = outer;
        if is_step && !is_chain {
            self.count_one(expr, role);
        }
    }

    fn method(&mut self, call: &mut ExprMethodCall, role: Role, is_step: bool) {
        let name = &call.method;
        if spelling::stores(call) {
            self.results.collections.extend(spelling::variable(&call.receiver));
        }
        if is_among(name, "flatten transpose unwrap expect") {
            self.count_mapped(&call.receiver, role);
        }
        let of_receiver = match () {
            () if role.is_result()
                && is_among(name, spelling::ERROR_MAKERS)
                && !spelling::checks_a_field(call) =>
            {
                role
            }
            () if spelling::tests_receiver(call, role == Role::Awaited) => Role::Tested,
            () if call.args.iter().any(|argument| self.tests_items(argument, name)) => Role::Many,
            () if spelling::checks_a_field(call) => Role::Value,
            () if role.is_result()
                && (is_among(name, spelling::ADAPTERS) || is_among(name, spelling::BRANCHES)) =>
            {
                role
            }
            () if (is_step || role == Role::Awaited) && self.holds_results(&call.receiver) => {
                Role::Many
            }
            () if role == Role::Awaited => role,
            () => Role::Value,
        };
        match &mut *call.receiver {
            // As in `query!(..).fetch_one(..)`, it only builds a value.
            Expr::Macro(it) if !of_receiver.is_result() => {
                self.macro_call(&it.mac, 0, of_receiver);
            }
            receiver => self.expr(receiver, of_receiver),
        }
        for argument in &mut call.args {
            match argument {
                Expr::Closure(it) if is_among(name, spelling::ERROR_MAKERS) => {
                    self.deferred((*it.body).clone(), Role::Value);
                }
                // No step stands for this closure, and nothing says how often it runs.
                Expr::Closure(it)
                    if role == Role::Value
                        && !self.in_hand_over
                        && it.asyncness.is_none()
                        && self.weigh_deferred((*it.body).clone(), role) > 0 =>
                {
                    self.count_ahead(SEVERAL);
                }
                _ => self.expr(argument, Role::Value),
            }
        }
    }

    /// Whether `argument` is a function that tests what its `method` gives it, as in `any(Result::is_err)`.
    fn tests_items(&mut self, argument: &Expr, method: &syn::Ident) -> bool {
        match argument {
            _ if is_among(method, spelling::ERROR_MAKERS) => false,
            Expr::Path(it) => it.path.segments.iter().any(|it| it.ident == "Result"),
            Expr::Closure(it) => {
                let text = it.to_token_stream().to_string();
                if !self.tests_parameter.contains_key(&text) {
                    let tests_parameter = mem::take(&mut self.tests_parameter);
                    let mut inside = Self { tests_parameter, ..Self::default() };
                    inside.weigh_deferred((*it.body).clone(), Role::Value);
                    let tests = it.inputs.iter().any(|it| inside.results.role_in(it).is_result());
                    self.tests_parameter = inside.tests_parameter;
                    self.tests_parameter.insert(text.clone(), tests);
                }
                self.tests_parameter[&text]
            }
            _ => false,
        }
    }

    /// Whether the last argument of `call` is a function that may give the result of a step.
    fn takes_work(&mut self, call: &ExprMethodCall) -> bool {
        call.args.last().is_some_and(|function| match peel(function) {
            Expr::Closure(it) => {
                !matches!(*it.body, Expr::Path(_) | Expr::Field(_))
                    && (matches!(*it.body, Expr::Async(_))
                        || self.weigh_deferred((*it.body).clone(), Role::Given) > 0)
            }
            Expr::Path(it) if it.path.is_ident("drop") => false,
            Expr::Path(it) => {
                it.path.segments.last().is_some_and(|it| spelling::may_name_work(&it.ident))
            }
            _ => true,
        })
    }

    /// Counts the `f` of a `map(f)` whose value is itself a result.
    pub(super) fn count_mapped(&mut self, expr: &Expr, role: Role) {
        let mut methods =
            spelling::methods(expr).take_while(|it| is_among(&it.method, spelling::ADAPTERS));
        if role.is_result() && methods.any(|it| it.method == "map" && self.takes_work(it)) {
            self.count_ahead(1);
        }
    }

    /// Whether `expr` only reshapes a result that is there already.
    fn is_adapter(&mut self, expr: &Expr) -> bool {
        let Expr::MethodCall(call) = expr else { return false };
        is_among(&call.method, spelling::ADAPTERS)
            || (is_among(&call.method, spelling::BRANCHES) && !self.takes_work(call))
    }

    /// Whether `expr` joins several steps, whatever becomes of its value.
    fn is_chain(&mut self, expr: &Expr) -> bool {
        let Expr::MethodCall(call) = expr else { return false };
        is_among(&call.method, spelling::CHAINS)
            || (is_among(&call.method, spelling::BRANCHES) && self.takes_work(call))
    }

    /// Whether `expr`, which is a result or a future, is made of several.
    pub(super) fn chains_steps(&mut self, expr: &Expr) -> bool {
        self.is_chain(peel(expr))
            || spelling::methods(expr).any(|it| is_among(&it.method, spelling::GATHERERS))
    }

    /// Whether `expr` is, or is taken from, a collection or an iterator of what calls gave.
    pub(super) fn holds_results(&mut self, expr: &Expr) -> bool {
        let is_filled = match spelling::root(expr) {
            Expr::Array(_) => true,
            Expr::Macro(it) => it.mac.path.is_ident("vec"),
            root => spelling::variable(root)
                .is_some_and(|name| self.results.collections.contains(&name)),
        };
        is_filled
            || spelling::methods(expr).any(|it| {
                is_among(&it.method, "filter_map flat_map map scan") && self.takes_work(it)
            })
    }

    /// A macro that is not familiar counts as `at_least` so many steps, since it may hide some.
    pub(super) fn macro_call(&mut self, call: &Macro, at_least: u8, role: Role) {
        let Some(name) = call.path.segments.last().map(|last| &last.ident) else { return };
        let names_a_result = ["Ok", "Err"].iter().any(|word| has_word(call.tokens.clone(), word));
        let role = match () {
            () if name == "dbg" || (name == "vec" && role == Role::Tested) => role,
            () => Role::tested_if(
                names_a_result && is_among(name, "assert_eq assert_matches assert_ne matches"),
            ),
        };
        let written = self.weigh(expressions_in(call.tokens.clone()), role);
        let hidden = if is_familiar(&name.to_string()) { 0 } else { at_least };
        self.count_ahead(if spelling::is_join(name) { SEVERAL } else { written.max(hidden) });
    }
}
