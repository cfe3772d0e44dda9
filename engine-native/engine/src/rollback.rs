//! Rolls a virtual disk back, by writing into it what has changed since a snapshot. So its history stays one line, and its
//! cache keeps all the rest.
//!
//! The catalog names the snapshot before the first write and until after the last flush, so a start goes on with it.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Barrier, Device, Error, ErrorKind, Op, Result, ZeroMode};
use hotblock_cache::Cache;
use hotblock_format::SnapshotId;
use hotblock_rt::{Signal, next_turn};

use crate::VirtualDisk;
use crate::backing_store::Home;
use crate::copying::{Source, Target};
use crate::pooled::Pooled;
use crate::protocol::NewSnapshot;
use crate::virtual_disk::client_of;

const RETRY_AFTER: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Rollback {
    is_running: Cell<bool>,
    done_bytes: Cell<u64>,
    /// How many attempts have ended, and the last one's error.
    attempts: RefCell<(u64, Option<Error>)>,
    changed: Signal,
}

/// What is written is not worth a place in the cache, unless it had one.
struct PastCache<'a>(&'a Cache);

impl Target for PastCache<'_> {
    fn put<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        Op::new(self.0.write_past(offset, from))
    }

    fn clear(&self, range: Range<u64>) -> Op<'_> {
        self.0.zero(range, ZeroMode::Full)
    }
}

fn goal_of(pooled: &Pooled) -> Option<SnapshotId> {
    pooled.peek().history.as_ref()?.rolling_back_to
}

impl VirtualDisk {
    pub(crate) fn refuse_if_rolling_back(&self) -> Result {
        self.client.get().map(drop).ok_or_else(|| ErrorKind::Busy.because("the virtual disk is being rolled back"))
    }

    /// Why hosts are not served, during a rollback.
    pub(crate) fn rollback_error(&self) -> Option<Error> {
        self.client.get().is_none().then(|| match &self.rollback.attempts.borrow().1 {
            None => ErrorKind::Offline.because("it is being rolled back"),
            Some(error) => ErrorKind::Offline.because(error).about("its rollback cannot go on for now"),
        })
    }

    pub(crate) fn rollback_progress(&self) -> Option<f64> {
        self.client.get().is_none().then(|| self.rollback.done_bytes.get() as f64 / self.size_bytes() as f64)
    }

    pub(crate) async fn roll_back(self: &Rc<Self>, snapshot: SnapshotId, keep: Option<NewSnapshot>) -> Result {
        let attempts = {
            let _turn = self.eras.turn.acquire().await;
            self.stopped().map_or(Ok(()), Err)?;
            let pooled = self.snapshots_home()?;
            let (era, keep) = (pooled.era_of(snapshot)?.0, keep.filter(|_| goal_of(&pooled).is_none()));
            if goal_of(&pooled).is_none() && pooled.is_thin() {
                let has_later = pooled.peek().snapshots().any(|other| other.era > era);
                self.check_room(&pooled, era, keep.is_some() || has_later).await?;
            }
            self.client.set(None);
            // A write that waits for a limit must not land after the rollback.
            self.admission.let_all_in().await;
            drop(self.requests.lock_exclusive().await);
            let begun = async {
                if let Some(keep) = keep {
                    self.take_snapshot(keep, None).await?;
                }
                let recorded = pooled.change(async move |pool, id| pool.set_rollback(id, Some(snapshot)).await).await;
                // Some labels may have it, and a start would then undo what hosts write from here on.
                recorded.inspect_err(|error| self.store.halt(error.clone()))
            };
            begun.await.inspect_err(|_| self.client.set(client_of(&pooled.peek())))?;
            self.resume_rollback();
            self.rollback.attempts.borrow().0
        };
        let (rollback, closed) = (&self.rollback, || ErrorKind::Offline.because("it goes on at the next opening"));
        self.tasks.until(&rollback.changed, || rollback.attempts.borrow().0 > attempts).await;
        let (count, error) = rollback.attempts.borrow().clone();
        if count > attempts { error.map_or(Ok(()), Err) } else { Err(closed()) }
    }

