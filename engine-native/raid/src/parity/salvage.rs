//! Gets a row's data whatever disks are out or unreadable. The caller holds the columns.

use std::ops::Range;

use hotblock_block::{Buffer, ErrorKind, Result};
use hotblock_rt::join_all;

use super::{Parity, code};

impl Parity {
    pub(super) async fn read_columns(&self, row: u64, strip: usize, columns: &Range<u64>) -> Result<Buffer> {
        let mut bytes = Buffer::zeroed((columns.end - columns.start) as usize);
        self.members.read(self.slot_of(row, strip), row, columns.start, &mut bytes).await.map(|()| bytes)
    }

    /// Also fails if it is data that does not pass its checksums.
    pub(super) async fn read_sound(&self, row: u64, strip: usize, columns: &Range<u64>) -> Result<Buffer> {
        let bytes = self.read_columns(row, strip, columns).await?;
        self.require_sound(row, strip, columns, &bytes).map(|()| bytes)
    }

    pub(super) fn require_sound(&self, row: u64, strip: usize, columns: &Range<u64>, bytes: &[u8]) -> Result {
        let offset = self.in_volume(row, strip, columns).start;
        if strip >= self.members.data_disks || self.members.damage.is_sound(offset, bytes) {
            return Ok(());
        }
        Err(ErrorKind::Io.because(format_args!("the pool's data at {offset} fails its checksum")))
    }

    /// All the data strips, over whole pages. What a disk could not read is rewritten, with zeros if it is lost.
    pub(super) async fn salvage(&self, row: u64, columns: &Range<u64>) -> Result<Vec<Buffer>> {
        if let Ok(data) = self.salvage_once(row, columns, false).await {
            return Ok(data);
        }
        // The disks' bad sectors may lie apart, or one of them may have given wrong data.
        Box::pin(self.check(row, columns, None)).await?;
        self.salvage_once(row, columns, true).await
    }

    /// Once it `is_checked`, what fails its checksum is either listed or newer than that.
    async fn salvage_once(&self, row: u64, columns: &Range<u64>, is_checked: bool) -> Result<Vec<Buffer>> {
        self.members.check_running()?;
        let (width, bytes) = (self.members.data_disks, columns.end - columns.start);
        // As many parities as are sure to be needed are read along with the data.
        let absent = (0..width).filter(|&strip| !self.holds(row, strip)).count();
        let mut held = self.parities().filter(|parity| self.holds(row, width + parity));
        let first: Vec<_> = (0..width).chain(held.by_ref().take(absent).map(|parity| width + parity)).collect();
        let mut read =
            join_all(first.iter().map(async |&strip| (strip, self.read_columns(row, strip, columns).await.ok()))).await;
        while read.iter().filter(|(_, bytes)| bytes.is_some()).count() < width {
            let offset = row * self.members.row_bytes() + columns.start;
            let lost = || format!("too many disks cannot read their part of the pool's stripe at {offset}");
            let strip = width + held.next().ok_or_else(|| ErrorKind::Io.because(lost()))?;
            read.push((strip, self.read_columns(row, strip, columns).await.ok()));
        }
        let failed: Vec<_> = read.iter().filter(|(_, bytes)| bytes.is_none()).map(|(strip, _)| *strip).collect();
        let parities = read.split_off(width).into_iter().filter_map(|(strip, bytes)| Some((strip - width, bytes?)));
        let mut data: Vec<_> =
            read.into_iter().map(|(_, read)| read.unwrap_or_else(|| Buffer::zeroed(bytes as usize))).collect();
        let solved = &failed[..failed.partition_point(|&strip| strip < width)];
        code::solve(&mut data, solved, &parities.collect::<Vec<_>>());
        self.members.check_running()?;
        if !is_checked {
            data.iter().enumerate().try_for_each(|(strip, bytes)| self.require_sound(row, strip, columns, bytes))?;
        }
        if !solved.is_empty() {
            self.suspect(row, solved, columns).await?;
        }
        for strip in failed.into_iter().filter(|&strip| self.holds(row, strip)) {
            let parity = strip.checked_sub(width).map(|parity| code::encode(parity, &data));
            let content = parity.as_ref().unwrap_or_else(|| &data[strip]);
            self.members.repair(self.slot_of(row, strip), row, columns.start, content).await;
        }
        Ok(data)
    }
}
