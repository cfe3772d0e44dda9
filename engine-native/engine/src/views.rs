//! Requests that do not go to a virtual disk's present as a host's do: those for a snapshot, and those for a replica.

use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{AllocationRun, ErrorKind, GIB, Op, Result, SECTOR_BYTES, align_down};
use hotblock_format::{Extent, SnapshotId, SnapshotState, extents};
use hotblock_rt::{RwLock, catch_panic, next_turn, now};

use crate::pooled::Pooled;
use crate::protocol::{Changes, OpenedView};
use crate::virtual_disk::{Client, LONGEST_RUN_BYTES, checked_range, client_of};
use crate::{Engine, Request, VirtualDisk};

const MOST_LISTED: u32 = 100_000;
/// A list ends early once it has taken this long.
const LIST_FOR: Duration = Duration::from_secs(1);
const LISTED_AT_ONCE_BYTES: u64 = 64 * GIB;

#[derive(Clone, Copy)]
struct Snapshot {
    era: u32,
    size_bytes: u64,
    /// The era of another. What is the same in both counts as a hole.
    since: Option<u32>,
}

pub struct View {
    disk: Rc<VirtualDisk>,
    /// Nothing for a receiver.
    snapshot: Option<Snapshot>,
    requests: RwLock,
}

impl Pooled {
    /// With its size.
    pub fn era_of(&self, snapshot: SnapshotId) -> Result<(u32, u64)> {
        let found = self.peek().snapshots().find(|own| own.id == snapshot).map(|own| (own.era, own.size_bytes));
        found.ok_or_else(|| ErrorKind::NotFound.because(format_args!("the virtual disk has no snapshot {snapshot}")))
    }

    /// The pool may still have it for a clone.
    fn require_snapshot(&self, era: u32) -> Result {
        let record = self.peek();
        let all = record.history.as_ref().map_or(&[][..], |history| &history.snapshots);
        let found =
            all.binary_search_by_key(&era, |it| it.era).ok().filter(|at| all[*at].state == SnapshotState::Ready);
        found.map(drop).ok_or_else(|| ErrorKind::Offline.because("the snapshot has been deleted"))
    }
}

impl Snapshot {
    /// The first `most` ranges that are no holes, and how far those reach.
    async fn data_in(self, pooled: &Pooled, range: Range<u64>, most: usize) -> Result<(Vec<Range<u64>>, u64)> {
        [self.era].iter().chain(&self.since).try_for_each(|era| pooled.require_snapshot(*era))?;
        if let Some(since) = self.since {
            return pooled.changes(since.min(self.era), Some(since.max(self.era)), range, most).await;
        }
        let run = pooled.allocation_run(Some(self.era), range.clone()).await?;
        let end = range.start + run.bytes;
        Ok(((!run.is_hole).then_some(range.start..end).into_iter().collect(), end))
    }

    async fn serve(self, pooled: &Pooled, request: &mut Request<'_>) -> Result {
        match request {
            Request::Read { offset, into } => {
                let range = checked_range(*offset, into.len() as u64, self.size_bytes)?;
                pooled.require_snapshot(self.era)?;
                if range.is_empty() { Ok(()) } else { pooled.read_from(Some(self.era), *offset, into).await }
            }
            Request::Map { offset, bytes, into } => {
                let range = checked_range(*offset, LONGEST_RUN_BYTES.min(*bytes), self.size_bytes)?;
                let (data, end) =
                    if range.is_empty() { (Vec::new(), *offset) } else { self.data_in(pooled, range, 1).await? };
                **into = match data.first() {
                    Some(first) if first.start == *offset => {
                        AllocationRun { bytes: first.end - *offset, is_hole: false }
                    }
                    first => AllocationRun { bytes: first.map_or(end, |it| it.start) - *offset, is_hole: true },
                };
                Ok(())
            }
            Request::Flush => Ok(()),
            _ => Err(ErrorKind::ReadOnly.because("a snapshot or a replica cannot be changed")),
        }
    }
}

impl VirtualDisk {
    /// A move, or a replica's next snapshot, may take away what a request is reading. It is then made again.
    async fn on_snapshot<T>(
        &self,
        choose: impl Fn(&Pooled) -> Result<Snapshot>,
        mut work: impl AsyncFnMut(Snapshot, &Pooled) -> Result<T>,
    ) -> Result<T> {
        let choice = || self.store.require_pooled().and_then(|pooled| Ok((choose(&pooled)?, pooled)));
        loop {
            let (snapshot, pooled) = choice()?;
            let outcome = work(snapshot, &pooled).await;
            let has_changed =
                |(next, home): (Snapshot, Rc<Pooled>)| next.era != snapshot.era || !Rc::ptr_eq(&home, &pooled);
            if outcome.is_ok() || !choice().is_ok_and(has_changed) {
                return outcome;
            }
        }
    }

