//! In place of `progress` without `std`, where a body cannot report any.

use super::{Marks, Scope};
use crate::call::Call;

/// It does nothing.
#[derive(Clone, Copy)]
pub struct Bound;

impl Bound {
    pub(in crate::call) fn fresh() -> Self {
        Self
    }
}

impl Scope for Bound {
    type Shown = ();

    fn show(self, _: &mut Call, marks: Marks) -> ((), Marks) {
        ((), marks)
    }
}
