//! The value of `when` or `when_ok`.

use super::value::Values;
use crate::options::Given;
use crate::syntax::expressions::peel;
use proc_macro2::TokenStream;
use syn::Expr;
use syn::spanned::Spanned;

/// The code for a condition.
pub struct Condition {
    /// An expression that gives the answer on `__subject`: a `bool` or a `Verdict`.
    pub verdict: TokenStream,
    /// A reference to the closure or function, if it may be one that gives a `bool`.
    pub function: Option<TokenStream>,
}

impl Condition {
    pub fn new(values: &mut Values, given: Option<&Given>) -> Option<Self> {
        let Given { name, value } = given?;
        let option = &crate::syntax::tokens::name_of(name);
        let span = value.span();
        let context = code!(&__call.context());
        let (verdict, function) = match value {
            Expr::Closure(closure) if closure.inputs.len() == 1 => {
                (code_at!(span=> __retry::by_closure(__subject, #closure)), None)
            }
            Expr::Closure(closure) => {
                (code_at!(span=> __retry::by_closure_with(__subject, #context, #closure)), None)
            }
            _ => {
                let chain = type_closures(value, values, option).map(|it| code_at!(span=> &#it));
                let function = chain.is_none().then(|| values.borrowed(option, value));
                let condition = chain.as_ref().or(function.as_ref());
                (code_at!(span=> __retry::by_condition(__subject, #context, #condition)), function)
            }
        };
        Some(Self { verdict, function })
    }
}

/// For a chain of `and`, `or` and `not` that holds a closure literal: the chain with each closure
/// told its parameter type, to stand where it is used. Its other parts are still evaluated once.
fn type_closures(chain: &Expr, values: &mut Values, name: &str) -> Option<TokenStream> {
    fn has_closure(expr: &Expr) -> bool {
        match peel(expr) {
            Expr::Closure(_) => true,
            Expr::MethodCall(call) => {
                ["and", "or", "not"].iter().any(|name| call.method == name)
                    && call.args.iter().chain([&*call.receiver]).any(has_closure)
            }
            _ => false,
        }
    }
    let mut part = |expr: &Expr, index: usize| {
        let name = format!("{name}_{index}");
        type_closures(expr, values, &name).unwrap_or_else(|| {
            let condition = values.borrowed(&name, peel(expr));
            code_at!(expr.span()=> __retry::borrowed_condition(__subject, #condition))
        })
    };
    match peel(chain) {
        Expr::Closure(closure) if closure.inputs.len() == 2 => {
            Some(code_at!(closure.span()=> __retry::nested_with(__subject, #closure)))
        }
        Expr::Closure(closure) => {
            Some(code_at!(closure.span()=> __retry::nested(__subject, #closure)))
        }
        Expr::MethodCall(call) if has_closure(chain) => {
            let (receiver, method) = (part(&call.receiver, 0), &call.method);
            let arguments =
                call.args.iter().zip(1..).map(|(argument, index)| part(argument, index));
            Some(code_at!(method.span()=> #receiver.#method(#(#arguments),*)))
        }
        _ => None,
    }
}
