//! Virtual disks' limits, and who waits for what. [`hotblock_fair`] does the waiting.

use hotblock_block::{ErrorKind, Result};
use hotblock_fair::Rates;
use hotblock_format::{Limits, VirtualDiskId};
use uuid::Uuid;

use crate::protocol::{BottleneckKind, Contender};
use crate::{Engine, Request};

impl Request<'_> {
    /// The bytes that it counts for. Nothing for one that is never held back.
    #[inline]
    pub(crate) fn admitted_bytes(&self) -> Option<u64> {
        match self {
            Self::Read { into, .. } => Some(into.len() as u64),
            Self::Write { from, .. } => Some(from.len() as u64),
            Self::CompareAndWrite { new, .. } => Some(new.len() as u64),
            Self::Discard { .. } | Self::Zero { .. } => Some(0),
            Self::Flush | Self::Map { .. } => None,
        }
    }
}

impl Engine {
    pub(crate) async fn set_limits(&self, id: VirtualDiskId, limits: Limits) -> Result {
        if !limits.are_possible() {
            return Err(ErrorKind::InvalidRequest.because("a limit must be above zero"));
        }
        let _turn = self.turn(id.0).await;
        let disk = self.virtual_disk(id)?;
        disk.store.set_limits(limits).await?;
        disk.admission.set_limits(limits);
        disk.copy_state().await;
        Ok(())
    }

    pub(crate) fn contention(&self) -> Vec<Contender> {
        let mut all = Vec::new();
        let mut add = |virtual_disk, kind, id: Option<Uuid>, rates: Option<Rates>| {
            all.extend(rates.map(|Rates { requests_per_second, service_per_second, waiting }| Contender {
                virtual_disk,
                kind,
                id,
                requests_per_second,
                service_per_second,
                waiting,
            }));
        };
        for (id, pool) in self.pools.borrow().iter() {
            pool.contention()
                .into_iter()
                .for_each(|(disk, rates)| add(disk, BottleneckKind::Pool, Some(id.0), Some(rates)));
        }
        for disk in self.virtual_disks.borrow().values() {
            if let Some(tenancy) = disk.tenancy() {
                add(disk.id, BottleneckKind::SharedCache, Some(tenancy.shared.id.0), tenancy.recent.rates());
            }
            add(disk.id, BottleneckKind::Loop, None, disk.admission.of_loop.rates());
            add(disk.id, BottleneckKind::Limits, None, disk.admission.of_limits.rates());
        }
        all
    }
}
