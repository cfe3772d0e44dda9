//! Finds the amendments that follow a packed label. Either copy of each is enough.

use hotblock_block::{Buffer, Device, Disk, Error, ErrorKind, PAGE_BYTES, Result};
use hotblock_format::label::{self, Tail};
use hotblock_rt::join_all;

struct Slot {
    /// Zeros before the first amendment, and where it cannot be read.
    bytes: Buffer,
    /// By the offsets of their pages.
    errors: Vec<(u64, Error)>,
}

pub(crate) struct Copies {
    slots: Vec<Slot>,
    first: Tail,
}

impl Slot {
    async fn read(disk: &Disk, start: u64, slot_bytes: u64, from: u64) -> Self {
        let (mut bytes, mut errors) = (Buffer::zeroed(slot_bytes as usize), Vec::new());
        let rest = &mut bytes[from as usize..];
        if !rest.is_empty() && disk.read(start + from, rest).await.is_err() {
            for (page, offset) in rest.chunks_mut(PAGE_BYTES as usize).zip((from..).step_by(PAGE_BYTES as usize)) {
                if let Err(error) = disk.read(start + offset, page).await {
                    page.fill(0);
                    errors.push((offset, error));
                }
            }
        }
        Self { bytes, errors }
    }
}

impl Copies {
    pub async fn read(disk: &Disk, starts: [u64; 2], slot_bytes: u64, first: Tail) -> Self {
        let slots = join_all(starts.map(|start| Slot::read(disk, start, slot_bytes, first.offset))).await;
        Self { slots: slots.into_iter().collect(), first }
    }

    /// Fails if there may be more than can be read.
    pub fn amendments(&self) -> Result<Vec<&[u8]>> {
        let read = |tail: Tail| self.slots.iter().find_map(|slot| tail.read(&slot.bytes));
        let (mut found, mut tail, slot_bytes) = (Vec::new(), self.first, self.slots[0].bytes.len() as u64);
        while let Some((changes, next)) = read(tail) {
            found.push(changes);
            tail = next;
        }
        let length_in = |slot: &Slot| label::amendment_bytes(&slot.bytes[tail.offset as usize..], slot_bytes);
        let next = tail.offset..tail.offset + self.slots.iter().filter_map(length_in).max().unwrap_or(PAGE_BYTES);
        let errors = self.slots.iter().map(|slot| slot.errors.iter().find(|(offset, _)| next.contains(offset)));
        if let Some(errors) = errors.collect::<Option<Vec<_>>>() {
            return Err(errors[0].1.clone());
        }
        // Each was durable before the next was written, so no crash leaves a gap.
        if (0..slot_bytes - tail.offset).step_by(PAGE_BYTES as usize).any(|gap| read(tail.after(gap)).is_some()) {
            return Err(ErrorKind::DamagedMetadata.because("both copies of a part of its label are damaged"));
        }
        Ok(found)
    }
}
