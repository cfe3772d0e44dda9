//! Hands a virtual disk from one loop to another, by closing it there and opening it here.
//!
//! Everything that hosts have written is durable before it closes, so a failure or a crash at any step costs them nothing.

use std::rc::Rc;
use std::sync::Arc;

use hotblock_block::{Counter, ErrorKind, Result};
use hotblock_cache::Cache;
use hotblock_format::{PoolId, VirtualDiskId};

use crate::heat::Heat;
use crate::protocol::{Backing, DiskRef, VirtualDiskStatus};
use crate::traffic::Traffic;
use crate::{Engine, VirtualDisk, status};

/// What an open virtual disk has beside what its disks hold.
#[derive(Clone)]
pub(crate) struct Belongings {
    pub handle: u32,
    /// The loop that had it may still be able to open an SSD that another cannot.
    pub needs_all_ssds: bool,
    reads: Traffic,
    writes: Traffic,
    heat: Heat,
    counts: Vec<u64>,
    conditions: Option<(bool, Option<u64>)>,
}

fn is_whole_on(cache: &Cache, ssds: &[DiskRef]) -> bool {
    let is_given = |id| ssds.iter().any(|ssd| ssd.id == id);
    cache.health().iter().flatten().all(|ssd| ssd.error.is_none() && is_given(ssd.id))
        && cache.trouble().is_none()
        && !cache.has_loss()
}

impl VirtualDisk {
    fn counters(&self) -> impl Iterator<Item = &Counter> {
        let cache = &self.env.counters;
        [
            &self.failed_requests,
            &self.admission.limit_wait_micros,
            &self.store.read_bytes,
            &self.store.write_bytes,
            &cache.read_hit_bytes,
            &cache.prefetch_hit_bytes,
            &cache.forgone_hit_bytes,
            &cache.warmed_bytes,
            &cache.ssd_write_bytes,
            &cache.checksum_errors,
        ]
        .into_iter()
    }

    fn belongings(&self) -> Belongings {
        Belongings {
            handle: self.handle,
            needs_all_ssds: true,
            reads: self.reads.borrow().clone(),
            writes: self.writes.borrow().clone(),
            heat: self.heat.borrow().clone(),
            counts: self.counters().map(Counter::get).collect(),
            conditions: self.conditions.get(),
        }
    }

    /// Before its cache is opened.
    pub(crate) fn inherit(&self, belongings: Belongings) {
        self.reads.replace(belongings.reads);
        self.writes.replace(belongings.writes);
        self.heat.replace(belongings.heat);
        self.counters().zip(belongings.counts).for_each(|(counter, count)| counter.add(count));
        belongings.conditions.inspect(|&(seeks, rated_bytes_per_day)| self.set_conditions(seeks, rated_bytes_per_day));
    }
}

impl Engine {
    pub(crate) async fn hand_over_virtual_disk(
        &self,
        id: VirtualDiskId,
        ssds: Vec<DiskRef>,
        sample_file: Option<String>,
    ) -> Result<VirtualDiskStatus> {
        let _handover = self.handovers.lock_shared().await;
        if self.is_closing.get() {
            return Err(ErrorKind::Offline.because("the engine is stopping"));
        }
        let (here, transit) = (self.mailbox(), self.loops.virtual_disks.begin_transit(id));
        let transit = transit.ok_or_else(|| ErrorKind::Busy.because("it is not open, or a command is using it"))?;
        if Arc::ptr_eq(&transit.from, here) {
            return self.virtual_disk(id).map(|disk| status::of_virtual_disk(&disk));
        }
        let offered = ssds.clone();
        let (pool, belongings) =
            transit.from.ask(here, async move |engine: Rc<Self>| engine.give_up(id, &offered).await).await?;
        let open = |needs_all_ssds| {
            let (ssds, sample_file) = (ssds.clone(), sample_file.clone());
            let belongings = Some(Belongings { needs_all_ssds, ..belongings.clone() });
            async move |engine: Rc<Self>| engine.open_here(id, Backing::Pool(pool), ssds, sample_file, belongings).await
        };
        let opened = here.ask(here, open(true)).await;
        if opened.is_err() {
            // If that fails too, the status shows that it is closed.
            let _ = transit.from.ask(here, open(false)).await;
        }
        opened
    }

    /// Closes the virtual disk, unless it would not come back as it is.
    async fn give_up(&self, id: VirtualDiskId, ssds: &[DiskRef]) -> Result<(PoolId, Belongings)> {
        let _turn = self.turn(id.0).await;
        let disk = self.virtual_disk(id)?;
        self.check_handover(&disk, ssds)?;
        let exclusive = disk.requests.lock_exclusive().await;
        disk.flush_alone().await?;
        let pool = self.check_handover(&disk, ssds)?;
        drop(exclusive);
        self.let_go(id).await;
        Ok((pool, disk.belongings()))
    }

    /// Returns its pool.
    fn check_handover(&self, disk: &Rc<VirtualDisk>, ssds: &[DiskRef]) -> Result<PoolId> {
        let only_pooled = || ErrorKind::NotSupported.because("only a virtual disk in a pool can change loops");
        let pool = disk.store.pooled().ok_or_else(only_pooled)?.pool;
        disk.stopped().or_else(|| disk.store.error()).map_or(disk.refuse_if_rolling_back(), Err)?;
        if self.views.borrow().values().any(|view| view.is_of(disk)) {
            return Err(ErrorKind::Busy.because("one of its snapshots is being read, or it is receiving one"));
        }
        if disk.admission.is_delaying() {
            return Err(ErrorKind::Busy.because("requests are waiting for its limits"));
        }
        match disk.cache() {
            Some(cache) if cache.loading_progress().is_some() => Err(ErrorKind::Busy.because("its cache is loading")),
            Some(cache) if !is_whole_on(&cache, ssds) => Err(ErrorKind::Busy.because("its cache is not whole")),
            _ => Ok(pool),
        }
    }
}
