//! Where the expression of an option is evaluated.

use crate::function::Function;
use crate::options::{Given, Options};
use crate::syntax::expressions::place_root;
use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::Expr;
use syn::spanned::Spanned;

/// Collects the statements that run once per call.
pub struct Values<'a> {
    pub options: &'a Options,
    pub function: &'a Function,
    pub once: TokenStream,
}

impl Values<'_> {
    /// Evaluates `value` once, and gives its name.
    pub fn once(&mut self, option: &str, value: &TokenStream) -> TokenStream {
        let name = Ident::new(&format!("__{option}"), crate::syntax::tokens::at(value.span()));
        self.once.extend(code!(let mut #name = #value;));
        name.into_token_stream()
    }

    /// A reference to the option's value.
    ///
    /// A place such as `self.budget` is borrowed only where it is used, which leaves `&mut self`
    /// free for the attempts.
    pub fn borrowed(&mut self, option: &str, value: &Expr) -> TokenStream {
        let span = value.span();
        match value {
            Expr::Reference(reference) if place_root(value).is_some() => {
                self.borrowed(option, &reference.expr)
            }
            _ if place_root(value).is_some() => code_at!(span=> &#value),
            _ => {
                let name = self.once(option, &value.to_token_stream());
                code_at!(span=> &#name)
            }
        }
    }

    /// A parameter that the body does not use can be moved, and so may be `FnMut` or `FnOnce`.
    fn is_spare_parameter(&self, value: &Expr) -> bool {
        let Expr::Path(path) = value else { return false };
        self.function
            .bindings
            .iter()
            .any(|binding| path.path.is_ident(&binding.name) && !self.function.uses(binding))
    }

    /// An option that is called. A closure literal stands where it is used, for the same reason.
    pub fn callable(&mut self, given: Option<&Given>) -> Option<TokenStream> {
        let Given { name, value } = given?;
        let option = &crate::syntax::tokens::name_of(name);
        Some(match value {
            Expr::Closure(_) => value.to_token_stream(),
            _ if place_root(value).is_some() && !self.is_spare_parameter(value) => {
                self.borrowed(option, value)
            }
            _ => {
                let name = self.once(option, &value.to_token_stream());
                if option == "or_else" { name } else { code_at!(value.span()=> &mut #name) }
            }
        })
    }
}
