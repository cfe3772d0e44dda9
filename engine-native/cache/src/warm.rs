//! Loads ranges by long reads in order, and keeps pinned ones loaded.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Counter, ErrorKind, MIB, Result, align_down, align_out, split_at_multiples};
use hotblock_format::{CacheSettings, Extent, Geometry, MOST_PINS, Mode};
use hotblock_policy::{Access, Cause};
use hotblock_rt::{Signal, join_all, next_turn};

use crate::context::Context;
use crate::fill::Filler;
use crate::hard_disks::HardDisks;
use crate::index::Index;
use crate::label_writer::LabelWriter;
use crate::sizer::Sizer;
use crate::{Cache, Environment};

/// Enough to keep a wide pool's disks reading side by side.
const STEP_BYTES: u64 = 8 * MIB;
/// Counting what is loaded looks at this much before it lets hosts' requests run.
const COUNTING_STEP_BYTES: u64 = 1024 * MIB;
const LONGEST_GIVING_WAY: Duration = Duration::from_millis(500);

pub(crate) struct Warmer {
    context: Rc<Context>,
    index: Rc<Index>,
    label_writer: Rc<LabelWriter>,
    hard_disks: Rc<HardDisks>,
    filler: Rc<Filler>,
    sizer: Rc<Sizer>,
    /// New pins that no warming has reached the end of. Reloading them would override its rate, or its cancellation.
    unloaded: RefCell<Vec<Extent>>,
    /// Rises to call off the warming that is under way.
    cancellations: Cell<u64>,
}

/// What may be pinned: a tenth stays free to even out the groups, and dirty data keeps its room.
pub fn pin_limit_bytes(settings: &CacheSettings, capacity_bytes: u64) -> u64 {
    let dirty_bytes = if settings.mode == Mode::WriteBack { settings.dirty_limit(capacity_bytes) } else { 0 };
    (capacity_bytes / 10 * 9).saturating_sub(dirty_bytes)
}

/// Widens ranges to whole blocks within the virtual disk, and joins them.
pub fn widen_pins(pins: &[Extent], block_bytes: u64, disk_bytes: u64) -> Vec<Extent> {
    let within = |pin: &Extent| pin.offset_bytes..pin.offset_bytes.saturating_add(pin.length_bytes).min(disk_bytes);
    let mut ranges: Vec<_> =
        pins.iter().map(within).filter(|range| !range.is_empty()).map(|range| align_out(&range, block_bytes)).collect();
    join_ranges(&mut ranges);
    ranges
        .iter()
        .map(|range| Extent { offset_bytes: range.start, length_bytes: range.end.min(disk_bytes) - range.start })
        .collect()
}

impl Environment {
    pub fn checked_pins(&self, pins: &[Extent], block_bytes: u64) -> Result<Vec<Extent>> {
        pins.iter().try_for_each(|pin| self.checked(pin).map(drop))?;
        let pins = widen_pins(pins, block_bytes, self.backing.size_bytes());
        if pins.len() > MOST_PINS {
            return Err(ErrorKind::InvalidRequest.because("a cache takes at most 64 pinned ranges"));
        }
        Ok(pins)
    }

    fn checked(&self, extent: &Extent) -> Result<Range<u64>> {
        let end = extent
            .offset_bytes
            .checked_add(extent.length_bytes)
            .filter(|&end| end <= self.backing.size_bytes() && extent.length_bytes > 0);
        let refusal =
            || ErrorKind::InvalidRequest.because("a range must not be empty, and must end within the virtual disk");
        Ok(extent.offset_bytes..end.ok_or_else(refusal)?)
    }
}

impl Cache {
    pub fn pins(&self) -> Vec<Extent> {
        self.label_writer.pins()
    }

    pub fn pin_limit_bytes(&self) -> u64 {
        pin_limit_bytes(&self.settings(), self.plan().map_or(0, |plan| plan.capacity_bytes()))
    }

    /// Replaces the pins, widened to whole blocks and joined. A tenant has been given room for them. It loads nothing: see [`Cache::warm`].
    pub async fn set_pins(&self, pins: Vec<Extent>) -> Result {
        let pins = self.context.env.checked_pins(&pins, self.geometry().block_bytes)?;
        check_pins(&pins, self.pin_limit_bytes())?;
        self.warmer.set_pins(pins).await
    }

