//! A read is planned at once, against one state of the index, and its steps then run side by side.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Buffer, Op, PAGE_BYTES, Result, align_out, split_at_multiples};
use hotblock_policy::{Access, Entry, Policy, State};
use hotblock_rt::try_all;
use smallvec::SmallVec;

use crate::Cache;
use crate::fill::Fill;
use crate::group::Reading;

enum Source {
    Backing,
    /// Slots in a row, from this one.
    Ssd(Reading, u32),
    Fill(Rc<Fill>),
}

type Steps = SmallVec<[(Range<u64>, Source); 2]>;

/// How many entries, from the first, one step can serve.
fn run_len(entries: &[Entry]) -> u16 {
    let follows = |a: &Entry, b: &Entry| {
        let place = a.place() + u32::from(a.state() != State::Filling);
        (b.index(), b.state(), b.place()) == (a.index() + 1, a.state(), place)
    };
    entries.chunk_by(follows).next().map_or(0, |run| run.len() as u16)
}

impl Cache {
    pub(crate) async fn read_for_host(&self, offset: u64, mut into: &mut [u8]) -> Result {
        let mut steps = self.plan(offset..offset + into.len() as u64);
        if steps.len() == 1 {
            let (range, source) = steps.remove(0);
            return self.read_step(range, source, into).await;
        }
        try_all(steps.into_iter().filter_map(move |(range, source)| {
            let part = into.split_off_mut(..(range.end - range.start) as usize)?;
            Some(Op::new(self.read_step(range, source, part)))
        }))
        .await
    }

    fn plan(&self, range: Range<u64>) -> Steps {
        let (policy, mut steps) = (&mut *self.policy.borrow_mut(), Steps::new());
        let counts = policy.begin(Access::Read, &range);
        for piece in split_at_multiples(range, self.geometry.block_bytes) {
            self.plan_block(policy, piece, counts, &mut steps);
        }
        self.free_released(policy);
        steps
    }

    fn plan_block(&self, policy: &mut Policy, piece: Range<u64>, counts: bool, steps: &mut Steps) {
        let (number, mut left) = (self.block_number(piece.start), self.indexes(&piece));
        let visit = policy.visit(number, Access::Read, counts);
        while !left.is_empty() {
            let entries = visit.map_or(&[][..], |visit| policy.entries(visit.block, left.clone()));
            let (end, source) = match (entries.first(), visit) {
                (Some(first), Some(visit)) if first.index() == left.start => {
                    let source = match first.state() {
                        State::Filling => Source::Fill(Rc::clone(&self.fills.borrow()[first.place() as usize])),
                        State::Clean => Source::Ssd(self.group(policy.group(visit.block)).begin_read(), first.place()),
                    };
                    (left.start + run_len(entries), source)
                }
                (next, _) => {
                    let gap = left.start..next.map_or(left.end, |entry| entry.index());
                    let hot = visit.filter(|visit| visit.populate);
                    let fill = hot.and_then(|visit| self.admit(policy, visit.block, number, gap.clone()));
                    fill.map_or((gap.end, Source::Backing), |fill| (fill.indexes.end, Source::Fill(fill)))
                }
            };
            let range = piece.start.max(self.offset_of(number, left.start))..piece.end.min(self.offset_of(number, end));
            match (steps.last_mut(), source) {
                (Some((last, Source::Backing)), Source::Backing) => last.end = range.end,
                (_, source) => steps.push((range, source)),
            }
            left.start = end;
        }
    }

    async fn read_step(&self, range: Range<u64>, source: Source, into: &mut [u8]) -> Result {
        let hits = &self.setting.counters.read_hit_bytes;
        match source {
            Source::Backing => {}
            Source::Ssd(reading, slot) => {
                if self.read_slots(&reading, slot, &range, into).await.is_ok() {
                    hits.add(into.len() as u64);
                    return Ok(());
                }
                self.forget(range.clone());
                self.check_health(&reading.group);
            }
            Source::Fill(fill) => {
                if fill.data().is_some() {
                    hits.add(into.len() as u64);
                } else {
                    Box::pin(self.fetch(&fill)).await;
                }
                // A failed fetch may have met a bad sector that the host did not ask for.
                if let Some(data) = fill.data() {
                    into.copy_from_slice(&data[(range.start - fill.range.start) as usize..][..into.len()]);
                    return Ok(());
                }
            }
        }
        self.setting.backing.read(range.start, into).await
    }

    /// Reads `range`, whose first sub-block lies in `slot`. Only whole pages can be checked.
    async fn read_slots(&self, reading: &Reading, slot: u32, range: &Range<u64>, into: &mut [u8]) -> Result {
        let pages = align_out(range, PAGE_BYTES);
        let within = pages.start & (self.geometry.sub_block_bytes - 1);
        if pages == *range {
            return reading.group.read(slot, within, into).await;
        }
        let mut whole = Buffer::zeroed((pages.end - pages.start) as usize);
        reading.group.read(slot, within, &mut whole).await?;
        into.copy_from_slice(&whole[(range.start - pages.start) as usize..][..into.len()]);
        Ok(())
    }
}
