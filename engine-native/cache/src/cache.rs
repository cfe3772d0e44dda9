//! Puts a cache's parts together, and passes requests to them.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Device, Effort, Op, Pages, Result, SharedPages, Stretch, split_at_multiples};
use hotblock_format::{CacheId, CacheRecord, CacheSettings, Geometry, Mode};

use crate::cleaner::Cleaner;
use crate::committer::Committer;
use crate::compactor::Compactor;
use crate::context::Context;
use crate::damage::Damage;
use crate::drain::Drain;
use crate::fill::Filler;
use crate::generation::Generation;
use crate::group::Calls;
use crate::hard_disks::HardDisks;
use crate::index::Index;
use crate::intake::Intake;
use crate::journal::usage;
use crate::mark_book::MarkBook;
use crate::marking::Marker;
use crate::pace::Pace;
use crate::read::Reader;
use crate::recorder::Recorder;
use crate::supervisor::Supervisor;
use crate::trim::Trimmer;
use crate::warm::Warmer;
use crate::write_back::Writer;
use crate::write_through::WriteThrough;
use crate::{Durability, Plan, Progress, Setting};

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub capacity_bytes: u64,
    pub cached_bytes: u64,
    pub dirty_bytes: u64,
    pub dirty_limit_bytes: u64,
    pub populating_bytes: u64,
}

/// It has no state but that of its parts. Loading, resizing and changing its SSDs each take several of them in turn.
pub struct Cache {
    pub(crate) context: Rc<Context>,
    pub(crate) calls: Rc<Calls>,
    pub(crate) marks: Rc<MarkBook>,
    pub(crate) index: Rc<Index>,
    pub(crate) recorder: Rc<Recorder>,
    pub(crate) committer: Rc<Committer>,
    pub(crate) hard_disks: Rc<HardDisks>,
    pub(crate) marker: Rc<Marker>,
    pub(crate) damage: Rc<Damage>,
    pub(crate) pace: Rc<Pace>,
    pub(crate) supervisor: Rc<Supervisor>,
    pub(crate) trimmer: Rc<Trimmer>,
    pub(crate) warmer: Rc<Warmer>,
    pub(crate) drain: Drain,
    pub(crate) writer: Writer,
    pub(crate) clean_progress: Progress,
    filler: Rc<Filler>,
    reader: Rc<Reader>,
    through: Rc<WriteThrough>,
    generation: Rc<Generation>,
}

impl Cache {
    /// A cache without SSDs, which passes everything through.
    pub fn new(id: CacheId, settings: CacheSettings, setting: Setting) -> Result<Rc<Self>> {
        Self::assemble(id, settings, setting, None)
    }

