use super::marks::{Marks, update};

/// A request that an integration sends, and that may have an effect.
///
/// It counts as having taken effect unless it ends in [`had_no_effect`](Self::had_no_effect).
pub(crate) struct Step {
    idempotent: bool,
    effect: bool,
}

impl Step {
    pub(crate) fn begin(idempotent: bool) -> Self {
        let step = Self { idempotent, effect: true };
        update(|marks| step.count(marks, true));
        step
    }

    pub(crate) fn had_no_effect(mut self) {
        self.effect = false;
    }

    fn count(&self, marks: Marks, up: bool) -> Marks {
        let marks = marks.count(Marks::FLYING, up);
        if self.idempotent { marks } else { marks.count(Marks::FLYING_UNREPEATABLE, up) }
    }
}

impl Drop for Step {
    fn drop(&mut self) {
        let effect = Marks::EFFECT | Marks::UNREPEATABLE.when(!self.idempotent);
        update(|marks| self.count(marks, false) | effect.when(self.effect));
    }
}
