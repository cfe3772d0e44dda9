//! Names each wait that the promise of durability rests on, so that the simulator can show that it would be missed.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Barrier {
    /// A label is durable before its change counts.
    Label,
    /// A pool's data is durable before its log speaks of it, or a host's flush ends.
    PoolData,
    /// That log is durable before a commit counts.
    PoolLog,
    /// A range is marked in it before data and checksums can come to differ there.
    PoolMark,
    /// It knows that a strip was cleared before that strip is written again.
    Cleared,
    /// It has a change before a page of metadata does.
    LogFirst,
    /// One copy of such a page is durable before the other is touched, and both before the log lets go.
    PageCopy,
    /// What a pool keeps for a cache's dirty data is in its labels before that data is acknowledged.
    Allowance,
    /// A moved virtual disk is durable in its new pool before the original says so.
    Moved,
    /// A snapshot's writes are durable before it counts.
    Snapshot,
    /// Dirty data from before a snapshot is durable on the hard disks before newer data replaces it.
    EarlierEra,
    /// The log knows that nobody reads a page's home before the present page is brought there.
    Vacated,
    /// It knows that a page of a heap is free before that is written again.
    HeapReuse,
    /// It has a lone write before the data is overwritten that would prove that write to a start.
    LoneWrite,
    /// It has all that a deleted snapshot gave to the one before, before the catalog forgets it.
    Merged,
    /// What a rollback has written is durable before the catalog says that it has ended.
    RolledBack,
    /// A flush covers the rows that skipped the parity log.
    FreshRows,
    /// Slots are durable before the journal points to them.
    SlotData,
    /// A shared SSD's table has a slice's grains before a flush of that slice ends.
    GrainTable,
    /// The journal is durable before a commit counts.
    Journal,
    /// Data and its record in the write log are durable before a durable write ends.
    WriteLog,
    /// A record that nothing confirms counts only if its data matches its checksums.
    LogCheck,
    /// A block stays in its group until the journal knows that it has nothing dirty there.
    Tie,
    /// While the clean index loads, a write waits for its mark wherever it goes.
    LoadMark,
    /// What is written while the clean index loads is left out of it.
    Shadow,
    /// A region's mark is durable before a write makes its recorded entries stale.
    Mark,
    /// The hard disks are flushed before a mark is cleared.
    Unmark,
    /// Dirty data is committed before it reaches the hard disks.
    BeforeWriteBack,
    /// The hard disks are flushed before dirty data counts as clean.
    AfterWriteBack,
    /// A write that passes dirty data by is durable before that is dropped.
    Supersede,
    /// The label knows of dirty data, and of ejected SSDs, before the journal relies on that.
    Record,
    /// A slot's release is durable before the slot is reused.
    Reuse,
    /// A host's flush covers the writes that passed the cache by.
    HostFlush,
    /// A pool's labels know that a disk is out before anything goes on without it.
    Ejection,
    /// A mirror's region is marked before its sides can come to differ.
    Intent,
    /// Data and parity are durable in the log before either is written in place.
    ParityLog,
    /// What a log holds is durable in place before the log lets go of it.
    LogReuse,
    /// What was rebuilt is durable before the labels count on it.
    Rebuilt,
    /// The labels list a lost range before zeros take its place.
    Damage,
    /// New data is durable before its range leaves that list.
    Healed,
}

#[cfg(feature = "omit-barriers")]
thread_local! {
    static OMITTED: std::cell::Cell<Option<Barrier>> = const { std::cell::Cell::new(None) };
}

impl Barrier {
    /// Always true in the product.
    #[inline]
    pub fn stands(self) -> bool {
        #[cfg(feature = "omit-barriers")]
        return OMITTED.get() != Some(self);
        #[cfg(not(feature = "omit-barriers"))]
        true
    }

    pub async fn wait(self, work: impl Future<Output = crate::Result>) -> crate::Result {
        if self.stands() { work.await } else { Ok(()) }
    }

    /// Breaks the engine on this thread.
    #[cfg(feature = "omit-barriers")]
    pub fn omit(barrier: Option<Self>) {
        OMITTED.set(barrier);
    }
}
