//! A body that takes something out of borrowed state, which the next attempt would not find.
//!
//! No type says this, so it goes by the names of methods. A wrong guess can only refuse.

use crate::function::{Binding, Function, Kind};
use crate::options::Options;
use crate::syntax::tokens::{SELF, flatten, is_block, is_ident, is_punct};
use proc_macro2::{Delimiter, Group, Ident, TokenTree};
use syn::{Error, Result};

pub fn check(options: &Options, function: &Function) -> Result<()> {
    let mut scope = Vec::new();
    for binding in function.bindings.iter().filter(|binding| !options.keep.contains(&binding.name))
    {
        let place = Place { root: &binding.name, access: Access::of(binding) };
        scope.push((binding.name.to_string(), place));
        if binding.name == "self" {
            scope.push((SELF.to_owned(), place));
        }
    }
    Scope(scope).check(&function.site.block)
}

/// A binding, or something reached from it.
#[derive(Clone, Copy)]
struct Place<'a> {
    root: &'a Ident,
    access: Access,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    /// Each attempt has its own copy.
    Fresh,
    /// Only interior mutability can change it.
    Shared,
    Mutable,
}

impl Access {
    fn of(binding: &Binding) -> Self {
        match binding.kind {
            Kind::Lent(..) => Self::Mutable,
            Kind::RefMut => Self::Fresh,
            _ if binding.mutability.is_some() => Self::Fresh,
            _ => Self::Shared,
        }
    }
}

/// The names that stand for places: the function's bindings, and locals that borrow from them.
#[derive(Clone)]
struct Scope<'a>(Vec<(String, Place<'a>)>);

