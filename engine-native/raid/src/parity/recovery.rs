//! Reads the members' logs after a start, and writes in place whatever a crash may have cut short.

use std::rc::Rc;

use hotblock_block::{Buffer, Device, Disk, ErrorKind, Op, PAGE_BYTES, Result};
use hotblock_format::checksum;
use hotblock_format::raid_log::{self, Header, Place};
use hotblock_rt::{join_all, try_all};

use super::log::{Log, Tail};
use crate::Members;

/// The newer half of a member's log. A record keeps its blocks only while they are not settled.
#[derive(Default)]
struct LogHalf {
    number: u64,
    records: Vec<(Header, Option<Buffer>)>,
}

impl LogHalf {
    fn last_batch(&self) -> u64 {
        self.records.last().map_or(0, |(header, _)| header.batch)
    }
}

pub(super) async fn open(members: Rc<Members>, is_new: bool) -> Result<Log> {
    let mut halves: Vec<LogHalf> = (0..members.count()).map(|_| LogHalf::default()).collect();
    if !is_new {
        // A killed process may have left records in a disk's own cache.
        members.flush().await?;
        let read = halves.iter_mut().enumerate().map(|(slot, half)| {
            let members = &members;
            Op::new(async move {
                // A successor may take the slot of a disk that fails here.
                while let Some(disk) = members.disk(slot) {
                    match read_log(members, &disk).await {
                        Ok(found) => {
                            *half = found;
                            break;
                        }
                        Err(error) => members.fail(slot, &disk, error)?,
                    }
                }
                Ok(())
            })
        });
        try_all(read).await?;
    }
    let committed = last_committed(&members, &halves);
    eject_damaged(&members, &halves, committed)?;
    // What is redone without a member must never meet that member again.
    members.await_ejections().await?;
    try_all(halves.iter().enumerate().map(|(slot, half)| Op::new(redo(&members, slot, half, committed)))).await?;
    let tails = halves.iter().map(|half| Tail { half: half.number, ..Tail::default() }).collect();
    let log = Log::new(members, tails, halves.iter().map(LogHalf::last_batch).max().unwrap_or(0), committed);
    for _half in 0..1 + u8::from(is_new) {
        log.retire().await?;
    }
    Ok(log)
}

/// A batch is committed if a later record says so, or if every one of its members that is here has it.
fn last_committed(members: &Members, halves: &[LogHalf]) -> u64 {
    let last = || halves.iter().filter_map(|half| Some(&half.records.last()?.0));
    let has = |slot: usize, batch| {
        slot < halves.len() && (members.disk(slot).is_none() || halves[slot].last_batch() == batch)
    };
    let whole =
        last().filter(|header| !header.blocks.is_empty() && header.members.iter().all(|&slot| has(slot, header.batch)));
    whole.map(|header| header.batch).chain(last().map(|header| header.committed)).max().unwrap_or(0)
}

/// A log that ends before a committed batch of its member's has rotted, and its member may lack that batch.
fn eject_damaged(members: &Members, halves: &[LogHalf], committed: u64) -> Result {
    let headers = halves.iter().flat_map(|half| &half.records).map(|(header, _)| header);
    for header in headers.filter(|header| header.batch <= committed) {
        for &slot in
            header.members.iter().filter(|&&slot| halves.get(slot).is_some_and(|half| half.last_batch() < header.batch))
        {
            while let Some(disk) = members.disk(slot) {
                let damaged = ErrorKind::DamagedMetadata.because("its log of data and parity is damaged");
                members.fail(slot, &disk, damaged.about(disk.path()))?;
            }
        }
    }
    Ok(())
}

async fn redo(members: &Members, slot: usize, half: &LogHalf, committed: u64) -> Result {
    for (header, payload) in half.records.iter().filter(|(header, _)| header.batch <= committed) {
        let Some(mut rest) = payload.as_deref() else { continue };
        let blocks = header.blocks.iter();
        try_all(blocks.filter_map(|block| {
            let at = members.layout().data_offset_bytes + block.offset_bytes;
            Some(members.write(slot, at, rest.split_off(..block.length_bytes as usize)?))
        }))
        .await?;
    }
    Ok(())
}

async fn read_log(members: &Members, disk: &Disk) -> Result<LogHalf> {
    let firsts =
        join_all([0, 1].map(|half| read_record(members, disk, half, raid_log::start_of(&members.layout(), half))))
            .await;
    let firsts = firsts.into_iter().collect::<Result<Vec<_>>>()?;
    let newer =
        (0..).zip(firsts).filter_map(|(half, first)| Some((half, first?))).max_by_key(|(_, first)| first.0.batch);
    let Some((number, first)) = newer else { return Ok(LogHalf::default()) };
    let (mut half, mut next, mut unsettled) = (LogHalf { number, records: Vec::new() }, Some(first), 0);
    while let Some((header, payload, place)) = next.filter(|(header, ..)| header.batch > half.last_batch()) {
        while let Some((_, payload)) = half.records.get_mut(unsettled).filter(|(old, _)| old.batch <= header.settled) {
            (*payload, unsettled) = (None, unsettled + 1);
        }
        half.records.push((header, Some(payload)));
        next = read_record(members, disk, number, place).await?;
    }
    Ok(half)
}

/// Nothing at the log's end.
async fn read_record(
    members: &Members,
    disk: &Disk,
    half: u64,
    place: Place,
) -> Result<Option<(Header, Buffer, Place)>> {
    let (mut page, end) = (Buffer::zeroed(PAGE_BYTES as usize), raid_log::start_of(&members.layout(), half + 1).offset);
    if place.offset == end {
        return Ok(None);
    }
    disk.read(place.offset, &mut page).await?;
    let decoded = Header::decode(members.stamp, &members.layout(), place, &page);
    let Some((header, expected, next)) = decoded.filter(|(.., next)| next.offset <= end) else { return Ok(None) };
    let mut payload = Buffer::zeroed(header.payload_bytes() as usize);
    if !payload.is_empty() {
        disk.read(place.offset + PAGE_BYTES, &mut payload).await?;
    }
    Ok((checksum(&payload) == expected).then_some((header, payload, next)))
}
