//! What has changed between two snapshots is what the undo maps between them have.

use std::ops::Range;

use hotblock_block::{PAGE_BYTES, Result};
use hotblock_format::Ranges;
use hotblock_rt::next_turn;

use super::{History, bytes_of, common, pages_of};

/// Bounds the time that the loop is kept.
const LEAVES_A_TURN: usize = 256;

impl History {
    /// The first `most` ranges in which the snapshot of the era `since` may differ from a later one, or from the present
    /// as the pool has it. Also returns how far they reach.
    pub async fn changes(
        &self,
        since: u32,
        until: Option<u32>,
        bytes: Range<u64>,
        most: usize,
    ) -> Result<(Vec<Range<u64>>, u64)> {
        self.settle(until, &bytes).await?;
        let (layers, mut pages) = (self.layers(), pages_of(&bytes));
        let between = || {
            let end = until.map_or(Ok(layers.len()), |era| Self::position_of(&layers, era))?;
            self.home.check_running().and(Self::position_of(&layers, since)).map(|first| first..end)
        };
        let (mut changed, mut leaves) = (Ranges::default(), 0usize);
        // A merge moves runs to an older layer, so they cannot slip past.
        for layer in layers[between()?].iter().rev() {
            let mut next = pages.start;
            while next < pages.end {
                let (runs, end) = layer.undo.some_runs(next..pages.end).await?;
                runs.into_iter().for_each(|run| changed.insert(run.pages));
                pages.end = changed.iter().nth(most).map_or(pages.end, |surplus| surplus.start);
                changed.remove(&(pages.end..u64::MAX));
                (next, leaves) = (end, leaves + 1);
                if leaves.is_multiple_of(LEAVES_A_TURN) {
                    next_turn().await;
                }
            }
        }
        let within = |pages: Range<u64>| common(&bytes_of(&pages), &bytes);
        between().map(|_| (changed.iter().map(within).collect(), bytes.end.min(pages.end * PAGE_BYTES)))
    }
}