impl<'a> Scope<'a> {
    fn check(mut self, group: &Group) -> Result<()> {
        let tokens: Vec<_> = group.stream().into_iter().collect();
        let mut open_let = None;
        for (index, token) in tokens.iter().enumerate() {
            let (before, rest) = tokens.split_at(index);
            let is_conditional = |start: &usize| {
                is_ident(tokens[..*start].last(), "if")
                    || is_ident(tokens[..*start].last(), "while")
            };
            match token {
                TokenTree::Group(group) => {
                    let mut inner = self.clone();
                    if let Some(start) =
                        open_let.take_if(|start| is_block(token) && is_conditional(start))
                    {
                        inner.declare(&before[start + 1..]);
                    }
                    inner.check(group)?;
                }
                TokenTree::Ident(word) if word == "let" => open_let = Some(index),
                TokenTree::Ident(word) => {
                    let is_member = is_punct(before.last(), '.');
                    let emptied = self.emptied_by_function(word, is_member, rest.get(1));
                    let emptied = emptied.or_else(|| {
                        self.emptied_by_method(rest, open_let.is_some()).filter(|_| !is_member)
                    });
                    if let Some((call, place)) = emptied {
                        return Err(refusal(call, place.root));
                    }
                }
                _ if is_punct(Some(token), ';') => {
                    if let Some(start) = open_let.take() {
                        self.declare(&before[start + 1..]);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Reads `PATTERN = VALUE`. The names hide older ones, and stand for the value if it borrows.
    fn declare(&mut self, tokens: &[TokenTree]) {
        let Some(equals) = tokens.iter().position(|token| is_punct(Some(token), '=')) else {
            return;
        };
        let value = tokens[equals + 1..].split(|token| is_ident(Some(token), "else")).next();
        let value = value.unwrap_or_default();
        let is_borrowed = |place: &Place| match value {
            [_] => place.access == Access::Mutable,
            [.., TokenTree::Ident(field)] if field != "await" => is_punct(value.first(), '&'),
            _ => true,
        };
        let place = self.whole_place(value).filter(is_borrowed);
        for token in flatten(tokens[..equals].iter().cloned().collect()) {
            let name = token.to_string();
            if matches!(token, TokenTree::Ident(_))
                && name != SELF
                && name != "mut"
                && !name.starts_with(char::is_uppercase)
            {
                self.0.retain(|(known, _)| *known != name);
                self.0.extend(place.map(|place| (name, place)));
            }
        }
    }

    /// The place that starts `tokens`, such as `self.queue.lock().unwrap()`, and what follows it.
    fn place<'t>(&self, tokens: &'t [TokenTree]) -> Option<(Place<'a>, &'t [TokenTree])> {
        let (TokenTree::Ident(first), mut rest) = tokens.split_first()? else { return None };
        let mut place = self.0.iter().find(|(name, _)| first == name)?.1;
        loop {
            rest = match (method_call(rest), rest) {
                (Some((method, _, after)), _) => {
                    match method.to_string().as_str() {
                        "lock" | "try_lock" | "blocking_lock" | "write" | "borrow_mut" => {
                            place.access = Access::Mutable;
                        }
                        "unwrap" | "expect" | "unwrap_or_else" | "map_err" | "as_mut"
                        | "as_deref_mut" | "get_mut" | "by_ref" => {}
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
    fn whole_place(&self, tokens: &[TokenTree]) -> Option<Place<'a>> {
        let is_prefix =
            |token| is_punct(token, '&') || is_punct(token, '*') || is_ident(token, "mut");
        let start = tokens.iter().position(|token| !is_prefix(Some(token)))?;
        self.place(&tokens[start..]).filter(|(_, rest)| rest.is_empty()).map(|(place, _)| place)
    }

    /// `mem::take(&mut place)` and its relatives, and `other.append(&mut place)`.
    fn emptied_by_function<'t>(
        &self,
        name: &'t Ident,
        is_method: bool,
        next: Option<&TokenTree>,
    ) -> Option<(&'t Ident, Place<'a>)> {
        let TokenTree::Group(arguments) = next? else { return None };
        let tokens: Vec<_> = arguments.stream().into_iter().collect();
        let emptied = match (name.to_string().as_str(), is_method) {
            ("take" | "replace", false) => 1,
            ("append", true) if is_ident(tokens.get(1), "mut") => 1,
            ("swap", false) => 2,
            _ => return None,
        };
        let arguments = tokens.split(|token| is_punct(Some(token), ',')).take(emptied);
        let mut places = arguments.filter_map(|argument| self.whole_place(argument));
        Some((name, places.find(|place| place.access == Access::Mutable)?))
    }

    /// `place.drain(..)` and its relatives.
    fn emptied_by_method<'t>(
        &self,
        tokens: &'t [TokenTree],
        in_let: bool,
    ) -> Option<(&'t Ident, Place<'a>)> {
        let (place, rest) = self.place(tokens)?;
        let (method, arguments, after) = method_call(rest)?;
        let (is_mutable, has_arguments) =
            (place.access == Access::Mutable, !arguments.stream().is_empty());
        let empties = match method.to_string().as_str() {
            "recv" | "try_recv" | "recv_timeout" | "recv_many" | "recv_async" | "blocking_recv" => {
                true
            }
            "take" | "pop" => place.access != Access::Fresh && !has_arguments,
            "drain" | "extract_if" | "split_off" | "split_to" | "pop_front" | "pop_back"
            | "pop_first" | "pop_last" => is_mutable,
            "next" | "try_next" | "split" => is_mutable && !has_arguments,
            // A request to delete something has the same name, but it is awaited or tried.
            "remove" | "swap_remove" | "remove_entry" => {
                is_mutable
                    && in_let
                    && !is_punct(after.first(), '?')
                    && !is_ident(after.get(1), "await")
            }
            _ => false,
        };
        empties.then_some((method, place))
    }
}

/// The `.method(arguments)` that starts `tokens`, and what follows it.
fn method_call(tokens: &[TokenTree]) -> Option<(&Ident, &Group, &[TokenTree])> {
    let [dot, TokenTree::Ident(method), TokenTree::Group(arguments), after @ ..] = tokens else {
        return None;
    };
    let is_call = is_punct(Some(dot), '.') && arguments.delimiter() == Delimiter::Parenthesis;
    is_call.then_some((method, arguments, after))
}

fn refusal(call: &Ident, root: &Ident) -> Error {
    let message = format!(
        "a retry would not find what `{call}` takes out of `{root}`, and could succeed without it: take it once, as in `per_call(batch = mem::take(&mut self.batch))`, or add `keep({root})` if the body puts it back or the next attempt should go on from there"
    );
    Error::new(call.span(), message)
}