    /// Gives a cache that has no SSDs yet the pins of its predecessor. It records and loads them when it gets some.
    pub fn inherit_pins(&self, pins: Vec<Extent>) {
        self.label_writer.replace_pins(pins);
    }

    /// How much of each pin is on the SSDs.
    pub async fn loaded_pins(&self) -> Vec<(Extent, u64)> {
        self.warmer.loaded_pins().await
    }

    /// Loads a range, or as much of its beginning as the cache holds. The statistics count its progress.
    pub async fn warm(&self, range: Extent, bytes_per_second: Option<u64>) -> Result {
        let range = self.context.env.checked(&range)?;
        self.sizer.make_room_to_warm(range.end - range.start);
        let range = range.start..range.end.min(range.start + self.usage().capacity_bytes);
        self.warmer.warm(range, bytes_per_second.filter(|rate| *rate > 0)).await
    }

    pub fn cancel_warming(&self) {
        self.warmer.cancellations.update(|count| count + 1);
    }
}

impl Warmer {
    pub fn new(
        context: &Rc<Context>,
        index: &Rc<Index>,
        label_writer: &Rc<LabelWriter>,
        hard_disks: &Rc<HardDisks>,
        filler: &Rc<Filler>,
        sizer: &Rc<Sizer>,
    ) -> Self {
        Self {
            context: Rc::clone(context),
            index: Rc::clone(index),
            label_writer: Rc::clone(label_writer),
            hard_disks: Rc::clone(hard_disks),
            filler: Rc::clone(filler),
            sizer: Rc::clone(sizer),
            unloaded: RefCell::default(),
            cancellations: Cell::new(0),
        }
    }

    pub fn apply_pins(&self) {
        let (pins, block_bytes) = (self.label_writer.pins(), self.context.geometry.block_bytes);
        let numbers = pins.into_iter().map(|pin| pin.offset_bytes / block_bytes..pin.end().div_ceil(block_bytes));
        self.index.edit(|policy| policy.set_pins(numbers.collect()));
    }

    /// Brings back what a crash or a lost SSD has taken from the pins.
    pub fn reload_pins(self: &Rc<Self>) {
        let (this, pins) = (Rc::clone(self), self.label_writer.pins());
        if !pins.is_empty() {
            self.context.tasks.spawn(async move {
                for pin in pins.iter().filter(|pin| !this.unloaded.borrow().contains(pin)) {
                    let (range, has_changed) = (pin.offset_bytes..pin.end(), || this.label_writer.pins() != pins);
                    // Hosts' own reads populate whatever this leaves out.
                    let _ = this.load_range(range, None, &Counter::default(), has_changed).await;
                }
            });
        }
    }

    async fn set_pins(&self, pins: Vec<Extent>) -> Result {
        let old = self.label_writer.replace_pins(pins.clone());
        let loaded: Vec<_> = old.iter().filter(|pin| !self.unloaded.borrow().contains(pin)).collect();
        let is_new =
            |pin: &Extent| !loaded.iter().any(|it| it.offset_bytes <= pin.offset_bytes && pin.end() <= it.end());
        let unloaded = self.unloaded.replace(pins.into_iter().filter(is_new).collect());
        self.label_writer.note_change();
        let saved = self.label_writer.save().await.inspect_err(|_| {
            self.label_writer.replace_pins(old);
            self.unloaded.replace(unloaded);
        });
        self.apply_pins();
        saved
    }

    async fn loaded_pins(&self) -> Vec<(Extent, u64)> {
        let Geometry { block_bytes, sub_block_bytes: unit, .. } = self.context.geometry;
        let mut loaded = Vec::new();
        for pin in self.label_writer.pins() {
            let mut sub_blocks = 0;
            for step in split_at_multiples(pin.offset_bytes..pin.end(), COUNTING_STEP_BYTES) {
                sub_blocks += self.index.policy().entries_in(step.start / block_bytes..step.end.div_ceil(block_bytes));
                next_turn().await;
            }
            // The end of a virtual disk that is less than a sub-block is never cached, and is not missed.
            loaded.push((pin, (sub_blocks * unit + pin.length_bytes % unit).min(pin.length_bytes)));
        }
        loaded
    }

