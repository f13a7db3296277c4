//! Makes a body count its steps as it runs, since an error's `no_effect` speaks for one step only.
//!
//! A step is an `.await`, or a call whose result the body tries with `?`, gives as its own, or tests
//! for `Ok` or `Err`. Each is counted in one of two ways:
//!
//! - *In place*, by passing its value through a function that gives it back.
//! - *Ahead*, by a statement before the one that it is in. This is for what must not be rewritten: a
//!   macro's arguments, and a closure or a future that may have to be `'static`. It can count a step
//!   that is never reached, which only adds doubt.

mod spelling;

use crate::syntax::expressions::{callee, peel};
use crate::syntax::fragments;
use crate::syntax::macro_arguments::expressions_in;
use crate::syntax::macros::is_familiar;
use crate::syntax::tokens::{call_over, name_of, regroup};
use core::mem;
use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use spelling::Source;
use std::collections::HashSet;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, Item, Local, Macro, Pat, Stmt};

/// Counting stops here: all that matters is whether there was more than one step.
const SEVERAL: u8 = 2;

/// The body with its steps counted in `__counter`, or `None` if it has one step at most.
pub fn count(body: &Group, reports_progress: bool) -> Option<TokenTree> {
    let parse =
        |input: ParseStream| Ok((Attribute::parse_inner(input)?, Block::parse_within(input)?));
    let Ok((attributes, statements)) = parse.parse2(fragments::for_reprinting(body.stream()))
    else {
        // Half-typed code, or syntax that is newer than the parser.
        return Some(regroup(body, code!(__counter.add(#SEVERAL); #body)));
    };
    // A variable is known to hold a result only from a later use, so this runs until it learns no more.
    let mut results = HashSet::new();
    loop {
        let (known, mut statements) = (results.len(), statements.clone());
        let mut counter = Counter { results, reports_progress, ..Counter::default() };
        counter.statements(&mut statements, Role::Given);
        if counter.results.len() == known {
            let rewritten = || regroup(body, quote!(#(#attributes)* #(#statements)*));
            return (counter.most >= SEVERAL).then(rewritten);
        }
        results = counter.results;
    }
}

/// What becomes of an expression's value.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Nothing says that it is a result.
    Value,
    /// It is tried or tested.
    Tested,
    /// It is the result of the body, or of a block or closure in it.
    Given,
}

#[derive(Default)]
#[allow(clippy::struct_excessive_bools, reason = "they are independent")]
struct Counter {
    /// The most steps that can have run so far.
    most: u8,
    /// The steps to count ahead of the current statement.
    ahead: u8,
    /// The variables that hold a result.
    results: HashSet<String>,
    /// Whether a call's result has been put aside in a variable. A timer after it only delays that result.
    holds_result: bool,
    reports_progress: bool,
    /// Whether the next `async` block is awaited in place.
    inlines_block: bool,
    in_transaction: bool,
    in_hand_over: bool,
}

impl Counter {
    fn count_ahead(&mut self, steps: u8) {
        self.most = self.most.saturating_add(steps);
        self.ahead = self.ahead.saturating_add(steps);
    }

    /// Wraps `expr` in a call with the same first and last position, so that errors point as before.
    fn count_in_place(&mut self, expr: &mut Expr) {
        self.most = self.most.saturating_add(1);
        *expr = wrap("step", &code!(__counter.next()), expr);
    }

    /// Runs `visit`, and gives the statement that counts what it found to count ahead.
    fn counting_ahead(&mut self, visit: impl FnOnce(&mut Self)) -> Option<TokenStream> {
        let outer = mem::take(&mut self.ahead);
        visit(self);
        let steps = mem::replace(&mut self.ahead, outer);
        (steps > 0).then(|| code!(__counter.add(#steps);))
    }

    /// The most steps in code that is not to be changed.
    fn weigh(&mut self, mut exprs: Vec<Expr>, role: Role) -> u8 {
        let outer = (mem::take(&mut self.most), self.ahead);
        for expr in &mut exprs {
            self.expr(expr, role);
        }
        let steps = self.most;
        (self.most, self.ahead) = outer;
        steps
    }

    fn statements(&mut self, statements: &mut Vec<Stmt>, role: Role) {
        let count = statements.len();
        for (mut statement, number) in mem::take(statements).into_iter().zip(1..) {
            let ahead = self.counting_ahead(|this| match &mut statement {
                // Under a `cfg`, a block that is not the last may still be the one that ends the body.
                Stmt::Expr(Expr::Block(it), None) if !it.attrs.is_empty() => {
                    this.statements(&mut it.block.stmts, role);
                }
                Stmt::Expr(last, None) if number == count => this.expr(last, role),
                other => this.visit_stmt_mut(other),
            });
            statements.extend(ahead.map(|ahead| Stmt::Expr(Expr::Verbatim(ahead), None)));
            statements.push(statement);
        }
    }

    fn expr(&mut self, expr: &mut Expr, role: Role) {
        match expr {
            Expr::Block(it) => self.statements(&mut it.block.stmts, role),
            Expr::Unsafe(it) => self.statements(&mut it.block.stmts, role),
            Expr::Group(it) => self.expr(&mut it.expr, role),
            Expr::Paren(it) => self.expr(&mut it.expr, role),
            Expr::If(it) => {
                self.expr(&mut it.cond, Role::Value);
                self.statements(&mut it.then_branch.stmts, role);
                it.else_branch.iter_mut().for_each(|(_, otherwise)| self.expr(otherwise, role));
            }
            Expr::Match(it) => {
                let is_result = it.arms.iter().any(|arm| spelling::matches_a_result(&arm.pat));
                self.expr(&mut it.expr, tested_if(is_result));
                for arm in &mut it.arms {
                    self.visit_pat_mut(&mut arm.pat);
                    if let Some(ahead) = self.counting_ahead(|this| this.expr(&mut arm.body, role))
                    {
                        let body = &arm.body;
                        *arm.body = Expr::Verbatim(code!({ #ahead #body }));
                        arm.comma.get_or_insert_default();
                    }
                }
            }
            Expr::Let(it) => {
                self.expr(&mut it.expr, tested_if(spelling::matches_a_result(&it.pat)));
            }
            Expr::Assign(it) => {
                let is_result = matches!(spelling::source(&it.left), Source::Variable(name) if self.is_result(&name));
                self.expr(&mut it.right, tested_if(is_result));
                self.expr(&mut it.left, Role::Value);
            }
            Expr::Try(it) => self.expr(&mut it.expr, Role::Tested),
            Expr::Return(syn::ExprReturn { expr, .. })
            | Expr::Break(syn::ExprBreak { expr, .. }) => {
                if let Some(value) = expr {
                    self.expr(value, Role::Given);
                }
            }
            Expr::ForLoop(_) | Expr::Loop(_) | Expr::While(_) => self.repeated(expr),
            Expr::Await(_) => self.awaited(expr),
            Expr::Async(it) if mem::take(&mut self.inlines_block) => {
                self.statements(&mut it.block.stmts, Role::Given);
            }
            Expr::Async(it) => {
                let block =
                    syn::ExprBlock { attrs: Vec::new(), label: None, block: it.block.clone() };
                self.deferred(Expr::Block(block));
            }
            Expr::Closure(it) => self.deferred((*it.body).clone()),
            Expr::Const(_) => {}
            _ => self.leaf(expr, role),
        }
    }

    /// Code that runs later. Whatever runs it is a step, which stands for one of its own.
    fn deferred(&mut self, code: Expr) {
        if self.weigh(vec![code], Role::Given) >= SEVERAL && !self.in_transaction {
            self.count_ahead(SEVERAL);
        }
    }

    fn repeated(&mut self, expr: &mut Expr) {
        let (most, ahead) = (self.most, self.ahead);
        visit_mut::visit_expr_mut(self, expr);
        if self.ahead > ahead && matches!(expr, Expr::While(_)) {
            // The condition runs again and again, but what is counted ahead of it is counted once.
            self.count_ahead(SEVERAL);
        }
        if self.most > most {
            self.most = self.most.saturating_add(SEVERAL);
        }
    }

    fn awaited(&mut self, expr: &mut Expr) {
        let Expr::Await(syn::ExprAwait { base, .. }) = expr else { return };
        let (most, is_inline) = (self.most, spelling::is_inline_block(base));
        let is_counted =
            spelling::is_handed_over(base) || self.holds_result && spelling::is_timer(base);
        self.inlines_block = is_inline;
        self.expr(base, Role::Value);
        if spelling::chains_steps(base) {
            self.count_ahead(SEVERAL);
        } else if !(is_counted || is_inline && self.most > most) {
            self.count_in_place(base);
        }
        if self.reports_progress {
            *expr = wrap("resumed", &code!(__counter), expr);
        }
    }

    /// Any expression that passes its role on to no part of it.
    fn leaf(&mut self, expr: &mut Expr, role: Role) {
        // The spelling is read first, since the parts are about to be rewritten.
        let (source, chains_steps) = (spelling::source(expr), spelling::chains_steps(expr));
        let (most, outer) = (self.most, (self.in_transaction, self.in_hand_over));
        if spelling::hands_over(expr) && !mem::replace(&mut self.in_hand_over, true) {
            self.count_ahead(1);
        }
        if matches!(expr, Expr::Call(_)) && callee(expr).is_some_and(spelling::is_join) {
            self.count_ahead(SEVERAL);
        }
        self.in_transaction |= spelling::is_transaction(expr);
        match expr {
            Expr::MethodCall(call) => {
                let is_test = call.method == "is_ok" || call.method == "is_err";
                match &mut *call.receiver {
                    // As in `query!(..).fetch_one(..)`, it only builds a value.
                    Expr::Macro(it) => self.macro_call(&it.mac, 0),
                    receiver => self.expr(receiver, tested_if(is_test)),
                }
                call.args.iter_mut().for_each(|argument| self.expr(argument, Role::Value));
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        (self.in_transaction, self.in_hand_over) = outer;
        match source {
            _ if role == Role::Value => {}
            _ if chains_steps => self.count_ahead(SEVERAL),
            // A call that ends the body may never return, and the compiler would warn of a wrapper.
            Source::Call if role == Role::Given && self.most == most => self.count_ahead(1),
            Source::Call => self.count_in_place(expr),
            Source::Variable(name) => drop(self.results.insert(name_of(&name))),
            Source::Other => {}
        }
    }

    /// A macro that is not familiar counts as `at_least` so many steps, since it may hide some.
    fn macro_call(&mut self, call: &Macro, at_least: u8) {
        let Some(name) = call.path.segments.last().map(|last| &last.ident) else { return };
        let written = self.weigh(expressions_in(call.tokens.clone()), Role::Value);
        let hidden = if is_familiar(&name.to_string()) { 0 } else { at_least };
        self.count_ahead(if spelling::is_join(name) { SEVERAL } else { written.max(hidden) });
    }

    fn is_result(&self, variable: &Ident) -> bool {
        self.results.contains(&name_of(variable))
    }
}

impl VisitMut for Counter {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.expr(expr, Role::Value);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.statements(&mut block.stmts, Role::Value);
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        let Some(init) = &mut local.init else { return };
        let pattern = if let Pat::Type(typed) = &local.pat { &*typed.pat } else { &local.pat };
        let is_result = matches!(pattern, Pat::Ident(it) if self.is_result(&it.ident));
        self.holds_result |= is_result && matches!(spelling::source(&init.expr), Source::Call);
        self.expr(&mut init.expr, tested_if(is_result || spelling::matches_a_result(pattern)));
        init.diverge.iter_mut().for_each(|(_, otherwise)| self.expr(otherwise, Role::Value));
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        self.macro_call(call, 1);
    }

    /// A nested item runs only where it is used. Each use of a `macro_rules!` counts as one step.
    fn visit_item_mut(&mut self, item: &mut Item) {
        let Item::Macro(item) = item else { return };
        if self.weigh(expressions_in(item.mac.tokens.clone()), Role::Value) >= SEVERAL {
            self.count_ahead(SEVERAL);
        }
    }

    /// The expressions in a type or an attribute are constants.
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_attribute_mut(&mut self, _: &mut Attribute) {}
}

fn tested_if(is_result: bool) -> Role {
    if is_result { Role::Tested } else { Role::Value }
}

/// `__retry::function(counter, expr)`, over the span of `expr`. The call has the user's hygiene, since
/// the compiler joins two spans only if theirs agrees.
fn wrap(function: &str, counter: &TokenStream, expr: &Expr) -> Expr {
    let value = peel(expr);
    let (first, arguments) = call_over(expr, quote!(#counter, #value));
    let function = Ident::new(function, first);
    Expr::Verbatim(quote_spanned!(first=> __retry::#function #arguments))
}
