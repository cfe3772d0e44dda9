//! Tells a current SSD from an older copy of it, and from one that is newer than the hard disks.
//!
//! The record has a *generation*. To raise it, the SSDs' labels are first given the record as it is durable, and only
//! then is the record saved with the next. So whatever a crash cuts short, a current SSD has the record's generation or
//! the one before, and at rest it has the one before.
//!
//! It rises at each start and stop, and behind hosts' writes. Hosts do not wait for that, since write-back must not
//! wait for the hard disks.

use std::cell::Cell;
use std::cmp::Ordering;
use std::time::Duration;

use hotblock_block::Result;
use hotblock_format::CacheRecord;
use hotblock_rt::Semaphore;

use crate::Cache;
use crate::commit::Owed;

/// After a rise it rests this many times as long as that took, which keeps it from slowing hard disks down.
const REST_FACTOR: u32 = 64;
const SHORTEST_REST: Duration = Duration::from_millis(250);
const LONGEST_REST: Duration = Duration::from_secs(10);

pub(crate) struct Generation {
    pub number: Cell<u64>,
    /// What the SSDs' labels are given.
    pub on_ssds: Cell<u64>,
    /// Also held while SSDs join, whose first labels a rise would pass by. Taken before the record's turn.
    pub rising: Semaphore,
    host_writes: Owed,
    is_tended: Cell<bool>,
}

impl Default for Generation {
    fn default() -> Self {
        let (on_ssds, rising, host_writes, is_tended) = Default::default();
        Self { number: Cell::new(1), on_ssds, rising, host_writes, is_tended }
    }
}

/// How the copy of the record on an SSD compares with the record.
pub(crate) fn compare(on_ssd: &CacheRecord, record: &CacheRecord) -> Ordering {
    if on_ssd.generation + 1 == record.generation { Ordering::Equal } else { on_ssd.generation.cmp(&record.generation) }
}

impl Cache {
    /// For when a host's write has ended, well or not. From then on, any copy of an SSD may be wrong.
    #[inline]
    pub(crate) fn outdate_copies(&self) {
        self.generation.host_writes.ask();
        if self.is_persistent && !self.generation.is_tended.replace(true) {
            self.spawn(async |cache| cache.tend_generation().await);
        }
    }

    async fn tend_generation(&self) {
        let Generation { host_writes, is_tended, .. } = &self.generation;
        while host_writes.is_owed() && self.check_running().is_ok() && !self.tasks.stopping() {
            let began = hotblock_rt::now();
            let rise = async {
                // A copy that has the new generation must have those writes too.
                self.commit().await?;
                self.seal_journals(|group| self.has_dirty(group.number)).await?;
                self.raise_generation().await
            };
            let rest = match host_writes.pay(rise).await {
                Ok(()) => ((hotblock_rt::now() - began) * REST_FACTOR).clamp(SHORTEST_REST, LONGEST_REST),
                Err(_) => LONGEST_REST,
            };
            self.tasks.pause(rest).await;
        }
        is_tended.set(false);
    }

    pub(crate) async fn raise_generation(&self) -> Result {
        let _turns = (self.generation.rising.acquire().await, self.recording.saving.acquire().await);
        self.check_running()?;
        let Some(saved) = self.standing_record() else { return Ok(()) };
        let Generation { number, on_ssds, .. } = &self.generation;
        on_ssds.set(saved.generation);
        self.label_ssds(saved).await;
        // An SSD that has missed this is out, and the same record says so. Not so the last copy of dirty data.
        self.check_running()?;
        number.set(on_ssds.get() + 1);
        // The SSDs suit both outcomes of a failure, and later saves must not need what this one could not do.
        self.write_record().await.inspect_err(|_| number.set(on_ssds.get()))
    }
}
