//! Reads data for the sake of its checksums: after a crash, after a migration, and to scrub a group without redundancy.

use std::ops::Range;

use hotblock_block::{Buffer, MIB, PAGE_BYTES, Result, align_down};
use hotblock_format::{BAND_BYTES, Ranges};

use super::checksums::pages;
use super::reading::Adopt;
use super::store::Store;
use crate::metadata::zones::Zone;
use crate::{PAGE, length};

/// Hosts' writes there wait meanwhile.
const STEP_BYTES: u64 = 4 * MIB;

/// One step's outcome.
#[derive(Default)]
pub(crate) struct Examined {
    /// Where the next begins.
    pub end: u64,
    pub read_bytes: u64,
}

impl Store {
    /// Goes through the beginning of a range of whole pages. What it can read is out of doubt, and has a checksum if there
    /// is a place for one. What it cannot read stays in doubt if it has none.
    pub async fn examine(&self, range: Range<u64>) -> Result<Examined> {
        self.labels.check_running()?;
        let first = self.zones.first_written(range.clone());
        let start = first.as_ref().map_or(range.end, |(_, first)| *first);
        // A first write that is in flight there brings its own checksums.
        self.checksums.doubt.ranges.borrow_mut().remove(&(range.start..start));
        let Some((zone, _)) = first else { return Ok(Examined { end: range.end, read_bytes: 0 }) };
        let band_end = (align_down(start, BAND_BYTES) + BAND_BYTES).min(zone.layout.addresses().end);
        let step = start..range.end.min(band_end).min(start + STEP_BYTES);
        let (_lock, mut unread, mut read_bytes) = (self.locks.lock(step.clone()).await, Ranges::default(), 0);
        let _pins = self.checksums.pin(&zone, &step).await?;
        let data: Vec<_> = self.zones.metadata.borrow().gaps(step.clone()).collect();
        for mut rest in data {
            while let Some(run) = zone.strips.first_run(&rest, true) {
                (rest.start, read_bytes) = (run.end, read_bytes + length(&run) as u64);
                if self.examine_run(&zone, run.clone()).await.is_ok() {
                    continue;
                }
                for page in run.step_by(PAGE).map(|at| at..at + PAGE_BYTES) {
                    if self.examine_run(&zone, page.clone()).await.is_err() {
                        self.labels.check_running()?;
                        zone.group.require_answer(zone.layout.offset_of(page.start)).await?;
                        unread.insert(page);
                    }
                }
            }
        }
        let doubt = &mut *self.checksums.doubt.ranges.borrow_mut();
        unread.gaps(step.clone()).for_each(|read| doubt.remove(&read));
        let unsummed = unread
            .iter()
            .flat_map(|run| run.step_by(PAGE))
            .filter(|&at| at < zone.checksummed_end() && self.tables.checksum(at).is_none());
        unsummed.for_each(|at| doubt.insert(at..at + PAGE_BYTES));
        Ok(Examined { end: step.end, read_bytes })
    }

    async fn examine_run(&self, zone: &Zone, run: Range<u64>) -> Result {
        let (group, offsets, mut bytes) = (&zone.group, zone.offsets_of(&run), Buffer::zeroed(length(&run)));
        let has_checksums = run.start < zone.checksummed_end();
        let lacks_some = has_checksums && run.clone().step_by(PAGE).any(|at| self.tables.checksum(at).is_none());
        if group.withholds(&offsets) {
            return group.volume().read(offsets.start, &mut bytes).await;
        }
        if lacks_some
            || group.volume().read(offsets.start, &mut bytes).await.is_err()
            || !self.checksums.all_match(run.start, &bytes)
        {
            self.resolve(
                zone,
                run.start,
                &mut bytes,
                if has_checksums { Adopt::DoubtfulAndUnknown } else { Adopt::Doubtful },
            )
            .await?;
        }
        if group.lost.borrow().overlaps(&offsets)
            && pages(run.start, &bytes).all(|(at, page)| self.checksums.judge(zone, at, page).is_sound())
        {
            self.strike_off(group, offsets).await?;
        }
        Ok(())
    }
}
