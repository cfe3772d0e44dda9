//! Writes everything back, before a change that dirty data could not outlast or on request.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{ErrorKind, Result};

use crate::cleaner::Cleaner;
use crate::committer::Committer;
use crate::context::Context;
use crate::index::Index;
use crate::pace::{Hold, Pace};
use crate::recorder::Recorder;

pub(crate) struct Drain {
    context: Rc<Context>,
    index: Rc<Index>,
    recorder: Rc<Recorder>,
    committer: Rc<Committer>,
    pace: Rc<Pace>,
    cleaner: Rc<Cleaner>,
    /// Rises to call off what is under way.
    cancellations: Cell<u64>,
}

impl Drain {
    pub fn new(
        context: &Rc<Context>,
        index: &Rc<Index>,
        recorder: &Rc<Recorder>,
        committer: &Rc<Committer>,
        pace: &Rc<Pace>,
        cleaner: &Rc<Cleaner>,
    ) -> Self {
        Self {
            context: Rc::clone(context),
            index: Rc::clone(index),
            recorder: Rc::clone(recorder),
            committer: Rc::clone(committer),
            pace: Rc::clone(pace),
            cleaner: Rc::clone(cleaner),
            cancellations: Cell::new(0),
        }
    }

    pub fn cancel(&self) {
        self.cancellations.update(|count| count + 1);
        self.pace.progressed.notify();
    }

    /// Tells whether work that begins now has been called off since, or the cache is closing.
    pub fn cancellation(&self) -> impl Fn() -> bool {
        let before = self.cancellations.get();
        move || self.cancellations.get() != before || self.context.is_closing()
    }

    /// Writes pass the cache by meanwhile, so it ends under any load. After it the labels, too, say that nothing is dirty.
    pub async fn run(&self) -> Result<Hold<'_>> {
        let (is_cancelled, hold) = (self.cancellation(), self.pace.hold());
        self.context.await_loaded(&is_cancelled).await?;
        self.cleaner.start_afresh();
        self.pace.begin_drain();
        let obstacle = || {
            let cancelled = is_cancelled().then(|| ErrorKind::Cancelled.because("writing back was called off"));
            self.context.check_running().err().or_else(|| self.pace.trouble()).or(cancelled)
        };
        let has_ended = || !self.pace.may_be_dirty() || obstacle().is_some();
        while !self.pace.progressed.until_or_after(Duration::from_secs(1), has_ended).await {}
        self.context.check_running()?;
        if let Some(error) = obstacle().filter(|_| self.pace.may_be_dirty()) {
            return Err(error);
        }
        self.recorder.tidy();
        if self.index.backlog.retired.is_owed() {
            self.committer.commit().await?;
        }
        self.recorder.save().await.map(|()| hold)
    }
}
