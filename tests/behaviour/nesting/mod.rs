//! Calls inside calls.

mod attempts;
mod carry;
mod deadlines;
mod effects;
mod random_trees;
mod scopes;
