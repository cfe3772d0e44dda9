//! A virtual disk in a pool: its chunks, and from its first snapshot on its history. Its requests take turns with
//! those of the pool's other virtual disks.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{AllocationRun, Device, ErrorKind, OldData, Op, PAGE_BYTES, Result, ZeroMode, split_at_multiples};
use hotblock_fair::Work;
use hotblock_format::WriteTag;
use hotblock_rt::{RwLock, try_all};

use crate::history::History;
use crate::length;
use crate::space::volume::Volume;

/// A snapshot is named by its era, and the present by none.
pub struct LayeredVolume {
    pub(crate) home: Rc<Volume>,
    pub(crate) history: OnceCell<Rc<History>>,
    /// The requests that began before it had a history are inside.
    pub(crate) plain_requests: RwLock,
}

impl LayeredVolume {
    pub(crate) fn new(home: Rc<Volume>, history: Option<Rc<History>>) -> Rc<Self> {
        let history = history.map_or_else(OnceCell::new, OnceCell::from);
        Rc::new(Self { home, history, plain_requests: RwLock::default() })
    }

    fn history(&self) -> Result<&History> {
        self.history.get().map(|it| &**it).ok_or_else(|| ErrorKind::NotFound.because("it has no snapshot"))
    }

    pub fn has_parity(&self) -> bool {
        self.home.has_parity()
    }

    /// What it takes of the pool.
    pub fn used_bytes(&self) -> u64 {
        self.home.used_bytes() + self.history.get().map_or(0, |history| history.heap.volume.used_bytes())
    }

    /// Nothing for a request that goes whole.
    #[inline]
    fn pieces(&self, range: &Range<u64>) -> Option<impl Iterator<Item = Range<u64>> + use<>> {
        Some(split_at_multiples(range.clone(), self.home.store.queue.piece_bytes(&self.home.client, length(range))?))
    }

    #[inline]
    fn in_turn(
        &self,
        work: Work,
        range: Range<u64>,
        request: impl Future<Output = Result>,
    ) -> impl Future<Output = Result> {
        self.home.store.queue.serve(&self.home.client, work, range, request)
    }

    #[inline]
    pub async fn read(&self, snapshot: Option<u32>, offset: u64, mut into: &mut [u8]) -> Result {
        let range = offset..offset + into.len() as u64;
        let Some(pieces) = self.pieces(&range) else {
            return self.in_turn(Work::Read, range, self.read_now(snapshot, offset, into)).await;
        };
        try_all(pieces.filter_map(move |piece| {
            let read = self.read_now(snapshot, piece.start, into.split_off_mut(..length(&piece))?);
            Some(Op::new(self.in_turn(Work::Read, piece, read)))
        }))
        .await
    }

    #[inline]
    pub async fn write(&self, tag: WriteTag, offset: u64, mut from: &[u8], mut old_data: OldData<'_>) -> Result {
        let range = offset..offset + from.len() as u64;
        let Some(pieces) = self.pieces(&range) else {
            return self.in_turn(Work::Write, range, self.write_now(tag, offset, from, old_data)).await;
        };
        try_all(pieces.filter_map(move |piece| {
            let (from, old_data) = (from.split_off(..length(&piece))?, old_data.split_off(length(&piece)));
            Some(Op::new(self.in_turn(Work::Write, piece.clone(), self.write_now(tag, piece.start, from, old_data))))
        }))
        .await
    }

    /// Always cheap, so it counts as one small write.
    pub async fn zero(&self, tag: WriteTag, range: Range<u64>) -> Result {
        self.in_turn(Work::Write, range.start..range.start + PAGE_BYTES, self.zero_now(tag, range)).await
    }

    #[inline]
    async fn read_now(&self, snapshot: Option<u32>, offset: u64, into: &mut [u8]) -> Result {
        self.home.store.pace.note_host();
        if self.history.get().is_some() || snapshot.is_some() {
            return self.history()?.read(snapshot, offset, into).await;
        }
        let _plain = self.plain_requests.lock_shared().await;
        self.home.read(offset, into).await
    }

    #[inline]
    async fn write_now(&self, tag: WriteTag, offset: u64, from: &[u8], old_data: OldData<'_>) -> Result {
        self.home.store.pace.note_host();
        if let Some(history) = self.history.get() {
            return Op::new(history.write(tag, offset, from, old_data)).await;
        }
        let _plain = self.plain_requests.lock_shared().await;
        self.home.write_over(offset, from, old_data).await
    }

    async fn zero_now(&self, tag: WriteTag, range: Range<u64>) -> Result {
        if let Some(history) = self.history.get() {
            return history.zero(tag, range).await;
        }
        let _plain = self.plain_requests.lock_shared().await;
        self.home.zero(range, ZeroMode::Cheap).await
    }

    pub async fn flush(&self) -> Result {
        self.home.flush().await
    }

    /// How a range begins. It may be cut short, and a hole may pass for data.
    pub async fn allocation_run(&self, snapshot: Option<u32>, range: Range<u64>) -> Result<AllocationRun> {
        if self.history.get().is_some() || snapshot.is_some() {
            return self.history()?.allocation_run(snapshot, range).await;
        }
        let _plain = self.plain_requests.lock_shared().await;
        self.home.allocation_run(range).await
    }

    /// The first `most` ranges in which a snapshot may differ from a later state, and how far they reach.
    pub async fn changes(
        &self,
        since: u32,
        until: Option<u32>,
        range: Range<u64>,
        most: usize,
    ) -> Result<(Vec<Range<u64>>, u64)> {
        self.history()?.changes(since, until, range, most).await
    }

    /// The parts of a range that it does not read from an origin, in whole pages.
    pub async fn overwritten(&self, range: Range<u64>) -> Result<Vec<Range<u64>>> {
        match self.history.get() {
            Some(history) => history.overwritten(range).await,
            None => Ok(vec![range]),
        }
    }

    /// Makes sure that a range can be written back, even after a crash, by a cache that has at most that much dirty data
    /// with it. Nothing if it is sure to.
    #[inline]
    pub fn reserve(&self, range: Range<u64>, dirty_bytes: u64) -> Option<Op<'_>> {
        if !self.home.promises.is_thin.get() {
            return None;
        }
        // This comes first, since a promise would keep a review from releasing the reserve.
        if dirty_bytes > 0 && self.history.get().is_some_and(|history| history.refuses_dirty_data()) {
            return Some(Op::new(async { Err(self.home.accounts.refusal(0, 1)) }));
        }
        match (self.home.promise_all(range), self.history.get().and_then(|history| history.reserve_for(dirty_bytes))) {
            (Some(at_home), Some(in_heap)) => Some(Op::new(async { at_home.await.and(in_heap.await) })),
            (at_home, in_heap) => at_home.or(in_heap),
        }
    }

    /// See [`Volume::begin_review`].
    pub fn begin_review(&self, thorough: bool) -> Vec<u64> {
        self.home.begin_review(thorough)
    }

    /// See [`Volume::end_review`].
    pub async fn end_review(&self, unneeded: &[u64], is_clean: bool) -> Result<bool> {
        let has_more = self.home.end_review(unneeded, is_clean).await?;
        if let Some(history) = self.history.get().filter(|_| is_clean) {
            history.release_reserve(|| self.home.has_reserved_nothing_since_review()).await?;
        }
        Ok(has_more)
    }
}
