//! Loads ranges by long reads in order, and keeps pinned ones loaded.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Counter, ErrorKind, MIB, Result, align_down, align_out, split_at_multiples};
use hotblock_format::{CacheSettings, Extent, MOST_PINS, Mode};
use hotblock_rt::{Signal, join_all, next_turn};

use crate::Cache;
use crate::fill::Cause;

/// Enough to keep a wide pool's disks reading side by side.
const STEP_BYTES: u64 = 8 * MIB;
/// Warming leaves the rest of the room for population to hosts.
const MOST_POPULATING_BYTES: u64 = 24 * MIB;
const LONGEST_GIVING_WAY: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(crate) struct Warming {
    pub pins: RefCell<Vec<Extent>>,
    /// Rises to call off the warming that is under way.
    cancellations: Cell<u64>,
}

/// What may be pinned: a tenth stays free to even out the groups, and dirty data keeps its room.
pub fn pin_limit_bytes(settings: &CacheSettings, capacity_bytes: u64) -> u64 {
    let dirty_bytes = if settings.mode == Mode::WriteBack { settings.dirty_limit(capacity_bytes) } else { 0 };
    (capacity_bytes / 10 * 9).saturating_sub(dirty_bytes)
}

impl Cache {
    pub fn pins(&self) -> Vec<Extent> {
        self.warming.pins.borrow().clone()
    }

    pub fn pin_limit_bytes(&self) -> u64 {
        pin_limit_bytes(&self.settings(), self.plan().map_or(0, |plan| plan.capacity_bytes()))
    }

    /// Replaces the pins, widened to whole blocks and joined. It loads nothing: see [`Cache::warm`].
    pub async fn set_pins(&self, pins: Vec<Extent>) -> Result {
        let size_bytes = self.setting.backing.size_bytes();
        let mut ranges = pins
            .iter()
            .map(|pin| Ok(align_out(&self.checked(pin)?, self.geometry.block_bytes)))
            .collect::<Result<Vec<_>>>()?;
        join_ranges(&mut ranges);
        let pins: Vec<_> = ranges
            .iter()
            .map(|range| Extent { offset_bytes: range.start, length_bytes: range.end.min(size_bytes) - range.start })
            .collect();
        if pins.len() > MOST_PINS {
            return Err(ErrorKind::InvalidRequest.because("a cache takes at most 64 pinned ranges"));
        }
        check_pins(&pins, self.pin_limit_bytes())?;
        let old = self.warming.pins.replace(pins);
        self.recording.changes.ask();
        let saved = self.save_record().await.inspect_err(|_| drop(self.warming.pins.replace(old)));
        self.apply_pins();
        saved
    }

    /// Loads a range, or as much of its beginning as the cache holds. The statistics count its progress.
    pub async fn warm(&self, range: Extent, bytes_per_second: Option<u64>) -> Result {
        let range = self.checked(&range)?;
        let range = range.start..range.end.min(range.start + self.usage().capacity_bytes);
        // As a task of the cache's own, it is waited for at a stop.
        let outcome = Rc::new((RefCell::new(None), Signal::default()));
        let (told, cancellations) = (Rc::clone(&outcome), self.warming.cancellations.get());
        self.spawn(async move |cache| {
            let is_cancelled = || cache.warming.cancellations.get() != cancellations;
            let progress = cache.setting.counters.warmed_bytes.clone();
            told.0.replace(Some(
                cache.load_range(range, bytes_per_second.filter(|rate| *rate > 0), &progress, is_cancelled).await,
            ));
            told.1.notify();
        });
        while !outcome.1.until_or_after(Duration::from_secs(1), || outcome.0.borrow().is_some()).await {
            self.check_running()?;
        }
        outcome.0.take().unwrap_or(Ok(()))
    }

    pub fn cancel_warming(&self) {
        self.warming.cancellations.update(|count| count + 1);
    }

    pub(crate) fn apply_pins(&self) {
        let block_bytes = self.geometry.block_bytes;
        let pins = self.pins().into_iter().map(|pin| pin.offset_bytes / block_bytes..pin.end().div_ceil(block_bytes));
        self.policy.borrow_mut().set_pins(pins.collect());
    }

