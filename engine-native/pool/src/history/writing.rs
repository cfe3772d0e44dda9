//! Writes and zeroing, which leave to the snapshots what those need.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{
    Buffer, Device, ErrorKind, MIB, OldData, Op, PAGE_BYTES, Result, ZeroMode, align_down, split_at_multiples,
};
use hotblock_format::runs::{Place, Run};
use hotblock_format::{Ranges, STRIP_BYTES, WriteTag};
use hotblock_rt::{next_turn, try_all};

use super::edit::Edit;
use super::{History, Layer, bytes_of, common, pages_of};
use crate::space::accounts::Claimant;
use crate::{PAGE, length};

/// Bounds the runs that are looked at together.
const ZEROED_AT_ONCE_BYTES: u64 = 32 * MIB;

/// Keeps a layer from being merged.
struct Writer<'a>(&'a Layer);

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        self.0.writers.update(|writers| writers - 1);
    }
}

/// Present pages, and the layer that must be given them before they change, if one must.
pub(super) struct Piece<'a> {
    pub run: Run,
    heir: Option<&'a Layer>,
}

impl History {
    pub async fn write(&self, tag: WriteTag, offset: u64, from: &[u8], old_data: OldData<'_>) -> Result {
        self.change(tag, offset..offset + from.len() as u64, Some(from), old_data).await
    }

    /// A hole stays as it is, and so does not count as changed.
    pub async fn zero(&self, tag: WriteTag, mut bytes: Range<u64>) -> Result {
        if bytes.end == self.home.size_bytes() {
            bytes.end = bytes.end.next_multiple_of(PAGE_BYTES);
        }
        while !bytes.is_empty() {
            let run = self.allocation_run(None, bytes.clone()).await?;
            let all = bytes.start..bytes.start + run.bytes;
            bytes.start = all.end;
            for step in split_at_multiples(all, ZEROED_AT_ONCE_BYTES).take_while(|_| !run.is_hole) {
                let first = step.start.next_multiple_of(PAGE_BYTES).min(step.end);
                let last = align_down(step.end, PAGE_BYTES).max(first);
                for edge in [step.start..first, last..step.end].into_iter().filter(|edge| !edge.is_empty()) {
                    self.write(tag, edge.start, &Buffer::zeroed(length(&edge)), OldData::Unknown).await?;
                }
                if first < last {
                    self.change(tag, first..last, None, OldData::Unknown).await?;
                }
            }
            if !bytes.is_empty() {
                next_turn().await;
                if self.home.store.labels.tasks.stopping() {
                    return Err(ErrorKind::Cancelled.because("the pool was closed"));
                }
            }
        }
        Ok(())
    }

    /// Without data it zeroes whole pages.
    async fn change(
        &self,
        tag: WriteTag,
        bytes: Range<u64>,
        mut from: Option<&[u8]>,
        mut old_data: OldData<'_>,
    ) -> Result {
        let _lock = self.locks.lock(pages_of(&bytes)).await;
        self.home.check_running()?;
        let claimant = if tag.is_write_back || !self.is_thin() { Claimant::Owed } else { Claimant::Spare };
        let layers = self.layers();
        let layers = Self::heirs(&layers, tag.era);
        let _writer = layers.first().inspect(|layer| layer.writers.update(|writers| writers + 1)).map(|it| Writer(it));

        let mut pieces = self.pieces(layers, pages_of(&bytes)).await?;
        if self.bequeath_holes(&pieces, claimant).await? {
            pieces = self.pieces(layers, pages_of(&bytes)).await?;
        }
        try_all(pieces.iter().map(|piece| {
            let (run, part) = (&piece.run, common(&bytes_of(&piece.run.pages), &bytes));
            let (from, old_data) =
                (from.as_mut().and_then(|from| from.split_off(..length(&part))), old_data.split_off(length(&part)));
            match (run.place, piece.heir, from) {
                (Place::Home, None, Some(from)) => self.home.write_over(part.start, from, old_data),
                (Place::Home, None, None) => self.zero_home(&run.pages),
                (Place::Heap(page), None, Some(from)) => Op::new(async move {
                    self.prove(page..page + run.count()).await?;
                    self.heap.volume.write_over(page * PAGE_BYTES + part.start % PAGE_BYTES, from, old_data).await
                }),
                (Place::Zeros, _, None) => Op::new(async { Ok(()) }),
                _ => Op::new(self.redirect(piece, tag, part, from, claimant)),
            }
        }))
        .await
    }

