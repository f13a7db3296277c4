//! The expressions that name a binding of the function, or something reached from one.

use crate::function::{Binding, Kind};
use crate::syntax::tokens::{SELF, flatten, has_word, is_ident, is_punct};
use proc_macro2::{Delimiter, Group, Ident, TokenTree};
use std::rc::Rc;

#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub root: &'a Ident,
    pub access: Access,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Each attempt has its own copy.
    Fresh,
    /// Only interior mutability can change it.
    Shared,
    Mutable,
}

impl<'a> Place<'a> {
    fn of(binding: &'a Binding) -> Self {
        let access = match binding.kind {
            Kind::Lent(..) => Access::Mutable,
            Kind::RefMut => Access::Fresh,
            _ if binding.mutability.is_some() => Access::Fresh,
            _ => Access::Shared,
        };
        Self { root: &binding.name, access }
    }

    /// The same place behind a `&`.
    fn shared(self) -> Self {
        if self.access == Access::Mutable { Self { access: Access::Shared, ..self } } else { self }
    }
}

/// The names that stand for places: the function's bindings, and locals that borrow from them.
#[derive(Clone)]
pub struct Scope<'a>(Rc<Vec<(String, Place<'a>)>>);

impl<'a> Scope<'a> {
    pub fn new(bindings: impl Iterator<Item = &'a Binding>) -> Self {
        let mut names = Vec::new();
        for binding in bindings {
            names.push((binding.name.to_string(), Place::of(binding)));
            names.extend((binding.name == "self").then(|| (SELF.to_owned(), Place::of(binding))));
        }
        Self(Rc::new(names))
    }

    /// The names in `pattern` hide older ones, and stand for `place`.
    pub fn with(&self, pattern: &[TokenTree], place: Option<Place<'a>>) -> Self {
        let mut scope = self.clone();
        for token in flatten(pattern.iter().cloned().collect()) {
            let TokenTree::Ident(name) = token else { continue };
            let name = name.to_string();
            if !["self", SELF, "mut", "ref"].contains(&name.as_str())
                && !name.starts_with(char::is_uppercase)
            {
                let names = Rc::make_mut(&mut scope.0);
                names.retain(|(known, _)| *known != name);
                names.extend(place.map(|place| (name, place)));
            }
        }
        scope
    }

    /// The place that `pattern` borrows from when it takes `value`. A bare field is copied.
    pub fn borrowed(&self, pattern: &[TokenTree], value: &[TokenTree]) -> Option<Place<'a>> {
        let place = self.whole_place(value)?;
        let is_borrowed = match value {
            [_] => place.access == Access::Mutable,
            [.., TokenTree::Ident(field)] if field != "await" => is_punct(value.first(), '&'),
            _ => true,
        };
        (is_borrowed || has_word(pattern.iter().cloned().collect(), "ref")).then_some(place)
    }

    /// The place that starts `tokens`, such as `self.queue.lock().unwrap()`, and what follows it.
    pub fn place<'t>(&self, tokens: &'t [TokenTree]) -> Option<(Place<'a>, &'t [TokenTree])> {
        let (TokenTree::Ident(first), mut rest) = tokens.split_first()? else { return None };
        let first = first.to_string();
        let mut place = self.0.iter().find(|(name, _)| *name == first)?.1;
        loop {
            rest = match (method_call(rest), rest) {
                (Some((method, _, after)), _) => {
                    match method.to_string().as_str() {
                        "lock" | "try_lock" | "blocking_lock" | "write" | "borrow_mut" => {
                            place.access = Access::Mutable;
                        }
                        "unwrap" | "expect" | "unwrap_or_else" | "map_err" | "as_mut"
                        | "as_deref_mut" | "get_mut" | "first_mut" | "last_mut" | "front_mut"
                        | "back_mut" | "entry" | "or_default" => {}
                        _ => return Some((place, rest)),
                    }
                    after
                }
                (_, [dot, TokenTree::Ident(_) | TokenTree::Literal(_), after @ ..])
                    if is_punct(Some(dot), '.') =>
                {
                    after
                }
                (_, [TokenTree::Group(index), after @ ..])
                    if index.delimiter() == Delimiter::Bracket =>
                {
                    after
                }
                (_, [mark, after @ ..]) if is_punct(Some(mark), '?') => after,
                _ => return Some((place, rest)),
            };
        }
    }

    /// The place that `tokens` name or borrow, with nothing after it.
    pub fn whole_place(&self, tokens: &[TokenTree]) -> Option<Place<'a>> {
        let is_prefix =
            |token| is_punct(token, '&') || is_punct(token, '*') || is_ident(token, "mut");
        let start = tokens.iter().position(|token| !is_prefix(Some(token)))?;
        let (place, _) = self.place(&tokens[start..]).filter(|(_, rest)| rest.is_empty())?;
        let is_shared = is_punct(tokens.first(), '&') && !is_ident(tokens.get(1), "mut");
        Some(if is_shared { place.shared() } else { place })
    }

    /// The items of the `place.iter_mut()` or the like that starts `tokens`, and what follows it.
    pub fn items<'t>(&self, tokens: &'t [TokenTree]) -> Option<(Place<'a>, &'t [TokenTree])> {
        let (place, rest) = self.place(tokens)?;
        let (method, _, mut rest) = method_call(rest)?;
        let place = match method.to_string().as_str() {
            "iter_mut" | "values_mut" => place,
            "iter" | "values" => place.shared(),
            _ => return None,
        };
        let adapters = ["enumerate", "filter", "flatten", "rev", "skip", "take", "zip"];
        while let Some((.., after)) =
            method_call(rest).filter(|(method, ..)| adapters.iter().any(|name| method == name))
        {
            rest = after;
        }
        Some((place, rest))
    }
}

/// The `.method(arguments)` that starts `tokens`, and what follows it.
pub fn method_call(tokens: &[TokenTree]) -> Option<(&Ident, &Group, &[TokenTree])> {
    let [dot, TokenTree::Ident(method), TokenTree::Group(arguments), after @ ..] = tokens else {
        return None;
    };
    let is_call = is_punct(Some(dot), '.') && arguments.delimiter() == Delimiter::Parenthesis;
    is_call.then_some((method, arguments, after))
}