    /// A rollback that has begun keeps the virtual disk offline until it finds room. Unless the present is kept, what it
    /// has is taken to be overwritten.
    async fn check_room(&self, pooled: &Rc<Pooled>, era: u32, keeps_present: bool) -> Result {
        let home = Home::Pool(Rc::clone(pooled));
        let (source, mut next, mut bytes) = (Source { home: &home, snapshot: Some(era), base: Source::PRESENT }, 0, 0);
        let free_bytes = pooled.link.call(async |pool| Ok(pool.free_bytes())).await?;
        while next < self.size_bytes() && self.size_bytes() > free_bytes {
            let (parts, end) = source.next_parts(next..self.size_bytes()).await?;
            for (mut part, _) in parts.into_iter().filter(|(_, is_hole)| !is_hole) {
                while !keeps_present && !part.is_empty() {
                    let run = pooled.allocation_run(None, part.clone()).await?;
                    (part.start, bytes) = (part.start + run.bytes, bytes + if run.is_hole { run.bytes } else { 0 });
                }
                bytes += part.end - part.start;
            }
            next = end;
            next_turn().await;
            self.stopped().map_or(Ok(()), Err)?;
        }
        if bytes > free_bytes {
            return Err(ErrorKind::NotEnoughSpace
                .because(format_args!("the pool has {free_bytes} bytes free, and the rollback writes {bytes} bytes")));
        }
        Ok(())
    }

    /// Has the rollback that the record names carried out, if there is one.
    pub(crate) fn resume_rollback(self: &Rc<Self>) {
        self.rollback.changed.notify();
        if self.client.get().is_some() || self.rollback.is_running.replace(true) {
            return;
        }
        let this = Rc::clone(self);
        self.tasks.spawn(async move {
            let (rollback, goal) = (&this.rollback, || this.store.pooled().and_then(|pooled| goal_of(&pooled)));
            while let Some(snapshot) = goal().filter(|_| !this.tasks.stopping()) {
                let outcome = this.attempt_rollback(snapshot).await;
                if goal().is_some_and(|other| other != snapshot) {
                    continue;
                }
                rollback.attempts.replace_with(|(count, _)| (*count + 1, outcome.clone().err()));
                rollback.changed.notify();
                if outcome.is_err() {
                    this.tasks.until_or_after(&rollback.changed, RETRY_AFTER, || goal() != Some(snapshot)).await;
                }
            }
            rollback.is_running.set(false);
        });
    }

    async fn attempt_rollback(&self, snapshot: SnapshotId) -> Result {
        let (pooled, done_bytes) = (self.store.require_pooled()?, &self.rollback.done_bytes);
        let go_on = || match self.stopped() {
            None if goal_of(&pooled) != Some(snapshot) => Err(ErrorKind::Cancelled.because("another took its place")),
            stopped => stopped.map_or(Ok(()), Err),
        };
        let home = Home::Pool(Rc::clone(&pooled));
        let source = Source { home: &home, snapshot: Some(pooled.era_of(snapshot)?.0), base: Source::PRESENT };
        done_bytes.set(0);
        // The pool knows only of the changes that it has been given.
        if let Some(cache) = self.cache() {
            cache.write_back_now().await?;
        }
        while done_bytes.get() < self.size_bytes() {
            let (_shared, rest) = (self.requests.lock_shared().await, done_bytes.get()..self.size_bytes());
            go_on()?;
            done_bytes.set(match self.cache() {
                Some(cache) => source.copy_some(rest, &PastCache(&cache)).await?,
                None => source.copy_some(rest, &*self.store).await?,
            });
            next_turn().await;
        }
        Barrier::RolledBack.wait(self.flush()).await?;
        let _turn = self.eras.turn.acquire().await;
        go_on()?;
        pooled.change(async |pool, id| pool.set_rollback(id, None).await).await?;
        self.overwritten.look_up_again();
        self.client.set(client_of(&pooled.peek()));
        Ok(())
    }
}
