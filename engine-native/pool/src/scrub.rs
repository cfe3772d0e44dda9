//! Reads all that was written, a group at a time, and then all the metadata.

use std::cell::Cell;

use hotblock_block::{ErrorKind, Result, align_down};
use hotblock_format::{CHUNK_BYTES, DiskId};
use hotblock_raid::{MemberSlot, ScrubResult};
use hotblock_rt::{Signal, now};

use crate::Pool;
use crate::disks::group::Group;

/// The group that is being read, and its part of the whole scrub, from 0 to 1.
#[derive(Clone, Copy)]
struct Stage {
    group: u32,
    start: f64,
    share: f64,
    /// Of that part, where no array keeps it.
    progress: f64,
}

#[derive(Default)]
pub(crate) struct Scrubbing {
    stage: Cell<Option<Stage>>,
    is_cancelled: Cell<bool>,
    ended: Signal,
}

impl Scrubbing {
    pub async fn await_end(&self) {
        self.ended.until(|| self.stage.get().is_none()).await;
    }
}

struct Running<'a>(&'a Scrubbing);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.stage.set(None);
        self.0.ended.notify();
    }
}

impl Pool {
    /// `from` is a progress that an earlier scrub had reached. Returns each group's id with what was found there.
    pub async fn scrub(&self, from: f64) -> Result<Vec<(u32, ScrubResult)>> {
        let groups = self.store.zones.groups();
        if self.scrubbing.stage.get().is_some() {
            return Err(ErrorKind::AlreadyExists.because("the pool is being scrubbed already"));
        }
        if groups
            .iter()
            .filter_map(|group| group.array())
            .any(|array| !array.members.slots().iter().all(MemberSlot::is_current))
        {
            return Err(
                ErrorKind::Offline.because("a scrub needs all of the pool's disks; replace or rebuild them first")
            );
        }
        let (_running, mut start, mut found) = (Running(&self.scrubbing), 0.0, Vec::new());
        self.scrubbing.is_cancelled.set(false);
        let all_bytes: u64 = groups.iter().map(|group| group.volume().size_bytes()).sum();
        for group in &groups {
            let share = group.volume().size_bytes() as f64 / all_bytes as f64;
            let progress = ((from - start) / share).clamp(0.0, 1.0);
            self.scrubbing.stage.set(Some(Stage { group: group.id, start, share, progress }));
            self.go_on_scrubbing()?;
            let result = match group.array() {
                Some(array) => array.scrub(progress).await,
                None => self.scrub_stripes(group, progress).await,
            };
            if self.group(group.id).is_ok() {
                found.push((group.id, result?));
            }
            start += share;
        }
        self.scrubbing.stage.update(|stage| stage.map(|stage| Stage { progress: 1.0, ..stage }));
        let checkpointer = &self.areas.checkpointer;
        checkpointer.survey(true).await?;
        checkpointer.checkpoint().await?;
        self.find_owners().await.map(|()| found)
    }

    fn go_on_scrubbing(&self) -> Result {
        if self.scrubbing.is_cancelled.get() || self.labels.tasks.stopping() {
            return Err(ErrorKind::Cancelled.because("the scrub was cancelled, or the pool was closed"));
        }
        Ok(())
    }

    async fn scrub_stripes(&self, group: &Group, from: f64) -> Result<ScrubResult> {
        let (mut found, volume_bytes) = (ScrubResult::default(), group.volume().size_bytes());
        let mut zones = self.store.zones.of_group(group.id);
        zones.sort_by_key(|zone| zone.layout.offset_bytes);
        for zone in zones {
            let mut rest = zone.layout.addresses_in(&((from * volume_bytes as f64) as u64..volume_bytes));
            rest.start = align_down(rest.start, CHUNK_BYTES);
            while !rest.is_empty() {
                let (began, progress) = (now(), zone.layout.offset_of(rest.start) as f64 / volume_bytes as f64);
                self.scrubbing.stage.update(|stage| stage.map(|stage| Stage { progress, ..stage }));
                self.go_on_scrubbing()?;
                let step = self.store.examine(rest.clone()).await?;
                (rest.start, found.checked_bytes) = (step.end, found.checked_bytes + step.read_bytes);
                self.store.pace.rest(&self.labels.tasks, began).await;
            }
        }
        Ok(found)
    }

    /// Rewrites what is undecided on one member from the others.
    pub async fn distrust(&self, disk: DiskId) -> Result<Vec<(u32, ScrubResult)>> {
        let (group, array, slot) = self.slot_of(disk)?;
        let found = array.distrust(slot).await;
        self.store.checksums.doubt.has_work.ring();
        self.find_owners().await?;
        Ok(vec![(group.id, found?)])
    }

    pub fn cancel_scrub(&self) {
        self.scrubbing.is_cancelled.set(true);
        self.store.zones.groups().iter().filter_map(|group| group.array()).for_each(|array| array.cancel_scrub());
    }

    /// From 0 to 1, while one runs.
    pub fn scrub_progress(&self) -> Option<f64> {
        let stage = self.scrubbing.stage.get()?;
        let own = self.group(stage.group).ok().and_then(|group| group.array()?.scrub_progress());
        Some((stage.start + stage.share * own.unwrap_or(stage.progress)).min(1.0))
    }
}
