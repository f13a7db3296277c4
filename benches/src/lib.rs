//! The calls that the `overhead` and `memory` programs measure.

pub mod cases;
pub mod operation;
pub mod table;

/// Runs the examples of the comparison page, which need the peers.
#[cfg(doctest)]
#[doc = include_str!("../../docs/comparison.md")]
mod comparison {}
