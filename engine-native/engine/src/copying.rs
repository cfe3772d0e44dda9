//! Brings something that equals one state of a virtual disk, or is empty, to another of its states.

use std::cell::RefCell;
use std::ops::Range;

use hotblock_block::{AllocationRun, Buffer, Device, Error, MIB, Op, Result, ZeroMode, split_at_multiples};
use hotblock_format::STRIP_BYTES;
use hotblock_rt::try_all;

use crate::backing_store::Home;

const STEP_BYTES: u64 = 16 * MIB;
const PARTS_A_STEP: usize = 256;
/// Pieces are read and written side by side.
const PIECE_BYTES: u64 = 4 * MIB;
const PIECES_AT_ONCE: usize = 16;
/// Bounds the time that one question keeps the loop.
const LONGEST_SEARCH_BYTES: u64 = 1 << 40;

pub(crate) trait Target {
    fn put<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a>;

    fn clear(&self, range: Range<u64>) -> Op<'_>;
}

impl<T: Device> Target for T {
    fn put<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        self.write(offset, from)
    }

    fn clear(&self, range: Range<u64>) -> Op<'_> {
        self.zero(range, ZeroMode::Full)
    }
}

/// A snapshot is named by its era, and the present by none.
pub(crate) struct Source<'a> {
    pub home: &'a Home,
    pub snapshot: Option<u32>,
    /// What the target equals: an earlier snapshot, or [`Source::PRESENT`]. With none it is empty.
    pub base: Option<u32>,
}

/// A range in which they differ, and whether the source has a hole there.
type Part = (Range<u64>, bool);

impl Source<'_> {
    pub const PRESENT: Option<u32> = Some(u32::MAX);

    async fn allocation_run(&self, range: Range<u64>) -> Result<AllocationRun> {
        match self.home {
            Home::Pool(pooled) => pooled.allocation_run(self.snapshot, range).await,
            home => home.allocation_run(range).await,
        }
    }

    /// The first `most` ranges in which they may differ, and how far those reach.
    async fn differences(&self, range: Range<u64>, most: usize) -> Result<(Vec<Range<u64>>, u64)> {
        let range = range.start..range.end.min(range.start + LONGEST_SEARCH_BYTES);
        match (self.home, self.base, self.snapshot) {
            (Home::Pool(pooled), Self::PRESENT, Some(era)) => pooled.changes(era, None, range, most).await,
            (Home::Pool(pooled), Some(base), snapshot) => pooled.changes(base, snapshot, range, most).await,
            _ => {
                let run = self.allocation_run(range.clone()).await?;
                let end = range.start + run.bytes;
                Ok(((!run.is_hole).then_some(range.start..end).into_iter().collect(), end))
            }
        }
    }

    /// Up to here they are the same. They may be further on too.
    pub async fn first_difference(&self, range: Range<u64>) -> Result<u64> {
        let (ranges, end) = self.differences(range, 1).await?;
        Ok(ranges.first().map_or(end, |first| first.start))
    }

    /// A step's worth from the beginning of a range, and where that ends.
    pub async fn next_parts(&self, range: Range<u64>) -> Result<(Vec<Part>, u64)> {
        let ((ranges, end), mut parts, mut room) =
            (self.differences(range, PARTS_A_STEP).await?, Vec::new(), STEP_BYTES);
        for mut rest in ranges {
            while !rest.is_empty() {
                if room == 0 || parts.len() == PARTS_A_STEP {
                    return Ok((parts, rest.start));
                }
                let run = self.allocation_run(rest.clone()).await?;
                let bytes = if run.is_hole { run.bytes } else { run.bytes.min(room) };
                parts.push((rest.start..rest.start + bytes, run.is_hole));
                (rest.start, room) = (rest.start + bytes, if run.is_hole { room } else { room - bytes });
            }
        }
        Ok((parts, end))
    }

    /// Copies a step from the beginning of a range, and returns where that has ended. Strips of zeros become holes.
    pub async fn copy_some(&self, range: Range<u64>, target: &impl Target) -> Result<u64> {
        let (parts, end) = self.next_parts(range).await?;
        let cut = |(range, is_hole): Part| {
            split_at_multiples(range, if is_hole { LONGEST_SEARCH_BYTES } else { PIECE_BYTES })
                .map(move |it| (it, is_hole))
        };
        let pieces = RefCell::new(parts.into_iter().flat_map(cut));
        let next = || pieces.borrow_mut().next();
        try_all((0..PIECES_AT_ONCE).map(|_| {
            Op::new(async {
                while let Some((piece, is_hole)) = next() {
                    if is_hole { self.clear(piece, target).await? } else { self.copy(piece, target).await? }
                }
                Ok(())
            })
        }))
        .await
        .map(|()| end)
    }

    async fn clear(&self, range: Range<u64>, target: &impl Target) -> Result {
        if self.base.is_some() { target.clear(range).await } else { Ok(()) }
    }

    async fn copy(&self, range: Range<u64>, target: &impl Target) -> Result {
        let (mut bytes, place) =
            (Buffer::zeroed((range.end - range.start) as usize), |at: u64| (at - range.start) as usize);
        let about = |error: Error| error.about(format_args!("{} bytes from {}", range.end - range.start, range.start));
        let reading = match self.home {
            Home::Pool(pooled) => pooled.read_from(self.snapshot, range.start, &mut bytes),
            home => home.device().read(range.start, &mut bytes),
        };
        reading.await.map_err(about)?;
        let is_zeros =
            |strip: &Range<u64>| bytes[place(strip.start)..place(strip.end)].chunks(512).all(|it| *it == [0; 512]);
        let strips: Vec<_> = split_at_multiples(range.clone(), STRIP_BYTES).map(|it| (is_zeros(&it), it)).collect();
        try_all(strips.chunk_by(|a, b| a.0 == b.0).map(|alike| match (&alike[0], &alike[alike.len() - 1]) {
            ((true, first), (_, last)) => Op::new(self.clear(first.start..last.end, target)),
            ((false, first), (_, last)) => target.put(first.start, &bytes[place(first.start)..place(last.end)]),
        }))
        .await
    }
}
