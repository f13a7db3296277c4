//! Asks the type of a call named `begin` whether it is sqlx's.
//!
//! As in `half_used.rs`, a method call skips a layer whose bounds do not hold. The `guard` of the
//! first layer is in `integrations/sqlx/begin.rs`.

use core::marker::PhantomData;
use core::ops::Deref;

pub fn ask_begin<F>(_: &F) -> IsSqlBegin<F> {
    IsSqlBegin(PhantomData)
}

pub struct IsSqlBegin<F>(PhantomData<fn(F)>);

impl<F> Deref for IsSqlBegin<F> {
    type Target = OtherBegin;

    fn deref(&self) -> &OtherBegin {
        &OtherBegin
    }
}

pub struct OtherBegin;

impl OtherBegin {
    pub fn guard<F>(&self, begin: F) -> F {
        begin
    }
}
