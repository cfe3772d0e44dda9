//! Writes back, at once, dirty data that a snapshot holds: before a host replaces it, and before the snapshot is read.
//!
//! So the hard disks never get a sub-block's versions out of order. It passes the cleaner's batches by, whose entries it
//! may find picked already.

use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Barrier, Op, Result, align_out};
use hotblock_policy::Entry;
use hotblock_rt::{RangeLock, try_all};

use crate::cleaner::Cleaner;
use crate::committer::Committer;
use crate::context::Context;
use crate::damage::Damage;
use crate::group::Group;
use crate::hard_disks::HardDisks;
use crate::index::Index;

/// Hosts' writes between them wait for a piece.
const SUB_BLOCKS_A_PIECE: usize = 16;
const PIECES_AT_ONCE: usize = 32;
const BLOCKS_A_TURN: usize = 1024;

/// It has no state of its own.
pub(crate) struct EraCleaner {
    pub context: Rc<Context>,
    pub index: Rc<Index>,
    pub committer: Rc<Committer>,
    pub hard_disks: Rc<HardDisks>,
    pub cleaner: Rc<Cleaner>,
}

impl EraCleaner {
    /// Returns once the hard disks durably have what is dirty in the range from before this era. It takes hosts' `turns`,
    /// unless the caller has the range's.
    pub async fn write_back_before(&self, era: u32, range: &Range<u64>, turns: Option<&RangeLock>) -> Result {
        let mut rest = align_out(range, self.context.geometry.sub_block_bytes);
        while !rest.is_empty() && self.index.earliest_era() < era {
            self.context.check_running()?;
            let pieces = self.next_pieces(era, &mut rest);
            try_all(pieces.into_iter().map(|piece| {
                Op::new(async move {
                    let _turn = match turns {
                        Some(turns) => Some(turns.lock(piece.clone()).await),
                        None => None,
                    };
                    self.write_piece(era, piece).await
                })
            }))
            .await?;
            if !rest.is_empty() {
                hotblock_rt::next_turn().await;
            }
        }
        Ok(())
    }

    fn is_before(&self, era: u32, group: &Group, entry: Entry) -> bool {
        entry.is_dirty() && group.era_of(entry, &self.context) < era
    }

    /// Takes some off the beginning of the range. Each lies in one block.
    fn next_pieces(&self, era: u32, rest: &mut Range<u64>) -> Vec<Range<u64>> {
        let (policy, geometry, mut pieces) = (self.index.policy(), &self.context.geometry, Vec::new());
        for _ in 0..BLOCKS_A_TURN {
            let numbers = rest.start / geometry.block_bytes..rest.end.div_ceil(geometry.block_bytes);
            let Some((block, _)) = policy.first_dirty(numbers, Duration::ZERO) else {
                rest.start = rest.end;
                break;
            };
            let (number, group) = (policy.number(block), self.index.group(policy.group(block)));
            let start = geometry.offset_of(number, 0);
            let own = rest.start.max(start)..rest.end.min(start + geometry.block_bytes);
            let entries = policy.entries(block, geometry.indexes(&own)).iter();
            let indexes: Vec<_> = entries.filter(|it| self.is_before(era, &group, **it)).map(|it| it.index()).collect();
            let parts = indexes.chunks(SUB_BLOCKS_A_PIECE);
            pieces.extend(parts.map(|some| geometry.bytes_of(number, &(some[0]..some[some.len() - 1] + 1))));
            rest.start = own.end;
            if rest.is_empty() || pieces.len() >= PIECES_AT_ONCE {
                break;
            }
        }
        pieces
    }

    async fn write_piece(&self, era: u32, piece: Range<u64>) -> Result {
        let _turn = self.hard_disks.turn(piece.clone()).await;
        if self.index.backlog.entered.is_pending() {
            Barrier::BeforeWriteBack.wait(self.committer.commit()).await?;
        }
        let is_due = |group: &Group, entry| self.is_before(era, group, entry);
        if !self.cleaner.write_entries(&piece, is_due).await? {
            return Err(Damage::error());
        }
        Barrier::EarlierEra.wait(self.hard_disks.flush()).await?;
        // Until then no entry may turn clean. Writing it again does no harm.
        if !self.context.is_loading() {
            self.index.edit(|policy| self.cleaner.mark_clean(policy, &piece, is_due));
        }
        Ok(())
    }
}