    pub(super) fn zero_home(&self, pages: &Range<u64>) -> Op<'_> {
        self.home.zero(common(&bytes_of(pages), &(0..self.home.size_bytes())), ZeroMode::Cheap)
    }

    /// The layers from the newest snapshot on that is not to see a write of this era.
    pub(super) fn heirs(layers: &[Rc<Layer>], era: u32) -> &[Rc<Layer>] {
        &layers[layers.iter().rposition(|layer| layer.era < era && layer.is_needed.get()).unwrap_or(layers.len())..]
    }

    /// In order.
    pub(super) async fn pieces<'a>(&self, layers: &'a [Rc<Layer>], pages: Range<u64>) -> Result<Vec<Piece<'a>>> {
        let mut shared: Ranges = layers.first().map(|_| pages.clone()).into_iter().collect();
        for layer in layers {
            if !shared.is_empty() {
                layer.undo.runs(pages.clone()).await?.iter().for_each(|run| shared.remove(&run.pages));
            }
        }
        let mut pieces = Vec::new();
        for run in self.present(pages).await? {
            let own = shared.gaps(run.pages.clone()).map(|pages| (pages, None));
            let parts = own.chain(shared.within(run.pages.clone()).map(|pages| (pages, Some(&*layers[0]))));
            pieces.extend(parts.filter_map(|(pages, heir)| Some(Piece { run: run.within(&pages)?, heir })));
        }
        pieces.sort_unstable_by_key(|piece| piece.run.pages.start);
        Ok(pieces)
    }

    /// A hole can be written in place at once: it stays a hole after a crash, unless the log has its strip, and then that
    /// has this too. Returns whether there was any.
    async fn bequeath_holes(&self, pieces: &[Piece<'_>], claimant: Claimant) -> Result<bool> {
        let mut has_any = false;
        for piece in pieces.iter().filter(|piece| piece.run.place == Place::Home) {
            let mut rest = bytes_of(&piece.run.pages);
            while let Some(heir) = piece.heir.filter(|_| !rest.is_empty()) {
                let run = self.home.allocation_run(rest.clone()).await?;
                if run.is_hole {
                    let edit =
                        Edit::of(&pages_of(&(rest.start..rest.start + run.bytes))).put(&heir.undo, Place::Zeros, 0);
                    self.apply_while(edit, claimant, |pages| self.home.is_known_hole(bytes_of(pages))).await?;
                    has_any = true;
                }
                rest.start += run.bytes;
            }
        }
        Ok(has_any)
    }

    /// Gives a piece a new place.
    async fn redirect(
        &self,
        piece: &Piece<'_>,
        tag: WriteTag,
        bytes: Range<u64>,
        from: Option<&[u8]>,
        claimant: Claimant,
    ) -> Result {
        let (run, whole) = (&piece.run, bytes_of(&piece.run.pages));
        let completed = match from {
            Some(from) if bytes != whole => Some(self.complete(run, &bytes, from).await?),
            _ => None,
        };
        // No snapshot has a clone's home where the present has never been there.
        let goes_home =
            run.place == Place::Origin && (!self.is_thin() || (from.is_some() && length(&whole) as u64 >= STRIP_BYTES));
        // A cache flushes only after many. And at a start, the newest era would be later than it is now.
        let may_go_alone = !tag.is_write_back && tag.era != WriteTag::NEWEST.era;
        match completed.as_deref().or(from) {
            Some(from) if goes_home => self.home.write(whole.start, from).await?,
            None if goes_home => self.zero_home(&run.pages).await?,
            None => return self.enter(piece, run.pages.clone(), Place::Zeros, claimant).await,
            Some(from) if may_go_alone && self.write_alone(piece, tag.era, from, claimant).await? => {
                return Ok(());
            }
            Some(from) => {
                let mut start = run.pages.start;
                for lease in self.heap.append(from, claimant).await? {
                    let pages = start..start + (lease.pages.end - lease.pages.start);
                    start = pages.end;
                    self.enter(piece, pages, Place::Heap(lease.pages.start), claimant).await?;
                }
                return Ok(());
            }
        }
        self.enter(piece, run.pages.clone(), Place::Home, claimant).await
    }

    /// Widens a write to whole pages.
    async fn complete(&self, run: &Run, bytes: &Range<u64>, from: &[u8]) -> Result<Buffer> {
        let whole = bytes_of(&run.pages);
        let mut completed = Buffer::zeroed(length(&whole));
        let mut edges: Vec<_> =
            [bytes.start, bytes.end].into_iter().filter(|at| !at.is_multiple_of(PAGE_BYTES)).collect();
        edges.dedup_by_key(|at| *at / PAGE_BYTES);
        for page in edges.into_iter().map(|at| align_down(at, PAGE_BYTES)) {
            self.read_run(run, page, &mut completed[length(&(whole.start..page))..][..PAGE]).await?;
        }
        completed[length(&(whole.start..bytes.start))..][..from.len()].copy_from_slice(from);
        Ok(completed)
    }

    async fn enter(&self, piece: &Piece<'_>, pages: Range<u64>, place: Place, claimant: Claimant) -> Result {
        let outcome = self.apply(self.redirection(piece, pages.clone(), place), claimant).await;
        self.note_untidy(pages);
        outcome
    }

    /// For some of a piece's pages.
    pub(super) fn redirection<'a>(&'a self, piece: &Piece<'a>, pages: Range<u64>, place: Place) -> Edit<'a> {
        let (run, old) = (&piece.run, piece.run.place.after(pages.start - piece.run.pages.start));
        let left_in = piece.heir.filter(|_| old == Place::Home).map_or(run.left_in, |heir| heir.era);
        let edit = Edit::of(&pages).put(&self.redirects, place, left_in).take(place);
        match piece.heir {
            Some(heir) => edit.put(&heir.undo, old, 0),
            None => edit.free(old),
        }
    }
}
