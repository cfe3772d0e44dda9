//! Gets a row's data whatever disks are out or unreadable, and checks its parity. The caller holds the columns.

use std::ops::Range;

use hotblock_block::{Buffer, ErrorKind, PAGE_BYTES, Result, split_at_multiples};
use hotblock_rt::join_all;

use super::galois::add_times;
use super::{Parity, code};
use crate::{Findings, STRIP_BYTES};

const PAGE: usize = PAGE_BYTES as usize;

impl Parity {
    pub(super) async fn read_columns(&self, row: u64, strip: usize, columns: &Range<u64>) -> Result<Buffer> {
        let mut bytes = Buffer::zeroed((columns.end - columns.start) as usize);
        self.members.read(self.seat_of(row, strip), row, columns.start, &mut bytes).await.map(|()| bytes)
    }

    /// All the data strips. What a disk could not read is rewritten.
    pub(super) async fn salvage(&self, row: u64, columns: &Range<u64>) -> Result<Vec<Buffer>> {
        match self.salvage_once(row, columns).await {
            Err(_) if columns.end - columns.start > PAGE_BYTES => {}
            result => return result.map(|(data, _)| data),
        }
        // The disks' bad sectors may lie apart.
        let bytes = (columns.end - columns.start) as usize;
        let mut data: Vec<_> = (0..self.members.data_disks).map(|_| Buffer::zeroed(bytes)).collect();
        for page in split_at_multiples(columns.clone(), PAGE_BYTES) {
            for (whole, part) in data.iter_mut().zip(self.salvage_once(row, &page).await?.0) {
                whole[(page.start - columns.start) as usize..][..PAGE].copy_from_slice(&part);
            }
        }
        Ok(data)
    }

    /// Also returns how many bytes it rewrote.
    async fn salvage_once(&self, row: u64, columns: &Range<u64>) -> Result<(Vec<Buffer>, u64)> {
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
        code::solve(
            &mut data,
            &failed[..failed.partition_point(|&strip| strip < width)],
            &parities.collect::<Vec<_>>(),
        );
        self.members.check_running()?;
        let mut repaired = 0;
        for strip in failed.into_iter().filter(|&strip| self.holds(row, strip)) {
            let parity = strip.checked_sub(width).map(|parity| code::encode(parity, &data));
            let content = parity.as_ref().unwrap_or_else(|| &data[strip]);
            self.members.repair(self.seat_of(row, strip), row, columns.start, content).await;
            repaired += bytes;
        }
        Ok((data, repaired))
    }

    pub(super) async fn check(&self, row: u64) -> Result<Findings> {
        let mut findings = Findings { checked_bytes: self.members.row_bytes(), ..Findings::default() };
        if let Ok(found) = self.check_columns(row, &(0..STRIP_BYTES)).await {
            findings += found;
            return Ok(findings);
        }
        for page in split_at_multiples(0..STRIP_BYTES, PAGE_BYTES) {
            let lost = Findings { lost_bytes: PAGE_BYTES, ..Findings::default() };
            findings += self.check_columns(row, &page).await.unwrap_or(lost);
        }
        self.members.check_running().map(|()| findings)
    }

    /// With two parities, one damaged data strip gives itself away. Otherwise the data stands, as hosts may have read it.
    async fn check_columns(&self, row: u64, columns: &Range<u64>) -> Result<Findings> {
        let width = self.members.data_disks;
        let (mut data, repaired_bytes) = self.salvage_once(row, columns).await?;
        let mut findings = Findings { repaired_bytes, ..Findings::default() };
        let mut sums = Vec::new();
        for (parity, stored) in join_all(self.parities().map(|parity| self.read_columns(row, width + parity, columns)))
            .await
            .into_iter()
            .enumerate()
        {
            let stored = match stored {
                Ok(stored) => stored,
                Err(_) => {
                    let fresh = code::encode(parity, &data);
                    self.members.repair(self.seat_of(row, width + parity), row, columns.start, &fresh).await;
                    findings.repaired_bytes += fresh.len() as u64;
                    fresh
                }
            };
            sums.push(code::syndrome(parity, &stored, &data));
        }
        for at in (0..data[0].len()).step_by(PAGE) {
            let sums: Vec<_> = sums.iter().map(|sum| &sum[at..at + PAGE]).collect();
            let wrong: Vec<_> = self.parities().filter(|&parity| *sums[parity] != [0; PAGE]).collect();
            let offset = self.members.offset(row, columns.start + at as u64);
            findings.mismatched_bytes += if wrong.is_empty() { 0 } else { PAGE_BYTES };
            if let Some(strip) = (wrong.len() == 2).then(|| code::culprit(sums[0], sums[1], width)).flatten() {
                add_times(&mut data[strip][at..at + PAGE], sums[0], 1);
                self.members.write(self.seat_of(row, strip), offset, &data[strip][at..at + PAGE]).await?;
                continue;
            }
            for parity in wrong {
                let page: Vec<_> = data.iter().map(|strip| Buffer::copy_of(&strip[at..at + PAGE])).collect();
                self.members.write(self.seat_of(row, width + parity), offset, &code::encode(parity, &page)).await?;
            }
        }
        Ok(findings)
    }
}