    async fn warm(self: &Rc<Self>, range: Range<u64>, rate: Option<u64>) -> Result {
        // As a task of the cache's own, it is waited for at a stop.
        let outcome = Rc::new((RefCell::new(None), Signal::default()));
        let (this, told, cancellations) = (Rc::clone(self), Rc::clone(&outcome), self.cancellations.get());
        self.context.tasks.spawn(async move {
            let (progress, is_cancelled) =
                (&this.context.env.counters.warmed_bytes, || this.cancellations.get() != cancellations);
            let loaded = this.load_range(range.clone(), rate, progress, is_cancelled).await;
            this.unloaded.borrow_mut().retain(|pin| loaded.is_err() || !range.contains(&(pin.end() - 1)));
            told.0.replace(Some(loaded));
            told.1.notify();
        });
        while !outcome.1.until_or_after(Duration::from_secs(1), || outcome.0.borrow().is_some()).await {
            self.context.check_running()?;
        }
        outcome.0.take().unwrap_or(Ok(()))
    }

    async fn load_range(
        &self,
        range: Range<u64>,
        rate: Option<u64>,
        progress: &Counter,
        is_cancelled: impl Fn() -> bool,
    ) -> Result {
        let step_bytes = rate.map_or(STEP_BYTES, |rate| (rate / 4).next_power_of_two().clamp(64 << 10, STEP_BYTES));
        let must_end = || is_cancelled() || self.context.tasks.stopping() || self.label_writer.is_withdrawn();
        for step in split_at_multiples(range, step_bytes) {
            let began = hotblock_rt::now();
            self.hard_disks.give_way(|| must_end() || hotblock_rt::now() > began + LONGEST_GIVING_WAY).await;
            while (self.filler.is_busy() || self.context.is_loading()) && !must_end() && self.context.is_running() {
                self.context.tasks.pause(Duration::from_millis(2)).await;
            }
            if must_end() {
                return Err(ErrorKind::Cancelled.because("warming was called off"));
            }
            self.context.check_running()?;
            let read_bytes = self.load_step(&step).await?;
            progress.add(step.end - step.start);
            let due =
                began + rate.map_or(Duration::ZERO, |rate| Duration::from_secs_f64(read_bytes as f64 / rate as f64));
            while hotblock_rt::now() < due && !must_end() {
                self.context.tasks.pause((due - hotblock_rt::now()).min(Duration::from_secs(1))).await;
            }
            next_turn().await;
        }
        Ok(())
    }

    /// Returns how much it read.
    async fn load_step(&self, step: &Range<u64>) -> Result<u64> {
        let (geometry, mut fills) = (&self.context.geometry, Vec::new());
        let whole = align_out(step, geometry.sub_block_bytes);
        let whole = whole.start..whole.end.min(align_down(self.context.disk_bytes(), geometry.sub_block_bytes));
        self.sizer.make_room(Access::Read, step, || 0);
        self.index.edit(|policy| {
            for gap in policy.uncached(whole).into_iter().flat_map(|gap| split_at_multiples(gap, geometry.block_bytes))
            {
                let block = policy.know(geometry.block_number(gap.start));
                fills.extend(self.filler.admit(policy, block, geometry.indexes(&gap), Cause::Warming));
            }
        });
        join_all(fills.iter().map(|fill| self.filler.fetch(fill))).await;
        match fills.iter().find(|fill| fill.data().is_none()) {
            Some(fill) => {
                Err(ErrorKind::Io
                    .because(format_args!("the hard disks could not be read near byte {}", fill.range.start)))
            }
            None => Ok(fills.iter().map(|fill| fill.range.end - fill.range.start).sum()),
        }
    }
}

pub fn check_pins(pins: &[Extent], limit_bytes: u64) -> Result {
    let bytes: u64 = pins.iter().map(|pin| pin.length_bytes).sum();
    if bytes > limit_bytes {
        let detail = format!(
            "the pinned ranges take {bytes} bytes, and this cache can pin at most {limit_bytes} bytes; pin less, or make it larger"
        );
        return Err(ErrorKind::NotEnoughSpace.because(detail));
    }
    Ok(())
}

/// Sorts ranges, and joins those that touch.
pub(crate) fn join_ranges(ranges: &mut Vec<Range<u64>>) {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let joins = next.start <= kept.end;
        kept.end = if joins { kept.end.max(next.end) } else { kept.end };
        joins
    });
}
