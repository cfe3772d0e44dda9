//! Takes hosts' data off an SSD that a cache has let go of.
//!
//! A disk that zeroes without writing vouches for the result. Any other is given a discard, which is only a hint, so
//! what is left after it is overwritten. What reads as zeros is never written, which keeps a sparse file sparse.

use std::ops::Range;
use std::time::Duration;

use hotblock_block::{
    Buffer, Device, ErrorKind, GIB, MIB, PAGE_BYTES, Result, ZeroMode, align_down, split_at_multiples,
};
use hotblock_format::Role;
use hotblock_format::label::{self, DISK_LABEL_BYTES, SLOTS};
use hotblock_label::LabelledDisk;
use hotblock_rt::next_turn;

/// A disk is expected to answer for this much in time, and other loops' requests get in between.
const PIECE_BYTES: u64 = 64 * MIB;
const LONGEST_ZEROING_BYTES: u64 = GIB;
const STEP: Duration = Duration::from_secs(1);

/// Clears an SSD from an offset on, for about a second. Returns where to go on, or nothing once it is clear and free.
pub async fn clear_step(ssd: &LabelledDisk, from_bytes: u64) -> Result<Option<u64>> {
    let (disk, ends_at) = (&*ssd.disk, hotblock_rt::now() + STEP);
    disk.give_up_hanging_if(|| true);
    // A new file system or array may well have spared a copy of the label. But ours begins the first slot, and beyond
    // its first page there are only zeros and the text of labels, where others have their superblocks.
    let mut slot = Buffer::zeroed((DISK_LABEL_BYTES / SLOTS) as usize);
    disk.read(0, &mut slot).await?;
    let (first_page, rest) = slot.split_at(PAGE_BYTES as usize);
    if label::stored_bytes(first_page, slot.len() as u64).is_none() || str::from_utf8(rest).is_err() {
        return Err(ErrorKind::NotEmpty.because("another program has written to it").about(disk.path()));
    }
    let mut start = align_down(from_bytes, MIB).max(DISK_LABEL_BYTES);
    while start < disk.size_bytes() {
        if hotblock_rt::now() >= ends_at && start > from_bytes {
            return disk.flush().await.map(|()| Some(start));
        }
        let [long, short] =
            [LONGEST_ZEROING_BYTES, PIECE_BYTES].map(|bytes| start..disk.size_bytes().min(start + bytes));
        if zero_cheaply(disk, &long).await? {
            start = long.end;
        } else {
            start = short.end;
            disk.trim(short.clone()).await?;
            overwrite_the_rest(disk, short).await?;
        }
    }
    disk.flush().await?;
    ssd.write(Role::Free).await.map(|()| None)
}

/// Clears part of an SSD that goes on serving others. Reading it all back would slow them for minutes, so a discard is
/// believed if it has cleared a page at each end that was just written. The caller flushes.
pub async fn clear_beside_others(disk: &dyn Device, range: Range<u64>) -> Result {
    let mut page = Buffer::zeroed(PAGE_BYTES as usize);
    for piece in split_at_multiples(range, PIECE_BYTES) {
        if zero_cheaply(disk, &piece).await? {
            continue;
        }
        let (ends, mut is_clear) = ([piece.start, piece.end - PAGE_BYTES], true);
        page.fill(0xff);
        for offset in ends {
            disk.write(offset, &page).await?;
        }
        disk.trim(piece.clone()).await?;
        for offset in ends {
            disk.read(offset, &mut page).await?;
            is_clear &= is_zeros(&page);
        }
        if !is_clear {
            overwrite_the_rest(disk, piece).await?;
        }
    }
    Ok(())
}

async fn zero_cheaply(disk: &dyn Device, range: &Range<u64>) -> Result<bool> {
    match disk.zero(range.clone(), ZeroMode::Cheap).await {
        Err(error) if error.kind == ErrorKind::NotSupported => Ok(false),
        result => result.map(|()| true),
    }
}

/// Writes zeros over each MiB that holds anything else, or cannot be read.
async fn overwrite_the_rest(disk: &dyn Device, range: Range<u64>) -> Result {
    let mut buffer = Buffer::zeroed(MIB as usize);
    for piece in split_at_multiples(range, MIB) {
        let bytes = &mut buffer[..(piece.end - piece.start) as usize];
        if disk.read(piece.start, bytes).await.is_err() || !is_zeros(bytes) {
            bytes.fill(0);
            disk.write(piece.start, bytes).await?;
        }
        next_turn().await;
    }
    Ok(())
}

fn is_zeros(bytes: &[u8]) -> bool {
    const ZEROS: [u8; PAGE_BYTES as usize] = [0; PAGE_BYTES as usize];
    bytes.chunks(ZEROS.len()).all(|chunk| chunk == &ZEROS[..chunk.len()])
}
