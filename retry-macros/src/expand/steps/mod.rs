//! Makes a body count its steps as it runs, since an error's `no_effect` speaks for one step only.
//!
//! A step is an `.await`, or a call whose result the body tries with `?`, gives as its own, or tests
//! for `Ok` or `Err`. A result that does not plainly come from one call counts as several steps.
//! Each is counted in one of two ways:
//!
//! - *Ahead*, by a statement before the one that it is in. This leaves the user's code as it is. It can
//!   count a step that is never reached, which only adds doubt.
//! - *In place*, by passing its value through a function that gives it back. This is for the later steps of
//!   a statement, so that the first can fail and stay certain.

mod calls;
mod results;
mod spelling;

use crate::syntax::expressions::{callee, peel};
use crate::syntax::fragments;
use crate::syntax::macro_arguments::expressions_in;
use crate::syntax::tokens::{call_over, regroup};
use core::mem;
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use results::{Results, Role};
use std::collections::HashMap;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, Item, Local, Macro, Stmt};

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
    let mut results = Results::default();
    loop {
        let (known, mut statements) = (results.clone(), statements.clone());
        let mut counter = Counter { results, reports_progress, ..Counter::default() };
        counter.statements(&mut statements, Role::Given);
        if counter.results == known {
            let rewritten = || regroup(body, quote!(#(#attributes)* #(#statements)*));
            return (counter.most >= SEVERAL).then(rewritten);
        }
        results = counter.results;
    }
}

#[derive(Default)]
#[allow(clippy::struct_excessive_bools, reason = "they are independent")]
struct Counter {
    /// The most steps that can have run so far.
    most: u8,
    /// The steps to count ahead of the current statement.
    ahead: u8,
    /// Whether a step that is found now is the first that the current statement runs.
    is_first: bool,
    results: Results,
    reports_progress: bool,
    /// Whether the next `async` block is awaited in place.
    inlines_block: bool,
    in_transaction: bool,
    in_hand_over: bool,
    /// The steps in each closure, and whether it tests a parameter, by its text. Several rules ask about one
    /// closure, so without these the time would multiply with each closure inside another.
    weights: HashMap<(String, Role, bool, bool), u8>,
    tests_parameter: HashMap<String, bool>,
}

impl Counter {
    fn count_ahead(&mut self, steps: u8) {
        self.most = self.most.saturating_add(steps);
        self.ahead = self.ahead.saturating_add(steps);
        self.is_first &= steps == 0;
    }

    /// Counts a call, or the future of an `.await`.
    fn count_one(&mut self, expr: &mut Expr, role: Role) {
        // Progress during a step must not free that step, so there it is counted after its call. But a call that
        // ends the body may never return, and the compiler would warn of a wrapper.
        let is_ahead = self.is_first && (!self.reports_progress || role == Role::Given);
        if is_ahead || (spelling::has_io_amount(expr) && !self.reports_progress) {
            return self.count_ahead(1);
        }
        (self.most, self.is_first) = (self.most.saturating_add(1), false);
        *expr = wrap("step", &code!(__counter.next()), expr);
    }

    /// Counts what may hold the results of any number of calls. They were made as its variable was filled.
    fn count_many(&mut self, expr: &Expr) {
        self.count_ahead(SEVERAL);
        self.results.note(spelling::root(expr), Role::Many);
    }

    /// Runs `visit` on a statement, and gives the one that counts what it found to count ahead.
    fn counting_ahead(&mut self, visit: impl FnOnce(&mut Self)) -> Option<TokenStream> {
        let outer = mem::take(&mut self.ahead);
        self.is_first = true;
        visit(self);
        self.is_first = false;
        let steps = mem::replace(&mut self.ahead, outer);
        (steps > 0).then(|| code!(__counter.add(#steps);))
    }

    /// The most steps in code that is not to be changed.
    fn weigh(&mut self, mut exprs: Vec<Expr>, role: Role) -> u8 {
        let outer = (mem::take(&mut self.most), self.ahead, self.is_first);
        for expr in &mut exprs {
            self.expr(expr, role);
        }
        let steps = self.most;
        (self.most, self.ahead, self.is_first) = outer;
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
                // Nobody unwraps a value only to throw it away, unless the call was made for its effect.
                Stmt::Expr(call, _) if spelling::is_unwrap(call) => this.expr(call, Role::Tested),
                other => this.visit_stmt_mut(other),
            });
            if let Some(ahead) = ahead {
                let cfgs = split_attributes(&statement)
                    .0
                    .into_iter()
                    .filter(|it| it.path().is_ident("cfg"));
                statements.push(Stmt::Expr(Expr::Verbatim(quote!(#(#cfgs)* #ahead)), None));
            }
            statements.push(statement);
        }
    }

    fn expr(&mut self, expr: &mut Expr, role: Role) {
        match expr {
            _ if role == Role::Many => {
                self.count_many(expr);
                self.expr(expr, Role::Value);
            }
            Expr::Path(_) => self.results.note(expr, role),
            Expr::Field(_) if spelling::variable(expr).is_some() => self.results.note(expr, role),
            Expr::Field(it) => self.expr(&mut it.base, role),
            Expr::Reference(it) => self.expr(&mut it.expr, role),
            Expr::Unary(it) if matches!(it.op, syn::UnOp::Deref(_)) => {
                self.expr(&mut it.expr, role);
            }
            Expr::Index(it) if role.is_result() => {
                self.expr(&mut it.expr, Role::Many);
                self.expr(&mut it.index, Role::Value);
            }
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                elems
                    .iter_mut()
                    .for_each(|it| self.expr(it, Role::tested_if(role == Role::Tested)));
            }
            Expr::Struct(it) if role == Role::Tested => {
                let fields = it.fields.iter_mut().map(|field| &mut field.expr);
                fields.chain(it.rest.as_deref_mut()).for_each(|it| self.expr(it, role));
            }
            // The length is a constant.
            Expr::Repeat(it) => self.expr(&mut it.expr, Role::Value),
            Expr::Binary(it) => {
                let role = Role::tested_if(
                    spelling::is_result(&it.left) || spelling::is_result(&it.right),
                );
                self.expr(&mut it.left, role);
                self.is_first = false;
                self.expr(&mut it.right, role);
            }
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
                let roles = it.arms.iter().map(|arm| self.results.role_in(&arm.pat));
                self.expr(&mut it.expr, roles.max().unwrap_or(Role::Value));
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
            Expr::Let(it) => self.expr(&mut it.expr, self.results.role_in(&it.pat)),
            Expr::Assign(it) => {
                self.expr(&mut it.right, self.results.role_of(&it.left));
                self.expr(&mut it.left, Role::Value);
            }
            Expr::Try(it) => {
                self.count_mapped(&it.expr, role);
                self.expr(&mut it.expr, Role::Tested);
            }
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
                self.deferred(Expr::Block(block), Role::Given);
            }
            Expr::Closure(it) => self.deferred((*it.body).clone(), Role::Given),
            Expr::Macro(it) => self.macro_call(&it.mac, 1, role),
            Expr::Call(_) | Expr::MethodCall(_) => self.call(expr, role),
            Expr::Const(_) => {}
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    /// The most steps in the body of a closure or of a future.
    fn weigh_deferred(&mut self, code: Expr, role: Role) -> u8 {
        let key =
            (code.to_token_stream().to_string(), role, self.in_transaction, self.in_hand_over);
        if let Some(&steps) = self.weights.get(&key) {
            return steps;
        }
        let outer = mem::replace(&mut self.results.is_deferred, true);
        let steps = self.weigh(vec![code], role);
        self.results.is_deferred = outer;
        self.weights.insert(key, steps);
        steps
    }

    /// Code that runs later. Whatever runs it is a step, which stands for one of its own.
    fn deferred(&mut self, code: Expr, role: Role) {
        if self.weigh_deferred(code, role) >= SEVERAL && !self.in_transaction {
            self.count_ahead(SEVERAL);
        }
    }

    fn repeated(&mut self, expr: &mut Expr) {
        match expr {
            Expr::ForLoop(it) if self.results.role_in(&it.pat).is_result() => {
                self.count_many(&it.expr);
            }
            Expr::While(_) => self.is_first = false,
            _ => {}
        }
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
        let (is_counted, is_chain) =
            (spelling::is_handed_over(base) || spelling::is_timer(base), self.chains_steps(base));
        self.inlines_block = is_inline;
        self.expr(base, Role::Awaited);
        if is_chain {
            self.count_ahead(SEVERAL);
        } else if !(is_counted || is_inline && self.most > most) {
            self.count_one(base, Role::Awaited);
        }
        if self.reports_progress {
            *expr = wrap("resumed", &code!(__counter), expr);
        }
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
        if self.holds_results(&init.expr) {
            self.results.collections.extend(results::name_in(&local.pat));
        }
        let role = match self.results.role_in(&local.pat) {
            // This is how a result is ignored.
            _ if matches!(local.pat, syn::Pat::Wild(_)) && callee(peel(&init.expr)).is_some() => {
                Role::Tested
            }
            // A stream that a step has opened gives its results later.
            Role::Many
                if matches!(peel(&init.expr), Expr::Try(_) | Expr::Await(_))
                    && results::name_in(&local.pat).is_some() =>
            {
                Role::Value
            }
            role => role,
        };
        self.expr(&mut init.expr, role);
        init.diverge.iter_mut().for_each(|(_, otherwise)| self.expr(otherwise, Role::Value));
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        self.macro_call(call, 1, Role::Value);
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

    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}

    fn visit_attribute_mut(&mut self, _: &mut Attribute) {}
}

/// The attributes that `code` begins with, and the rest of it.
fn split_attributes(code: &impl ToTokens) -> (Vec<Attribute>, TokenStream) {
    let parse = |input: ParseStream| Ok((Attribute::parse_outer(input)?, input.parse()?));
    parse.parse2(code.to_token_stream()).unwrap_or_else(|_| (Vec::new(), code.to_token_stream()))
}

/// `(__retry::function)(counter, expr)`, over the span of `expr`. The call has the user's hygiene, since
/// the compiler joins two spans only if theirs agrees. The name has not, or an editor would offer it.
fn wrap(function: &str, counter: &TokenStream, expr: &Expr) -> Expr {
    let ((attributes, whole), (_, value)) = (split_attributes(expr), split_attributes(peel(expr)));
    let (first, arguments) = call_over(&whole, quote!(#counter, #value));
    let function = Ident::new(function, Span::mixed_site());
    let function = code!(__retry::#function);
    Expr::Verbatim(quote_spanned!(first=> #(#attributes)* (#function) #arguments))
}
