//! Reads, and what becomes of a page that does not match its checksum.

use std::ops::Range;

use hotblock_block::{Buffer, ErrorKind, Op, PAGE_BYTES, Result, align_down, align_out};
use hotblock_format::table::data_checksum;
use hotblock_format::{DamageRecord, Ranges};
use hotblock_raid::Judgement;
use hotblock_rt::try_all;

use super::checksums::pages;
use super::store::Store;
use crate::disks::group::{Group, TRIES};
use crate::metadata::zones::Zone;
use crate::{PAGE, length};

/// Which pages are given the checksum of what they hold, once their redundancy has had its say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Adopt {
    Doubtful,
    DoubtfulAndUnknown,
}

impl Store {
    pub async fn read(&self, address: u64, mut into: &mut [u8]) -> Result {
        let mut reads = Vec::new();
        for (zone, mut rest) in self.zones.pieces(address..address + into.len() as u64) {
            while !rest.is_empty() {
                let run = zone.strips.first_run(&rest, true).unwrap_or(rest.end..rest.end);
                into.split_off_mut(..length(&(rest.start..run.start))).unwrap_or_default().fill(0);
                let (zone, part) = (zone.clone(), into.split_off_mut(..length(&run)).unwrap_or_default());
                reads.extend(
                    (!run.is_empty()).then(|| Op::new(async move { self.read_written(&zone, run.start, part).await })),
                );
                rest.start = run.end;
            }
        }
        let outcome = try_all(reads).await;
        if into.is_empty() {
            outcome
        } else {
            Err(ErrorKind::DamagedMetadata.because(format_args!("the pool has no address {address}")))
        }
    }

    async fn read_written(&self, zone: &Zone, address: u64, into: &mut [u8]) -> Result {
        let range = address..address + into.len() as u64;
        let (_pins, whole) = (self.checksums.pin(zone, &range).await?, align_out(&range, PAGE_BYTES));
        if whole == range {
            return self.read_checked(zone, address, into).await;
        }
        // Beside what is asked for, a page without a checksum may have sectors that are lost.
        let is_summed = |at: u64| self.tables.checksum(align_down(at, PAGE_BYTES)).is_some();
        let start = if is_summed(range.start) { whole.start } else { range.start };
        let mut wide = Buffer::zeroed(length(&(start..if is_summed(range.end - 1) { whole.end } else { range.end })));
        self.read_checked(zone, start, &mut wide).await?;
        into.copy_from_slice(&wide[length(&(start..address))..][..into.len()]);
        Ok(())
    }

    #[inline]
    async fn read_checked(&self, zone: &Zone, address: u64, into: &mut [u8]) -> Result {
        match zone.group.volume().read(zone.layout.offset_of(address), into).await {
            Ok(()) if self.checksums.all_match(address, into) => Ok(()),
            Err(error) if zone.group.array().is_some() => Err(error),
            _ => {
                let _lock = self.locks.lock(align_out(&(address..address + into.len() as u64), PAGE_BYTES)).await;
                Box::pin(self.resolve(zone, address, into, Adopt::Doubtful)).await
            }
        }
    }

    /// Reads written pages of one band with every care. The caller has them locked, and their checksums pinned.
    pub async fn resolve(&self, zone: &Zone, address: u64, into: &mut [u8], adopt: Adopt) -> Result {
        let (group, offsets) = (&zone.group, zone.offsets_of(&(address..address + into.len() as u64)));
        if let Some(array) = group.array() {
            array.check(align_out(&offsets, PAGE_BYTES)).await?;
        }
        if let Err(error) = group.volume().read(offsets.start, into).await {
            return self
                .name_unreadable(zone, align_out(&(address..address + into.len() as u64), PAGE_BYTES))
                .await
                .and(Err(error));
        }
        let (mut wrong, mut adopted) = (Ranges::default(), Vec::new());
        for (at, page) in pages(address, into) {
            let place = zone.offsets_of(&(at..at + PAGE_BYTES));
            match self.checksums.judge(zone, at, page) {
                Judgement::Wrong => wrong.insert(place),
                Judgement::Doubtful => adopted.push((at, data_checksum(page))),
                Judgement::Unknown if adopt == Adopt::DoubtfulAndUnknown => adopted.push((at, data_checksum(page))),
                _ => {}
            }
        }
        for run in adopted.chunk_by(|a, b| a.0 + PAGE_BYTES == b.0).flat_map(|run| run.chunks(512)) {
            let sums: Vec<_> = run.iter().map(|(_, sum)| *sum).collect();
            self.tables.set_checksums(run[0].0, &sums, &mut self.log.begin().await?);
        }
        let Some(first) = wrong.iter().next() else { return Ok(()) };
        let news: Ranges = wrong.iter().flat_map(|range| group.lost.borrow().gaps(range).collect::<Vec<_>>()).collect();
        news.iter().flat_map(|range| range.step_by(PAGE)).for_each(|offset| group.count_checksum_error(offset));
        self.list_as_lost(group, &news).await?;
        Err(ErrorKind::Io.because(format_args!(
            "the pool's data at {} fails its checksum, and has no other copy; writing there mends that",
            first.start
        )))
    }

    /// Lists the bad sectors of a RAID 0 group whose disks work otherwise.
    async fn name_unreadable(&self, zone: &Zone, addresses: Range<u64>) -> Result {
        let (group, mut page, mut unreadable) = (&zone.group, Buffer::zeroed(PAGE), Ranges::default());
        // What is listed cannot be excused by a crash any more, so what may need that is left out.
        let certain: Vec<_> =
            self.checksums.doubt.ranges.borrow().gaps(addresses).filter(|_| group.array().is_none()).collect();
        'pages: for offset in certain.iter().flat_map(|run| zone.offsets_of(run).step_by(PAGE)) {
            for _ in 0..if group.lost.borrow().overlaps(&(offset..offset + 1)) { 0 } else { TRIES } {
                if group.volume().read(offset, &mut page).await.is_ok() {
                    continue 'pages;
                }
                group.require_answer(offset).await?;
            }
            unreadable.insert(offset..offset + PAGE_BYTES);
        }
        self.list_as_lost(group, &unreadable).await
    }

    /// For RAID 0. A list that is full takes no more: hosts get their errors all the same.
    async fn list_as_lost(&self, group: &Group, offsets: &Ranges) -> Result {
        let most_ranges = DamageRecord::MOST_RANGES / self.zones.groups().len();
        let is_news = offsets.iter().any(|range| !group.lost.borrow().covers(&range));
        if group.array().is_some() || !is_news || group.lost.borrow().count() >= most_ranges {
            return Ok(());
        }
        self.edit_list(group, |lost| offsets.iter().take(most_ranges).for_each(|range| lost.insert(range))).await
    }

    /// For RAID 0, once these pages are durably right.
    pub async fn strike_off(&self, group: &Group, offsets: Range<u64>) -> Result {
        self.edit_list(group, |lost| lost.remove(&offsets)).await
    }

    async fn edit_list(&self, group: &Group, edit: impl Fn(&mut Ranges)) -> Result {
        let in_label = |record: &mut hotblock_format::RaidGroup| edit(&mut record.damage.lost);
        self.labels
            .change(None, |catalog| {
                let _: () = catalog.group_mut(group.id).into_iter().for_each(in_label);
                Ok(())
            })
            .await?;
        edit(&mut group.lost.borrow_mut());
        Ok(())
    }
}
