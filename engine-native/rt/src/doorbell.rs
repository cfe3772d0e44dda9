//! Calls a background task to its work. It stays set until that task answers, so no call is missed.

use std::cell::Cell;

use crate::Signal;

#[derive(Default)]
pub struct Doorbell {
    is_set: Cell<bool>,
    pub(crate) rung: Signal,
}

impl Doorbell {
    #[inline]
    pub fn ring(&self) {
        if !self.is_set.replace(true) {
            self.rung.notify();
        }
    }

    pub fn is_set(&self) -> bool {
        self.is_set.get()
    }

    pub fn clear(&self) {
        self.is_set.set(false);
    }
}
