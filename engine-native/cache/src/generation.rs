//! Tells a current SSD from an older copy of it, and from one that is newer than the hard disks.
//!
//! The record has a *generation*. To raise it, the SSDs' labels are first given the record as it is durable, and only
//! then is the record saved with the next. So whatever a crash cuts short, a current SSD has the record's generation or
//! the one before, and at rest it has the one before.
//!
//! It rises at each start and stop, and behind hosts' writes. Hosts do not wait for that, since write-back must not
//! wait for the hard disks.

use std::cmp::Ordering;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::Result;
use hotblock_format::CacheRecord;
use hotblock_rt::Doorbell;

use crate::committer::Committer;
use crate::context::Context;
use crate::index::Index;
use crate::label_writer::LabelWriter;

/// After a rise it rests this many times as long as that took, which keeps it from slowing hard disks down.
const REST_FACTOR: u32 = 64;
const SHORTEST_REST: Duration = Duration::from_millis(250);
const LONGEST_REST: Duration = Duration::from_secs(10);

pub(crate) struct Generation {
    context: Rc<Context>,
    index: Rc<Index>,
    label_writer: Rc<LabelWriter>,
    committer: Rc<Committer>,
    hosts_have_written: Doorbell,
}

/// How the copy of the record on an SSD compares with the record.
pub(crate) fn compare(on_ssd: &CacheRecord, record: &CacheRecord) -> Ordering {
    if on_ssd.generation + 1 == record.generation { Ordering::Equal } else { on_ssd.generation.cmp(&record.generation) }
}

impl Generation {
    pub fn new(
        context: &Rc<Context>,
        index: &Rc<Index>,
        label_writer: &Rc<LabelWriter>,
        committer: &Rc<Committer>,
    ) -> Self {
        Self {
            context: Rc::clone(context),
            index: Rc::clone(index),
            label_writer: Rc::clone(label_writer),
            committer: Rc::clone(committer),
            hosts_have_written: Doorbell::default(),
        }
    }

    /// For when a host's write has ended, well or not. From then on, any copy of an SSD may be wrong.
    #[inline]
    pub fn outdate_copies(&self) {
        self.hosts_have_written.ring();
    }

    pub async fn run(self: Rc<Self>) {
        let context = &self.context;
        while context.is_persistent() && context.tasks.answer(&self.hosts_have_written).await && context.is_running() {
            if context.tasks.unless_stopping(context.env.record_store.await_round()).await.is_none() {
                return;
            }
            let began = hotblock_rt::now();
            let rest = match self.raise().await {
                Ok(()) => ((hotblock_rt::now() - began) * REST_FACTOR).clamp(SHORTEST_REST, LONGEST_REST),
                Err(_) => {
                    self.outdate_copies();
                    LONGEST_REST
                }
            };
            context.tasks.pause(rest).await;
        }
    }

    async fn raise(&self) -> Result {
        // A copy that has the new generation must have those writes too.
        self.committer.commit().await?;
        self.committer.seal_journals(|group| self.index.has_dirty(group)).await?;
        self.label_writer.raise_generation().await
    }
}
