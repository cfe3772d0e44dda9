//! The file in the data folder that stands in for a label. Hosts may wait for it, so nobody waits for long.
//!
//! A write that outlasts its caller's timeout goes on in the background, and no other begins before it has ended.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Access, Disk, Error, ErrorKind, Platform, Result};
use hotblock_format::label::STATE_FILE_BYTES;
use hotblock_format::{Label, Role};
use hotblock_label::LabelStore;
use hotblock_rt::Signal;

const BRIEF: Duration = Duration::from_secs(3);
/// Less than hosts wait for a request.
const LONG: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Timeout {
    /// For what the caller can do without. Just after a failure it is not even tried.
    Brief,
    Long,
}

pub(crate) struct StateFile {
    platform: Rc<dyn Platform>,
    path: String,
    /// Nothing during a write, and after one that failed: a failed flush is final until the file is opened again.
    store: Cell<Option<LabelStore>>,
    busy_since: Cell<Option<Duration>>,
    /// The last write's, and when that ended.
    failure: RefCell<Option<(Error, Duration)>>,
    ended: Signal,
}

async fn open(platform: &dyn Platform, path: &str) -> Result<(LabelStore, Option<Label>)> {
    let file = platform.open(path, Access::StateFile { size_bytes: STATE_FILE_BYTES }).await?;
    LabelStore::load(Rc::new(Disk::new(path, file)), STATE_FILE_BYTES).await
}

impl StateFile {
    /// Makes the file if need be.
    pub async fn load(platform: &Rc<dyn Platform>, path: &str) -> Result<(Rc<Self>, Option<Role>)> {
        let (store, label) = open(&**platform, path).await?;
        let (busy_since, failure, ended) = Default::default();
        let (platform, store) = (Rc::clone(platform), Cell::new(Some(store)));
        let file = Self { platform, path: path.into(), store, busy_since, failure, ended };
        Ok((Rc::new(file), label.map(|label| label.role)))
    }

    /// After a failure the old label or the new one stands. Callers take turns.
    pub async fn write(self: &Rc<Self>, label: Label, timeout: Timeout) -> Result {
        self.await_end(timeout).await?;
        if let Some((error, at)) = &*self.failure.borrow()
            && timeout == Timeout::Brief
            && hotblock_rt::now() < *at + BRIEF
        {
            return Err(error.clone());
        }
        self.busy_since.set(Some(hotblock_rt::now()));
        let file = Rc::clone(self);
        hotblock_rt::spawn(async move {
            let outcome = file.write_now(&label).await;
            file.failure.replace(outcome.err().map(|error| (error, hotblock_rt::now())));
            file.busy_since.set(None);
            file.ended.notify();
        });
        self.await_end(timeout).await?;
        self.failure.borrow().as_ref().map_or(Ok(()), |(error, _)| Err(error.clone()))
    }

    async fn write_now(&self, label: &Label) -> Result {
        let store = match self.store.take() {
            Some(store) => store,
            None => open(&*self.platform, &self.path).await?.0,
        };
        store.write(label).await?;
        self.store.set(Some(store));
        Ok(())
    }

    async fn await_end(&self, timeout: Timeout) -> Result {
        let Some(since) = self.busy_since.get() else { return Ok(()) };
        let deadline = since + if timeout == Timeout::Brief { BRIEF } else { LONG };
        let left = deadline.saturating_sub(hotblock_rt::now());
        if self.ended.until_or_after(left, || self.busy_since.get().is_none()).await {
            return Ok(());
        }
        Err(ErrorKind::Io.because("the data folder does not answer").about(&self.path))
    }
}