    /// One that is `saved` has yet to be loaded.
    pub(crate) fn assemble(
        id: CacheId,
        settings: CacheSettings,
        setting: Setting,
        saved: Option<&CacheRecord>,
    ) -> Result<Rc<Self>> {
        let (context, calls) = (Rc::new(Context::new(id, settings, setting, saved.is_some())?), Rc::<Calls>::default());
        let marks = Rc::new(MarkBook::new(context.disk_bytes(), context.geometry));
        let index = Rc::new(Index::new(&context, &marks));
        let recorder = Rc::new(Recorder::new(&context, &index, saved));
        let committer = Rc::new(Committer::new(&context, &marks, &index, &recorder));
        let generation = Rc::new(Generation::new(&context, &index, &recorder, &committer));
        let (hard_disks, damage) = (Rc::new(HardDisks::new(&context)), Rc::new(Damage::new(&index)));
        let marker = Rc::new(Marker::new(&context, &marks, &index, &committer, &hard_disks));
        let filler = Rc::new(Filler::new(&context, &index, &committer, &hard_disks));
        let reader = Rc::new(Reader::new(&context, &index, &hard_disks, &filler, &damage));
        let pace = Rc::new(Pace::new(&context, &index, &hard_disks));
        let cleaner = Rc::new(Cleaner::new(&context, &index, &committer, &hard_disks, &pace, &damage));
        let trimmer = Rc::new(Trimmer::new(&context, &index, &calls));
        let supervisor = Rc::new(Supervisor::new(&context, &index, &recorder, &pace));
        let through = Rc::new(WriteThrough {
            context: Rc::clone(&context),
            index: Rc::clone(&index),
            recorder: Rc::clone(&recorder),
            committer: Rc::clone(&committer),
            hard_disks: Rc::clone(&hard_disks),
            marker: Rc::clone(&marker),
            filler: Rc::clone(&filler),
            reader: Rc::clone(&reader),
            pace: Rc::clone(&pace),
            cleaner: Rc::clone(&cleaner),
        });

        let tasks = &context.tasks;
        tasks.spawn(Rc::clone(&recorder).run());
        tasks.spawn(Rc::clone(&committer).run());
        tasks.spawn(Rc::clone(&generation).run());
        tasks.spawn(Rc::clone(&marker).run());
        tasks.spawn(Rc::clone(&cleaner).run());
        tasks.spawn(Rc::clone(&trimmer).run());
        tasks.spawn(Compactor::new(&context, &index, &committer, &filler, &calls).run());
        Ok(Rc::new(Self {
            warmer: Rc::new(Warmer::new(&context, &index, &recorder, &hard_disks, &filler)),
            drain: Drain::new(&context, &index, &recorder, &committer, &pace, &cleaner),
            writer: Writer::new(&through, &Rc::new(Intake::new(&context, &index, &recorder, &committer))),
            clean_progress: Progress::default(),
            context,
            calls,
            marks,
            index,
            recorder,
            committer,
            hard_disks,
            marker,
            damage,
            pace,
            supervisor,
            trimmer,
            filler,
            reader,
            through,
            generation,
        }))
    }

    pub fn id(&self) -> CacheId {
        self.context.id
    }

    pub fn settings(&self) -> CacheSettings {
        self.context.settings()
    }

    pub fn geometry(&self) -> Geometry {
        self.context.geometry
    }

    pub fn usage(&self) -> Usage {
        let (policy, groups, unit) = (self.index.policy(), self.index.all_groups(), self.geometry().sub_block_bytes);
        let used: u64 = groups.iter().filter(|group| !group.is_out()).map(|group| policy.used(group.number)).sum();
        let limit: u64 = groups.iter().map(|group| self.pace.dirty_limit(group)).sum();
        Usage {
            capacity_bytes: policy.capacity() * unit,
            cached_bytes: used * unit,
            dirty_bytes: policy.all_dirty() * unit,
            dirty_limit_bytes: limit * u64::from(self.settings().mode == Mode::WriteBack) * unit,
            populating_bytes: self.filler.populating_bytes(),
        }
    }

    /// Nothing for a cache that is being made or taken apart.
    pub fn plan(&self) -> Option<Plan> {
        let groups: Vec<_> = self.index.all_groups().iter().map(|group| (group.layout, group.capacity.get())).collect();
        (!groups.is_empty()).then(|| Plan::of(self.geometry(), self.settings().is_adaptive(), groups))
    }

    /// For regions that are no smaller than a block.
    pub fn cached_bytes_by_region(&self, region_bytes: u64) -> Vec<u64> {
        let counts = self.index.policy().regions().summed(region_bytes);
        counts.iter().map(|count| count * self.geometry().sub_block_bytes).collect()
    }

    /// False in write-through mode, during a load or a drain, and while a mirror lacks a side.
    pub fn takes_dirty(&self) -> bool {
        self.pace.takes_dirty()
    }

    /// Readies the index for requests at these offsets, which may be any numbers.
    #[inline]
    pub fn anticipate(&self, offsets: impl Iterator<Item = u64> + Clone) {
        self.index.policy().anticipate(offsets);
    }