    /// Brings back what a crash or a lost SSD has taken from the pins.
    pub(crate) fn reload_pins(&self) {
        let pins = self.pins();
        if !pins.is_empty() {
            self.spawn(async move |cache| {
                for pin in &pins {
                    // Hosts' own reads populate whatever this leaves out.
                    let _ = cache
                        .load_range(pin.offset_bytes..pin.end(), None, &Counter::default(), || cache.pins() != pins)
                        .await;
                }
            });
        }
    }

    fn checked(&self, extent: &Extent) -> Result<Range<u64>> {
        let size_bytes = self.setting.backing.size_bytes();
        let end = extent
            .offset_bytes
            .checked_add(extent.length_bytes)
            .filter(|&end| end <= size_bytes && extent.length_bytes > 0);
        let refusal = || {
            ErrorKind::InvalidRequest.because(format_args!(
                "a range must not be empty, and must end within the virtual disk's {size_bytes} bytes"
            ))
        };
        Ok(extent.offset_bytes..end.ok_or_else(refusal)?)
    }

    async fn load_range(
        &self,
        range: Range<u64>,
        rate: Option<u64>,
        progress: &Counter,
        is_cancelled: impl Fn() -> bool,
    ) -> Result {
        let step_bytes = rate.map_or(STEP_BYTES, |rate| (rate / 4).next_power_of_two().clamp(64 << 10, STEP_BYTES));
        let must_end = || is_cancelled() || self.tasks.stopping() || self.recording.is_withdrawn.get();
        for step in split_at_multiples(range, step_bytes) {
            let began = hotblock_rt::now();
            self.give_way(|| must_end() || hotblock_rt::now() > began + LONGEST_GIVING_WAY).await;
            while self.populating_bytes.get() > MOST_POPULATING_BYTES && !must_end() {
                self.tasks.pause(Duration::from_millis(2)).await;
            }
            if must_end() {
                return Err(ErrorKind::Cancelled.because("warming was called off"));
            }
            self.check_running()?;
            let read_bytes = self.load_step(&step).await?;
            progress.add(step.end - step.start);
            let due =
                began + rate.map_or(Duration::ZERO, |rate| Duration::from_secs_f64(read_bytes as f64 / rate as f64));
            while hotblock_rt::now() < due && !must_end() {
                self.tasks.pause((due - hotblock_rt::now()).min(Duration::from_secs(1))).await;
            }
            next_turn().await;
        }
        Ok(())
    }

    /// Returns how much it read.
    async fn load_step(&self, step: &Range<u64>) -> Result<u64> {
        let (unit, mut fills) = (self.geometry.sub_block_bytes, Vec::new());
        {
            let (policy, whole) = (&mut *self.policy.borrow_mut(), align_out(step, unit));
            let whole = whole.start..whole.end.min(align_down(self.setting.backing.size_bytes(), unit));
            let gaps =
                policy.uncached(whole).into_iter().flat_map(|gap| split_at_multiples(gap, self.geometry.block_bytes));
            for gap in gaps {
                let number = self.block_number(gap.start);
                let block = policy.know(number);
                fills.extend(self.admit(policy, block, self.indexes(&gap), Cause::Warming));
            }
            self.free_released(policy);
        }
        join_all(fills.iter().map(|fill| self.fetch(fill))).await;
        match fills.iter().find(|fill| fill.data().is_none()) {
            Some(fill) => {
                Err(ErrorKind::Io
                    .because(format_args!("the hard disks could not be read near byte {}", fill.range.start)))
            }
            None => Ok(fills.iter().map(|fill| fill.range.end - fill.range.start).sum()),
        }
    }
}

pub(crate) fn check_pins(pins: &[Extent], limit_bytes: u64) -> Result {
    let bytes: u64 = pins.iter().map(|pin| pin.length_bytes).sum();
    if bytes > limit_bytes {
        let detail = format!(
            "the pinned ranges take {bytes} bytes, and this cache can pin {limit_bytes} bytes; pin less, or make it larger"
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
