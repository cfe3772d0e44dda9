//! Turns a batch of calls into entries for the ring, with one entry for small transfers that are neighbours on a disk.
//!
//! A merged transfer that does not succeed in full is made again piece by piece, so that each caller gets its own result.

use std::os::fd::RawFd;

use io_uring::squeue::{Entry, Flags};
use io_uring::{opcode, types};
use slab::Slab;

use crate::transfer::{Piece, Transfer};

/// Longer ones gain nothing by it, and would wait for each other.
const LONGEST_PIECE_BYTES: usize = 16 << 10;
const MOST_PIECES: usize = 32;
/// Marks an entry's user data as the number of a merge, not a ticket.
const MERGED: u64 = 1 << 63;

#[derive(Clone, Copy)]
pub(crate) enum Work {
    Flush,
    /// One that `may_block` whoever submits it is left to the kernel's workers.
    Transfer {
        transfer: Transfer,
        may_block: bool,
    },
    /// A write from several places.
    Gather {
        pieces: *const Piece,
        count: u32,
        offset: u64,
        may_block: bool,
    },
}

#[derive(Clone, Copy)]
struct Call {
    ticket: usize,
    fd: RawFd,
    work: Work,
    may_merge: bool,
}

#[derive(Default)]
struct Merge {
    calls: Vec<Call>,
    pieces: Vec<Piece>,
}

#[derive(Default)]
pub(crate) struct Merging {
    waiting: Vec<Call>,
    merges: Slab<Merge>,
    spare: Vec<Merge>,
}

impl Call {
    /// Sorts neighbours together, and flushes first.
    fn place(&self) -> (RawFd, Option<(bool, u64)>) {
        match self.work {
            Work::Flush => (self.fd, None),
            Work::Transfer { transfer, .. } => (self.fd, Some((transfer.is_write, transfer.offset))),
            Work::Gather { offset, .. } => (self.fd, Some((true, offset))),
        }
    }

    fn piece(&self) -> Piece {
        match self.work {
            Work::Flush | Work::Gather { .. } => Piece { memory: std::ptr::null_mut(), len: 0 },
            Work::Transfer { transfer, .. } => Piece { memory: transfer.memory, len: transfer.len },
        }
    }

    fn is_followed_by(&self, next: &Self) -> bool {
        let (fd, place) = self.place();
        let end = place.map(|(is_write, offset)| (is_write, offset + self.piece().len as u64));
        self.may_merge && next.may_merge && (fd, end) == next.place()
    }

    /// With `pieces`, those take the place of its own buffer.
    fn entry(&self, pieces: Option<&[Piece]>) -> Entry {
        let fd = types::Fd(self.fd);
        let flags = |may_block| if may_block { Flags::ASYNC } else { Flags::empty() };
        let (Transfer { memory, len, offset, is_write }, may_block) = match self.work {
            Work::Flush => return opcode::Fsync::new(fd).flags(types::FsyncFlags::DATASYNC).build(),
            Work::Gather { pieces, count, offset, may_block } => {
                return opcode::Writev::new(fd, pieces.cast(), count).offset(offset).build().flags(flags(may_block));
            }
            Work::Transfer { transfer, may_block } => (transfer, may_block),
        };
        let entry = match (pieces.map(|pieces| (pieces.as_ptr(), pieces.len() as u32)), is_write) {
            (None, false) => opcode::Read::new(fd, memory, len as u32).offset(offset).build(),
            (None, true) => opcode::Write::new(fd, memory, len as u32).offset(offset).build(),
            (Some((pieces, count)), false) => opcode::Readv::new(fd, pieces.cast(), count).offset(offset).build(),
            (Some((pieces, count)), true) => opcode::Writev::new(fd, pieces.cast(), count).offset(offset).build(),
        };
        entry.flags(flags(may_block))
    }
}

impl Merging {
    pub fn add(&mut self, ticket: usize, fd: RawFd, work: Work) {
        let may_merge = matches!(work, Work::Transfer { transfer, .. } if transfer.len <= LONGEST_PIECE_BYTES);
        self.waiting.push(Call { ticket, fd, work, may_merge });
    }

    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Hands out up to `room` entries. What one points to stays in place until [`Merging::complete`] is told of it.
    pub fn take_entries(&mut self, room: usize, mut push: impl FnMut(Entry)) {
        // Only those that are sure to fit are sorted, so that none waits for ever.
        let count = room.min(self.waiting.len());
        self.waiting[..count].sort_unstable_by_key(Call::place);
        for calls in self.waiting[..count].chunk_by(Call::is_followed_by).flat_map(|run| run.chunks(MOST_PIECES)) {
            if let [call] = calls {
                push(call.entry(None).user_data(call.ticket as u64));
                continue;
            }
            let mut merge = self.spare.pop().unwrap_or_default();
            merge.calls.extend(calls);
            merge.pieces.extend(calls.iter().map(Call::piece));
            let entry = calls[0].entry(Some(&merge.pieces));
            push(entry.user_data(MERGED | self.merges.insert(merge) as u64));
        }
        self.waiting.drain(..count);
    }

    /// Passes an entry's result on, with each ticket that it ends.
    pub fn complete(&mut self, user_data: u64, result: i32, mut finished: impl FnMut(usize, i32)) {
        if user_data & MERGED == 0 {
            return finished(user_data as usize, result);
        }
        let mut merge = self.merges.remove((user_data & !MERGED) as usize);
        if usize::try_from(result) == Ok(merge.pieces.drain(..).map(|piece| piece.len).sum()) {
            merge.calls.drain(..).for_each(|call| finished(call.ticket, call.piece().len as i32));
        } else {
            self.waiting.extend(merge.calls.drain(..).map(|call| Call { may_merge: false, ..call }));
        }
        self.spare.push(merge);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(merging: &mut Merging, ticket: usize, fd: RawFd, is_write: bool, page: u64) {
        let transfer = Transfer { memory: std::ptr::null_mut(), len: 4096, offset: page * 4096, is_write };
        merging.add(ticket, fd, Work::Transfer { transfer, may_block: false });
    }

    fn entries(merging: &mut Merging) -> Vec<u64> {
        let mut user_data = Vec::new();
        merging.take_entries(100, |entry| user_data.push(entry.get_user_data()));
        user_data
    }

    #[test]
    fn only_neighbours_of_one_kind_on_one_disk_are_merged() {
        let mut merging = Merging::default();
        let calls = [(3, true, 6), (3, true, 5), (3, true, 8), (4, true, 9), (3, false, 4)];
        for (ticket, (fd, is_write, page)) in calls.into_iter().enumerate() {
            add(&mut merging, ticket, fd, is_write, page);
        }
        [5, 6].into_iter().for_each(|ticket| merging.add(ticket, 5, Work::Flush));
        assert_eq!(entries(&mut merging), [4, MERGED, 2, 3, 5, 6]);
        let mut finished = Vec::new();
        merging.complete(MERGED, 8192, |ticket, result| finished.push((ticket, result)));
        assert_eq!(finished, [(1, 4096), (0, 4096)]);
    }

    #[test]
    fn a_merge_that_fails_or_falls_short_is_made_again_in_pieces() {
        for result in [-5, 0, 4096] {
            let mut merging = Merging::default();
            (0..2).for_each(|ticket| add(&mut merging, ticket, 3, true, ticket as u64));
            assert_eq!(entries(&mut merging), [MERGED]);
            merging.complete(MERGED, result, |_, _| panic!("a caller got the result of the merge"));
            assert_eq!(entries(&mut merging), [0, 1]);
        }
    }
}
