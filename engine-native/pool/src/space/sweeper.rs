//! Frees what no virtual disk owns any more: released extents, and maps that the catalog does not name.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{ErrorKind, Result};
use hotblock_format::CHUNK_BYTES;
use hotblock_rt::{Doorbell, PendingWork, Semaphore, Signal, next_turn};

use super::accounts::Accounts;
use crate::data::store::Store;

const RETRY_AFTER: Duration = Duration::from_secs(30);

pub(crate) struct Sweeper {
    store: Rc<Store>,
    accounts: Rc<Accounts>,
    work: PendingWork,
    has_work: Doorbell,
    swept: Signal,
    turn: Semaphore,
}

impl Sweeper {
    pub fn new(store: &Rc<Store>, accounts: &Rc<Accounts>) -> Self {
        let (work, has_work, swept, turn) = Default::default();
        Self { store: Rc::clone(store), accounts: Rc::clone(accounts), work, has_work, swept, turn }
    }

    /// Waits for the sweep, but for no longer than that.
    pub async fn sweep_within(&self, limit: Duration) {
        self.work.request();
        self.has_work.ring();
        self.swept.until_or_after(limit, || !self.work.is_pending()).await;
    }

    pub async fn run(self: Rc<Self>) {
        let tasks = &self.store.labels.tasks;
        while tasks.answer(&self.has_work).await {
            while self.work.complete(self.sweep()).await.is_err()
                && tasks.answer_or_after(&self.has_work, RETRY_AFTER).await
            {}
            self.swept.notify();
        }
    }

    pub async fn sweep(&self) -> Result {
        let (store, accounts, _turn) = (&self.store, &self.accounts, self.turn.acquire().await);
        let released = store.labels.catalog.borrow().released.clone();
        if !released.is_empty() {
            for range in released.iter() {
                let _lock = store.locks.lock(range.clone()).await;
                store.clear(range.clone()).await?;
                store.zones.metadata.borrow_mut().remove(&range);
            }
            store.log.commit().await?;
            store
                .labels
                .rearrange(None, |catalog| {
                    let _: () = released.iter().for_each(|range| catalog.released.remove(&range));
                    Ok(())
                })
                .await?;
            released.iter().for_each(|range| accounts.chunks.release(range));
        }
        let mut unnamed: BTreeSet<_> = accounts.maps.numbers().into_iter().collect();
        store
            .labels
            .catalog
            .borrow()
            .records()
            .flat_map(|record| record.maps())
            .for_each(|map| _ = unnamed.remove(&map));
        for map in unnamed.into_iter().filter(|map| !accounts.all.borrow().contains_key(map)) {
            self.free_map(map).await?;
        }
        store.checksums.doubt.has_work.ring();
        Ok(())
    }

    async fn free_map(&self, map: u32) -> Result {
        let (store, maps, mut from) = (&self.store, &self.accounts.maps, 0);
        while let Some(number) = maps.next_leaf(map, from) {
            from = number + 1;
            let leaf = match maps.hold(map, number).await {
                Ok(Some(leaf)) => leaf,
                Err(error) if error.kind != ErrorKind::DamagedMetadata => return Err(error),
                // Nothing tells which chunks a lost leaf had, so they stay taken.
                _ => continue,
            };
            if !leaf.has_chunks() {
                leaf.clear(&mut store.log.begin().await?);
            }
            for (chunk, address) in leaf.entries() {
                let (zone, _lock) = (store.zones.at(address)?, store.locks.lock(address..address + CHUNK_BYTES).await);
                let transaction = &mut store.log.begin().await?;
                store.clear_in(&zone, address..address + CHUNK_BYTES, transaction);
                leaf.set(chunk, None, transaction);
                self.accounts.chunks.release(address..address + CHUNK_BYTES);
            }
            next_turn().await;
            if store.labels.tasks.stopping() {
                return Err(ErrorKind::Cancelled.because("the pool was closed"));
            }
        }
        Ok(())
    }
}
