//! Writes everything back, before a change that dirty data could not outlast or on request.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{ErrorKind, Result};

use crate::cleaner::Cleaner;
use crate::committer::Committer;
use crate::context::Context;
use crate::index::Index;
use crate::label_writer::LabelWriter;
use crate::throttle::{BypassGuard, Throttle};

pub(crate) struct Drain {
    context: Rc<Context>,
    index: Rc<Index>,
    label_writer: Rc<LabelWriter>,
    committer: Rc<Committer>,
    throttle: Rc<Throttle>,
    cleaner: Rc<Cleaner>,
    /// Rises to call off what is under way.
    cancellations: Cell<u64>,
}

impl Drain {
    pub fn new(
        context: &Rc<Context>,
        index: &Rc<Index>,
        label_writer: &Rc<LabelWriter>,
        committer: &Rc<Committer>,
        throttle: &Rc<Throttle>,
        cleaner: &Rc<Cleaner>,
    ) -> Self {
        Self {
            context: Rc::clone(context),
            index: Rc::clone(index),
            label_writer: Rc::clone(label_writer),
            committer: Rc::clone(committer),
            throttle: Rc::clone(throttle),
            cleaner: Rc::clone(cleaner),
            cancellations: Cell::new(0),
        }
    }

    pub fn cancel(&self) {
        self.cancellations.update(|count| count + 1);
        self.throttle.progressed.notify();
    }

    /// Tells whether work that begins now has been called off since, or the cache is closing.
    pub fn cancellation(&self) -> impl Fn() -> bool {
        let before = self.cancellations.get();
        move || self.cancellations.get() != before || self.context.is_closing()
    }

    /// Writes pass the cache by meanwhile, so it ends under any load. After it the labels, too, say that nothing is dirty.
    pub async fn run(&self) -> Result<BypassGuard<'_>> {
        let (is_cancelled, hold) = (self.cancellation(), self.throttle.hold());
        self.context.await_loaded(&is_cancelled).await?;
        self.cleaner.start_afresh();
        self.throttle.begin_drain();
        let obstacle = || {
            let cancelled = is_cancelled().then(|| ErrorKind::Cancelled.because("writing back was called off"));
            self.context.check_running().err().or_else(|| self.throttle.trouble()).or(cancelled)
        };
        let has_ended = || !self.throttle.may_be_dirty() || obstacle().is_some();
        while !self.throttle.progressed.until_or_after(Duration::from_secs(1), has_ended).await {}
        self.context.check_running()?;
        if let Some(error) = obstacle().filter(|_| self.throttle.may_be_dirty()) {
            return Err(error);
        }
        self.label_writer.tidy();
        if self.index.backlog.retired.is_pending() {
            self.committer.commit().await?;
        }
        self.label_writer.save().await.map(|()| hold)
    }
}
