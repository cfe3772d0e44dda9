//! Puts a cache's parts together, and passes requests to them.

use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{AllocationRun, Device, Op, Pages, Result, SharedPages, ZeroMode};
use hotblock_format::{CacheId, CacheRecord, CacheSettings, Geometry, Mode};
use hotblock_policy::Wear;

use crate::cleaner::Cleaner;
use crate::committer::Committer;
use crate::compactor::Compactor;
use crate::context::Context;
use crate::damage::Damage;
use crate::drain::Drain;
use crate::fill::Filler;
use crate::generation::Generation;
use crate::group::Doorbells;
use crate::hard_disks::HardDisks;
use crate::index::Index;
use crate::journal::usage;
use crate::label_writer::LabelWriter;
use crate::mark_table::MarkTable;
use crate::marking::Marker;
use crate::read::Reader;
use crate::sizer::Sizer;
use crate::supervisor::Supervisor;
use crate::throttle::Throttle;
use crate::trim::Trimmer;
use crate::warm::Warmer;
use crate::write_back::Writer;
use crate::write_batcher::WriteBatcher;
use crate::write_through::WriteThrough;
use crate::{Durability, Environment, Plan, Progress};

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
    pub(crate) doorbells: Rc<Doorbells>,
    pub(crate) marks: Rc<MarkTable>,
    pub(crate) index: Rc<Index>,
    pub(crate) label_writer: Rc<LabelWriter>,
    pub(crate) committer: Rc<Committer>,
    pub(crate) hard_disks: Rc<HardDisks>,
    pub(crate) marker: Rc<Marker>,
    pub(crate) damage: Rc<Damage>,
    pub(crate) throttle: Rc<Throttle>,
    pub(crate) supervisor: Rc<Supervisor>,
    pub(crate) trimmer: Rc<Trimmer>,
    pub(crate) warmer: Rc<Warmer>,
    pub(crate) sizer: Rc<Sizer>,
    pub(crate) compactor: Rc<Compactor>,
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
    pub fn new(id: CacheId, settings: CacheSettings, env: Environment) -> Result<Rc<Self>> {
        Self::assemble(id, settings, env, None)
    }

    /// One that is `saved` has yet to be loaded.
    pub(crate) fn assemble(
        id: CacheId,
        settings: CacheSettings,
        env: Environment,
        saved: Option<&CacheRecord>,
    ) -> Result<Rc<Self>> {
        let (context, doorbells) =
            (Rc::new(Context::new(id, settings, env, saved.is_some())?), Rc::<Doorbells>::default());
        let marks = Rc::new(MarkTable::new(context.disk_bytes(), context.geometry));
        let index = Rc::new(Index::new(&context, &marks));
        let label_writer = Rc::new(LabelWriter::new(&context, &index, saved));
        let sizer = Rc::new(Sizer::new(&context, &index));
        let committer = Rc::new(Committer::new(&context, &marks, &index, &label_writer, &sizer));
        let generation = Rc::new(Generation::new(&context, &index, &label_writer, &committer));
        let (hard_disks, damage) = (Rc::new(HardDisks::new(&context)), Rc::new(Damage::new(&index)));
        let marker = Rc::new(Marker::new(&context, &marks, &index, &committer, &hard_disks));
        let filler = Rc::new(Filler::new(&context, &index, &committer, &hard_disks));
        let reader = Rc::new(Reader::new(&context, &index, &hard_disks, &filler, &damage, &sizer));
        let throttle = Rc::new(Throttle::new(&context, &index, &hard_disks));
        let cleaner = Rc::new(Cleaner::new(&context, &index, &committer, &hard_disks, &throttle, &damage));
        let trimmer = Rc::new(Trimmer::new(&context, &index, &doorbells));
        let compactor = Rc::new(Compactor::new(&context, &index, &committer, &filler, &doorbells));
        let supervisor = Rc::new(Supervisor::new(&context, &index, &label_writer, &throttle));
        let through = Rc::new(WriteThrough {
            context: Rc::clone(&context),
            index: Rc::clone(&index),
            label_writer: Rc::clone(&label_writer),
            committer: Rc::clone(&committer),
            hard_disks: Rc::clone(&hard_disks),
            marker: Rc::clone(&marker),
            filler: Rc::clone(&filler),
            reader: Rc::clone(&reader),
            throttle: Rc::clone(&throttle),
            cleaner: Rc::clone(&cleaner),
        });

        let tasks = &context.tasks;
        tasks.spawn(Rc::clone(&label_writer).run());
        tasks.spawn(Rc::clone(&committer).run());
        tasks.spawn(Rc::clone(&generation).run());
        tasks.spawn(Rc::clone(&marker).run());
        tasks.spawn(Rc::clone(&cleaner).run());
        tasks.spawn(Rc::clone(&trimmer).run());
        tasks.spawn(Rc::clone(&compactor).run());
        Ok(Rc::new(Self {
            warmer: Rc::new(Warmer::new(&context, &index, &label_writer, &hard_disks, &filler, &sizer)),
            drain: Drain::new(&context, &index, &label_writer, &committer, &throttle, &cleaner),
            writer: Writer::new(
                &through,
                &Rc::new(WriteBatcher::new(&context, &index, &label_writer, &committer)),
                &sizer,
            ),
            clean_progress: Progress::default(),
            context,
            doorbells,
            marks,
            index,
            label_writer,
            committer,
            hard_disks,
            marker,
            damage,
            throttle,
            supervisor,
            trimmer,
            sizer,
            compactor,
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
        let limit: u64 = groups.iter().map(|group| self.throttle.dirty_limit(group)).sum();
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

    /// False in write-through mode, during a load or a drain, while a mirror lacks a side, or the wear budget is spent.
    pub fn takes_dirty(&self) -> bool {
        self.throttle.takes_dirty() && self.context.wear(&self.index.policy()) != Wear::Spent
    }

    /// The wear budget in force, in bytes a day, and how much of it is left.
    pub fn wear_budget(&self) -> Option<(u64, Wear)> {
        Some((self.context.budget_bytes_per_day()?, self.context.wear(&self.index.policy())))
    }

    /// Whether all of a range is cached, or about to be.
    #[inline]
    pub fn holds(&self, range: &Range<u64>) -> bool {
        self.index.policy().holds(range)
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

    /// A write that goes to the hard disks in any case.
    pub async fn write_past(&self, offset: u64, from: &[u8]) -> Result {
        let result = self.writer.pass_by(offset, from, false).await;
        self.generation.outdate_copies();
        result
    }

    /// The first era of which anything is dirty, or else the present.
    pub fn earliest_era(&self) -> u32 {
        self.index.earliest_era()
    }

    /// Waits for its clean index.
    pub async fn await_loaded(&self, is_cancelled: impl Fn() -> bool) -> Result {
        self.context.await_loaded(is_cancelled).await
    }

    pub fn is_closing(&self) -> bool {
        self.context.is_closing()
    }

    /// For when a snapshot has ended an era.
    pub fn note_new_era(&self) {
        self.throttle.wake();
    }

    /// Returns once the hard disks durably have what is dirty in a range from before this era.
    pub async fn write_back_before(&self, era: u32, range: Range<u64>) -> Result {
        self.writer.write_back_before(era, &range).await
    }

    /// With what the writes in flight may add.
    pub fn most_dirty_bytes(&self) -> u64 {
        self.throttle.most_dirty_bytes()
    }

    /// Corrects how a range begins on the hard disks, since dirty data may lie over a hole.
    pub async fn allocation_run(
        &self,
        range: Range<u64>,
        below: impl Future<Output = Result<AllocationRun>>,
    ) -> Result<AllocationRun> {
        // In this order, what is written back meanwhile is not missed.
        let (first_dirty, below) = (self.first_dirty(range.clone()), below.await?);
        Ok(match first_dirty.filter(|_| below.is_hole) {
            None => below,
            Some(at) if at > range.start => AllocationRun { bytes: below.bytes.min(at - range.start), is_hole: true },
            Some(at) => AllocationRun {
                bytes: range.end.min(at + self.geometry().sub_block_bytes) - range.start,
                is_hole: false,
            },
        })
    }

    /// Returns once the writes that have begun have ended. Those that come later have yet to reserve their space.
    pub async fn await_writes(&self) {
        drop(self.writer.turn(&(0..self.context.disk_bytes())).await);
    }

    /// The offset of the first dirty sub-block that touches the range.
    pub fn first_dirty(&self, range: Range<u64>) -> Option<u64> {
        let (policy, geometry) = (self.index.policy(), self.geometry());
        let mut numbers = range.start / geometry.block_bytes..range.end.div_ceil(geometry.block_bytes);
        loop {
            let number = policy.number(policy.first_dirty(numbers.clone(), Duration::ZERO)?.0);
            let start = geometry.offset_of(number, 0);
            let piece = range.start.max(start)..range.end.min(start + geometry.block_bytes);
            if let Some(entry) = self.index.entries_in(&policy, &piece).iter().find(|entry| entry.is_dirty()) {
                return Some(geometry.offset_of(number, entry.index()));
            }
            numbers.start = u64::from(number) + 1;
        }
    }

    /// After this, no crash brings back dirty data that has been dropped.
    pub async fn commit(&self) -> Result {
        self.committer.commit().await
    }

    /// Whether it keeps clean entries over a restart, as write-back needs.
    pub fn is_persistent(&self) -> bool {
        self.context.is_persistent()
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

    /// Writes the SSDs' labels again, for when [`crate::RecordStore::copy`] has changed.
    pub async fn relabel(&self) {
        self.label_writer.relabel().await;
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
        self.label_writer.tidy();
        let committed = self.committer.commit().await;
        self.marker.unmark(true).await.and(committed)?;
        if self.context.is_persistent() && !self.context.is_loading() {
            usage::save(&self.index).await;
        }
        self.committer.seal_journals(|_| true).await?;
        self.label_writer.raise_generation().await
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

    fn zero(&self, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_> {
        Op::new(async move {
            let result = self.writer.zero(range, zero_mode).await;
            self.generation.outdate_copies();
            result
        })
    }
}
