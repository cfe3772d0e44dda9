//! Lets many in at once, and lets one keep them out: a readers-writer lock that prefers the writer.

use std::cell::Cell;

use crate::Signal;

#[derive(Default)]
pub struct Gate {
    inside: Cell<usize>,
    shut: Cell<bool>,
    changed: Signal,
}

pub struct Pass<'a>(&'a Gate);

pub struct Shut<'a>(&'a Gate);

impl Gate {
    #[inline]
    pub async fn enter(&self) -> Pass<'_> {
        if self.shut.get() {
            self.changed.until(|| !self.shut.get()).await;
        }
        self.inside.set(self.inside.get() + 1);
        Pass(self)
    }

    /// Holds newcomers back, and returns once everyone inside has left.
    pub async fn shut(&self) -> Shut<'_> {
        self.changed.until(|| !self.shut.get()).await;
        self.shut.set(true);
        let shut = Shut(self);
        self.changed.until(|| self.inside.get() == 0).await;
        shut
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        self.0.inside.set(self.0.inside.get() - 1);
        if self.0.shut.get() && self.0.inside.get() == 0 {
            self.0.changed.notify();
        }
    }
}

impl Drop for Shut<'_> {
    fn drop(&mut self) {
        self.0.shut.set(false);
        self.0.changed.notify();
    }
}
