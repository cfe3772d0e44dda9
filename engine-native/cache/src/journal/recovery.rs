//! Reads a group's journals back.
//!
//! A checkpoint says exactly which pages the clean journal has. The end of the dirty one must be found:
//!
//! | At the page after the last good one | It is |
//! | --- | --- |
//! | A page of a later batch lies beyond | Damage: this page was durable once |
//! | No first copy can be read there | Damage: nobody can tell |
//! | It is the page that the journal starts with | Damage: a journal is never empty |
//! | Otherwise | The end, perhaps torn by a crash |

use hotblock_block::Result;
use hotblock_format::Marks;
use hotblock_format::journal::{Kind, Page, Ring, START_PAGES};
use hotblock_format::records::{Body, Checkpoint, Item, Span};

use super::scan::{Chunk, LOOK_AHEAD_PAGES, damaged, scan};
use super::{RingPosition, Staging};
use crate::group::Group;

pub(crate) struct Recovery<'a> {
    pub group: &'a Group,
    /// Whether to rewrite the copies of what is missing or damaged.
    pub mends: bool,
    /// Is told how far it has come, from 0 to 1, and may call it off.
    pub report: &'a dyn Fn(f64) -> Result,
}

pub(crate) struct Recovered {
    pub marks: Marks,
    /// Empty for format 1.
    pub checkpoint: Checkpoint,
    pub place: RingPosition,
    pub(super) next_start_page: u64,
}

/// What a journal has besides its records. The last of each holds.
#[derive(Default)]
struct RecoveryState {
    marks: Option<Marks>,
    checkpoint: Option<Checkpoint>,
    /// The first page of the batch that has that checkpoint.
    last_whole_batch: u64,
}

impl Recovery<'_> {
    /// Reads all that a start must know before it serves: the dirty entries, or of format 1 everything.
    pub async fn dirty(&self, version: u16, staging: &mut Staging) -> Result<Recovered> {
        let ring = self.group.ring(if version == 1 { Kind::FirstFormat } else { Kind::Dirty });
        let (tail, expected_end, start_page) = self.find_start(&ring).await?;
        let (mut place, mut findings, mut has_ended, mut misses) =
            (RingPosition::at(tail), RecoveryState::default(), false, 0);
        let visit = async |chunk: &Chunk, sequence: u64| {
            if !has_ended && self.follow(chunk, &ring, &mut place, staging, &mut findings).await? {
                (self.report)((sequence - tail) as f64 / expected_end.saturating_sub(tail).max(1) as f64)?;
                return Ok(true);
            }
            if !has_ended && chunk.is_unreadable(sequence) {
                return Err(damaged("cannot be read"));
            }
            if chunk.pages(sequence).any(|(page, ..)| page.batch > place.head) {
                return Err(damaged("has a damaged page"));
            }
            (has_ended, misses) = (true, if chunk.pages(sequence).next().is_some() { 0 } else { misses + 1 });
            Ok(misses < LOOK_AHEAD_PAGES)
        };
        scan(self.group, &ring, tail..tail + ring.log_pages(), expected_end, visit).await?;
        let checkpoint = findings.checkpoint.or((version == 1).then(Checkpoint::default));
        let (marks, checkpoint) = findings.marks.zip(checkpoint).ok_or_else(|| damaged("has lost its beginning"))?;
        // The tail must never pass the last checkpoint, whatever becomes of the next batch.
        place.forget_milestones_after(findings.last_whole_batch);
        if version > 1 {
            self.log(checkpoint.log, staging).await?;
        }
        Ok(Recovered { marks, checkpoint, place, next_start_page: start_page ^ 1 })
    }

    /// After a failure, nothing in `staging` may be believed.
    pub async fn clean(&self, span: Span, staging: &mut Staging) -> Result<RingPosition> {
        let (ring, mut place) = (self.group.ring(Kind::Clean), RingPosition::at(span.tail));
        let visit = async |chunk: &Chunk, sequence: u64| {
            (self.report)((sequence - span.tail) as f64 / (span.head - span.tail) as f64)?;
            self.follow(chunk, &ring, &mut place, staging, &mut RecoveryState::default()).await
        };
        scan(self.group, &ring, span.tail..span.head, span.head, visit).await?;
        let is_whole = place.head == span.head && (place.pages() == 0 || place.previous == span.checksum);
        if is_whole { Ok(place) } else { Err(damaged("has a damaged page")) }
    }

    /// Takes the page at the journal's head, if it is there.
    async fn follow(
        &self,
        chunk: &Chunk<'_>,
        ring: &Ring,
        place: &mut RingPosition,
        staging: &mut Staging,
        findings: &mut RecoveryState,
    ) -> Result<bool> {
        let follows = |page: &Page| place.pages() == 0 || page.previous == place.previous;
        let Some((page, checksum, bytes)) = chunk.pages(place.head).find(|(page, ..)| follows(page)) else {
            return Ok(false);
        };
        let (mut body, malformed) =
            (Body::new(page.body, self.group.layout.sub_block_bytes), || damaged("has a malformed page"));
        if ring.leads() && page.sequence == page.batch {
            findings.marks = Some(body.marks().ok_or_else(malformed)?);
        }
        staging.anticipate(self.group, body.clone());
        while !body.is_empty() {
            match body.item().ok_or_else(malformed)? {
                Item::Record(record) => staging.apply(self.group, ring.kind, &record)?,
                Item::Checkpoint(checkpoint) if ring.kind == Kind::Dirty => {
                    (findings.checkpoint, findings.last_whole_batch) = (Some(checkpoint), page.batch)
                }
                Item::Checkpoint(_) => return Err(malformed()),
            }
        }
        place.follow(&page, checksum);
        if self.mends {
            chunk.mend(page.sequence, bytes).await;
        }
        Ok(true)
    }

    /// Returns the tail, where the head was when that last moved, and the page that says so.
    async fn find_start(&self, ring: &Ring) -> Result<(u64, u64, u64)> {
        let chunk = Chunk::read(self.group, ring, 0..START_PAGES).await;
        let starts =
            (0..START_PAGES).flat_map(|at| chunk.pages_at(at).map(move |(page, ..)| (page.sequence, page.batch, at)));
        starts.max().ok_or_else(|| damaged("has no start that can be read"))
    }
}