    /// A write that is to be `durable` is so at its end if all of it went to the SSDs. Otherwise it needs a flush.
    #[inline]
    pub async fn write_shared(&self, offset: u64, from: &SharedPages, durable: bool) -> Result<Durability> {
        let result = self.writer.write(offset, from, durable).await;
        self.generation.outdate_copies();
        result
    }

    /// The hard disks have corrected this range, so a clean copy of it may be wrong.
    pub async fn drop_clean(&self, range: Range<u64>) -> Result {
        self.through.drop_clean(range).await
    }

    /// Returns once nothing is dirty. Writes pass the cache by meanwhile, so it ends under any load.
    pub async fn write_back_now(&self) -> Result {
        self.drain.run().await.map(drop)
    }

    /// Makes a drain that is under way fail.
    pub fn cancel_drain(&self) {
        self.drain.cancel();
    }

    /// Ends drains for good, and lets writers that wait for room go, so that a stop need not wait for either.
    pub fn begin_closing(&self) {
        self.context.begin_closing();
        self.drain.cancel();
    }

    /// Writes the SSDs' labels again, for when [`crate::Anchor::copy`] has changed.
    pub async fn relabel(&self) {
        self.recorder.relabel().await;
    }

    /// Ends background work. No request may be in flight, or come after.
    pub async fn stop(&self) {
        self.context.tasks.stop().await;
    }

    /// Stops, leaving dirty data where it is and every clean entry proven. A failure is no worse than a crash.
    pub async fn close(&self) -> Result {
        self.stop().await;
        let sealed = self.seal().await;
        self.stop().await;
        sealed
    }

    async fn seal(&self) -> Result {
        self.check_running()?;
        self.recorder.tidy();
        let committed = self.committer.commit().await;
        self.marker.unmark(true).await.and(committed)?;
        if self.context.is_persistent() && !self.context.is_loading() {
            usage::save(&self.index).await;
        }
        self.committer.seal_journals(|_| true).await?;
        self.recorder.raise_generation().await
    }
}

impl Drop for Cache {
    /// Its tasks hold its SSDs.
    fn drop(&mut self) {
        self.context.tasks.begin_stop();
    }
}

impl Device for Cache {
    fn size_bytes(&self) -> u64 {
        self.context.disk_bytes()
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        self.reader.read_copy(offset, into, true)
    }

    fn read_pages<'a>(&'a self, offset: u64, into: &'a mut Pages) -> Op<'a> {
        Op::new(self.reader.read_for_host(offset, into))
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        Op::new(async move { self.write_shared(offset, &Pages::copy_of(from).share(), false).await.map(drop) })
    }

    fn flush(&self) -> Op<'_> {
        Op::new(self.through.flush())
    }

    fn zero(&self, range: Range<u64>, effort: Effort) -> Op<'_> {
        Op::new(async move {
            let result = self.writer.zero(range, effort).await;
            self.generation.outdate_copies();
            result
        })
    }

    /// Dirty data may lie over a hole of the hard disks.
    fn stretch(&self, range: Range<u64>) -> Stretch {
        let (below, policy) = (self.context.setting.backing.stretch(range.clone()), self.index.policy());
        let (hole, geometry) =
            (range.start..range.start + if below.is_hole { below.bytes } else { 0 }, self.geometry());
        let first_dirty = split_at_multiples(hole, geometry.block_bytes).find_map(|piece| {
            let entry = self.index.entries_in(&policy, &piece).iter().find(|entry| entry.is_dirty())?;
            Some(geometry.offset_of(geometry.block_number(piece.start), entry.index()))
        });
        match first_dirty {
            None => below,
            Some(at) if at > range.start => Stretch { bytes: at - range.start, is_hole: true },
            Some(at) => Stretch { bytes: range.end.min(at + geometry.sub_block_bytes) - range.start, is_hole: false },
        }
    }
}