    /// For a client whose requests do not reach the present.
    pub(crate) async fn serve_apart(&self, client: Client, mut request: Request<'_>) -> Result {
        self.rollback_error().map_or(Ok(()), Err)?;
        if client == Client::Receiver {
            return Err(ErrorKind::ReadOnly.because("the virtual disk is no replica any more"));
        }
        let newest = |pooled: &Pooled| {
            let era = pooled.peek().snapshots().rfind(|snapshot| !snapshot.has_loss).map(|snapshot| snapshot.era);
            let era = era.ok_or_else(|| ErrorKind::Offline.because("the replica has no whole snapshot yet"))?;
            Ok(Snapshot { era, size_bytes: self.size_bytes(), since: None })
        };
        self.on_snapshot(newest, async |snapshot, pooled| snapshot.serve(pooled, &mut request).await).await
    }

    pub(crate) async fn set_replica(&self, text: String) -> Result {
        let _turn = self.eras.turn.acquire().await;
        if !text.is_empty() && !self.store.require_pooled()?.peek().replica.is_empty() {
            return self.store.update_pooled(|record| record.replica = text).await;
        }
        self.refuse_if_rolling_back()?;
        // What one client has written is durable before the other has its turn.
        let _exclusive = self.requests.lock_exclusive().await;
        self.flush_alone().await?;
        self.store.update_pooled(|record| record.replica = text).await?;
        self.client.set(client_of(&self.store.record()));
        Ok(())
    }
}

impl View {
    pub(crate) fn of_snapshot(disk: Rc<VirtualDisk>, snapshot: SnapshotId, since: Option<SnapshotId>) -> Result<Self> {
        let pooled = disk.store.require_pooled()?;
        let ((era, size_bytes), since) = (pooled.era_of(snapshot)?, since.map(|it| pooled.era_of(it)).transpose()?);
        let snapshot = Snapshot { era, size_bytes, since: since.map(|(era, _)| era) };
        Ok(Self { disk, snapshot: Some(snapshot), requests: RwLock::default() })
    }

    pub(crate) fn of_receiver(disk: Rc<VirtualDisk>) -> Result<Self> {
        disk.refuse_if_rolling_back()?;
        if disk.client.get() != Some(Client::Receiver) {
            return Err(ErrorKind::InvalidRequest.because("the virtual disk is no replica"));
        }
        Ok(Self { disk, snapshot: None, requests: RwLock::default() })
    }

    pub(crate) fn is_of(&self, disk: &Rc<VirtualDisk>) -> bool {
        Rc::ptr_eq(&self.disk, disk)
    }

    /// With `durable`, a change is flushed before it completes.
    pub fn serve<'a>(&'a self, mut request: Request<'a>, durable: bool) -> Op<'a> {
        Op::new(async move {
            let _shared = self.requests.lock_shared().await;
            let Some(snapshot) = self.snapshot else {
                return self.disk.serve_for(Client::Receiver, request, durable).await;
            };
            let serve = async |snapshot: Snapshot, pooled: &Pooled| snapshot.serve(pooled, &mut request).await;
            let outcome = catch_panic(Op::new(self.disk.on_snapshot(move |_| Ok(snapshot), serve))).await;
            outcome.unwrap_or_else(|panic| Err(ErrorKind::panicked(&panic)))
        })
    }

    /// What a map request would not call a hole.
    pub(crate) async fn list(&self, from_bytes: u64, limit: u32) -> Result<Changes> {
        let snapshot = self.snapshot.expect("only snapshots are listed");
        let (limit, end_at) = (limit.clamp(1, MOST_LISTED) as usize, now() + LIST_FOR);
        let (mut ranges, mut next) = (Vec::new(), align_down(from_bytes, SECTOR_BYTES));
        // One more shows that the last has ended.
        while next < snapshot.size_bytes && ranges.len() <= limit && now() < end_at {
            let (range, most) = (next..snapshot.size_bytes.min(next + LISTED_AT_ONCE_BYTES), limit + 1 - ranges.len());
            let find = async |snapshot: Snapshot, pooled: &Pooled| snapshot.data_in(pooled, range.clone(), most).await;
            let (found, end) = self.disk.on_snapshot(|_| Ok(snapshot), find).await?;
            extents::append(&mut ranges, found.into_iter().map(Extent::from).collect::<Vec<_>>());
            next = end;
            next_turn().await;
        }
        next = ranges.drain(limit.min(ranges.len())..).next().map_or(next, |surplus| surplus.offset_bytes);
        Ok(Changes { ranges, next_bytes: (next < snapshot.size_bytes).then_some(next) })
    }
}

impl Engine {
    pub(crate) fn open_view(&self, view: View) -> OpenedView {
        let handle = self.loops.new_handle();
        let size_bytes = view.snapshot.map_or(view.disk.size_bytes(), |snapshot| snapshot.size_bytes);
        self.views.borrow_mut().insert(handle, Rc::new(view));
        OpenedView { handle, size_bytes }
    }

    pub(crate) async fn close_view(&self, handle: u32) -> Result {
        let view = self.views.borrow_mut().remove(&handle);
        if let Some(view) = view {
            drop(view.requests.lock_exclusive().await);
        }
        Ok(())
    }
}
