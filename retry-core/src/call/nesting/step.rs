use super::flight::Flight;
use super::marks::{Marks, update};

/// A request that an integration sends, and that may have an effect.
///
/// It counts as having taken effect unless it ends in [`had_no_effect`](Self::had_no_effect).
pub(crate) struct Step {
    idempotent: bool,
    effect: bool,
    flight: Flight,
}

impl Step {
    pub(crate) fn begin(idempotent: bool) -> Self {
        Self {
            idempotent,
            effect: true,
            flight: Flight::begin(Marks::NOT_IDEMPOTENT.when(!idempotent)),
        }
    }

    pub(crate) fn had_no_effect(mut self) {
        self.effect = false;
    }
}

impl Drop for Step {
    fn drop(&mut self) {
        let effect = Marks::EFFECT | Marks::UNREPEATABLE.when(!self.idempotent);
        self.flight.end();
        update(|marks| marks | effect.when(self.effect));
    }
}
