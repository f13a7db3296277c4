//! Which variables hold results, as their later uses show.

use super::spelling;
use crate::syntax::tokens::name_of;
use std::collections::{HashMap, HashSet};
use syn::{Expr, Pat};

/// What becomes of an expression's value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// Nothing says that it is a result.
    Value,
    /// It is a future, and is awaited in place.
    Awaited,
    /// It is the result of the body, or of a block or closure in it.
    Given,
    /// It is tried or tested.
    Tested,
    /// Something that is taken out of it is a result, so it may hold any number of them.
    Many,
}

impl Role {
    pub fn tested_if(is_result: bool) -> Self {
        if is_result { Self::Tested } else { Self::Value }
    }

    pub fn is_result(self) -> bool {
        self >= Self::Given
    }
}

/// What is known of the variables, by name. Two of one name count as one, which can only add doubt.
#[derive(Clone, Default, PartialEq)]
pub struct Results {
    roles: HashMap<String, Role>,
    /// The variables that have been filled with what calls gave.
    pub collections: HashSet<String>,
    /// Whether this is in a closure or a future, most of which give no result.
    pub is_deferred: bool,
}

impl Results {
    /// Notes a use of `place`, if that is a variable or a part of one.
    pub fn note(&mut self, place: &Expr, role: Role) {
        if let Some(name) = spelling::variable(place).filter(|_| role.is_result()) {
            self.roles.entry(name).and_modify(|known| *known = role.max(*known)).or_insert(role);
        }
    }

    /// The role of what is assigned to `place`.
    pub fn role_of(&self, place: &Expr) -> Role {
        match place {
            Expr::Tuple(it) if it.elems.iter().any(|it| self.role_of(it).is_result()) => Role::Many,
            _ => spelling::variable(place).map_or(Role::Value, |name| self.role_of_name(&name)),
        }
    }

    fn role_of_name(&self, name: &str) -> Role {
        self.roles.get(name).map_or(Role::Value, |&role| role.max(Role::Tested))
    }

    /// The role of what is matched against `pattern`.
    pub fn role_in(&self, pattern: &Pat) -> Role {
        let parts: Vec<&Pat> = match pattern {
            Pat::Ident(it) => {
                let inner = it.subpat.as_ref().map_or(Role::Value, |(_, it)| self.role_in(it));
                return self.role_of_name(&name_of(&it.ident)).max(inner);
            }
            Pat::Guard(it) => return self.role_in(&it.pat),
            Pat::Paren(it) => return self.role_in(&it.pat),
            Pat::Reference(it) => return self.role_in(&it.pat),
            Pat::Type(it) => return self.role_in(&it.pat),
            Pat::Or(it) => {
                return it.cases.iter().map(|it| self.role_in(it)).max().unwrap_or(Role::Value);
            }
            Pat::TupleStruct(it) if spelling::is_ok_or_err(&it.path) => return Role::Tested,
            Pat::TupleStruct(it) => it.elems.iter().collect(),
            Pat::Tuple(it) => it.elems.iter().collect(),
            Pat::Slice(it) => it.elems.iter().collect(),
            Pat::Struct(it) => it.fields.iter().map(|field| &*field.pat).collect(),
            _ => Vec::new(),
        };
        let is_only_given =
            |part| name_in(part).is_some_and(|name| self.roles.get(&name) == Some(&Role::Given));
        let is_result =
            |part| self.role_in(part).is_result() && !(self.is_deferred && is_only_given(part));
        if parts.into_iter().any(is_result) { Role::Many } else { Role::Value }
    }
}

/// The name that a pattern gives to the whole value.
pub fn name_in(pattern: &Pat) -> Option<String> {
    match pattern {
        Pat::Ident(it) => Some(name_of(&it.ident)),
        Pat::Type(it) => name_in(&it.pat),
        _ => None,
    }
}
