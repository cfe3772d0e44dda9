//! Keeps a bounded sample of a workload, for predicting what a cache would make of it.
//!
//! It samples by place, not by time: all requests to a random share of the disk's regions. A cache of that share of
//! the size then behaves as the whole would (Waldspurger et al., "Cache Modeling and Optimization using Miniature
//! Simulations", 2017). When the sample is full, the share halves, or with too few regions left the older half goes.

use std::ops::Range;
use std::time::Duration;

use hotblock_format::take;

use crate::Access;

const REGION_SHIFT: u32 = 22;
/// In requests, where a long one counts for several, since it costs more to replay.
const GENERATION_COST: u64 = 1 << 18;
const FEWEST_REGIONS_TO_HALVE: u32 = 128;
const LONGEST_GENERATION: Duration = Duration::from_secs(84 * 3600);
/// Requests are counted by size: up to 512 bytes, up to 1 KiB, and so on to 32 MiB.
pub const SIZE_CLASSES: usize = 17;

/// Spreads numbers that lie close together over all 64 bits.
#[inline]
pub(crate) fn scatter(number: u64) -> u64 {
    let mixed = number.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

/// What all requests, sampled or not, came to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mix {
    pub reads: [u64; SIZE_CLASSES],
    pub writes: [u64; SIZE_CLASSES],
    pub read_bytes: u64,
    pub write_bytes: u64,
}

impl Mix {
    fn add(&mut self, other: &Self) {
        (0..SIZE_CLASSES).for_each(|class| {
            (self.reads[class], self.writes[class]) =
                (self.reads[class] + other.reads[class], self.writes[class] + other.writes[class])
        });
        (self.read_bytes, self.write_bytes) =
            (self.read_bytes + other.read_bytes, self.write_bytes + other.write_bytes);
    }
}

/// From the lowest: a bit for a write, 17 of sectors, 43 of first sector.
#[derive(Clone, Copy)]
pub(crate) struct Packed(u64);

impl Packed {
    pub fn access(self) -> Access {
        if self.0 & 1 == 1 { Access::Write } else { Access::Read }
    }

    pub fn range(self) -> Range<u64> {
        let start = self.0 >> 18 << 9;
        start..start + (self.0 >> 1 & 0x1_ffff) * 512
    }

    fn cost(self) -> u64 {
        1 + (self.0 >> 1 & 0x1_ffff) / 512
    }

    fn hash(self) -> u64 {
        scatter(self.range().start >> REGION_SHIFT)
    }

    /// Which of so many lots its region belongs to.
    pub fn lot(self, lots: usize) -> usize {
        (self.hash() >> 20) as usize % lots
    }
}

#[derive(Clone, Default)]
struct Generation {
    began: Option<Duration>,
    mix: Mix,
    requests: Vec<Packed>,
    cost: u64,
}

#[derive(Clone, Default)]
pub struct Sampler {
    /// One region in two to this power is sampled.
    pub(crate) halvings: u32,
    older: Generation,
    newer: Generation,
    /// Its own clock stands still between a save and a load: what that and the caller's said at the load.
    loaded: (Duration, Duration),
}

impl Sampler {
    /// The request is not empty, and at most 32 MiB.
    #[inline]
    pub fn record(&mut self, access: Access, request: &Range<u64>, now: Duration) {
        let (bytes, is_write, now) = (request.end - request.start, access == Access::Write, self.clock(now));
        if self.newer.cost >= GENERATION_COST || now > *self.newer.began.get_or_insert(now) + LONGEST_GENERATION {
            self.turn_over(now);
        }
        let (mix, sectors) = (&mut self.newer.mix, bytes.div_ceil(512));
        let (counts, total) =
            if is_write { (&mut mix.writes, &mut mix.write_bytes) } else { (&mut mix.reads, &mut mix.read_bytes) };
        counts[sectors.next_power_of_two().ilog2() as usize] += 1;
        *total += bytes;
        let packed = Packed(request.start >> 9 << 18 | sectors << 1 | u64::from(is_write));
        if packed.hash().leading_zeros() >= self.halvings {
            self.newer.cost += packed.cost();
            self.newer.requests.push(packed);
        }
    }

    pub(crate) fn mix(&self) -> Mix {
        let mut mix = self.older.mix;
        mix.add(&self.newer.mix);
        mix
    }

    pub(crate) fn observed(&self, now: Duration) -> Duration {
        self.began().map_or(Duration::ZERO, |began| self.clock(now).saturating_sub(began))
    }

    /// It changes with every request.
    pub fn progress(&self) -> u64 {
        self.newer.mix.read_bytes + self.newer.mix.write_bytes
    }

    /// As words: the halvings and the clock, then for each generation its beginning, its mix and its requests.
    pub fn save(&self, now: Duration) -> Vec<u8> {
        let millis = |time: Duration| time.as_millis() as u64;
        let mut bytes: Vec<u8> = [self.halvings.into(), millis(self.clock(now))].map(u64::to_le_bytes).concat();
        for Generation { began, mix, requests, .. } in [&self.older, &self.newer] {
            let head = [began.map_or(u64::MAX, millis), mix.read_bytes, mix.write_bytes, requests.len() as u64];
            let words = head.into_iter().chain(mix.reads).chain(mix.writes).chain(requests.iter().map(|each| each.0));
            bytes.reserve(8 * requests.len() + 512);
            words.for_each(|word| bytes.extend_from_slice(&word.to_le_bytes()));
        }
        bytes
    }

    /// Gives nothing if the bytes are not what [`Sampler::save`] makes.
    pub fn load(mut bytes: &[u8], now: Duration) -> Option<Self> {
        let mut word = || take(&mut bytes).map(u64::from_le_bytes);
        let (halvings, clock) = (word().filter(|halvings| *halvings < 32)? as u32, Duration::from_millis(word()?));
        let mut generation = || {
            let began = Some(word()?).filter(|millis| *millis != u64::MAX).map(Duration::from_millis);
            let (mut mix, len) = (Mix { read_bytes: word()?, write_bytes: word()?, ..Mix::default() }, word()?);
            for count in mix.reads.iter_mut().chain(&mut mix.writes) {
                *count = word()?;
            }
            let request = |_| word().map(Packed).filter(|request| !request.range().is_empty());
            let requests: Vec<_> = (0..len).map(request).collect::<Option<_>>()?;
            Some(Generation { began, mix, cost: requests.iter().map(|request| request.cost()).sum(), requests })
        };
        Some(Self { halvings, older: generation()?, newer: generation()?, loaded: (clock, now) })
    }

    #[inline]
    fn clock(&self, now: Duration) -> Duration {
        self.loaded.0 + now.saturating_sub(self.loaded.1)
    }

    fn began(&self) -> Option<Duration> {
        self.older.began.or(self.newer.began)
    }

    pub(crate) fn requests(&self) -> impl Iterator<Item = Packed> {
        self.older.requests.iter().chain(&self.newer.requests).copied()
    }

    #[cold]
    fn turn_over(&mut self, now: Duration) {
        let is_recent = self.began().is_some_and(|began| now < began + LONGEST_GENERATION);
        if self.older.began.is_some() && is_recent && self.has_many_regions() {
            self.halvings += 1;
            let requests: Vec<_> =
                self.requests().filter(|request| request.hash().leading_zeros() >= self.halvings).collect();
            // A region that has most of the traffic can outlast a halving.
            let cost = requests.iter().map(|request| request.cost()).sum();
            if cost <= GENERATION_COST * 3 / 2 {
                self.older = Generation { began: self.began(), mix: self.mix(), requests, cost };
                return self.newer = Generation { began: Some(now), ..Generation::default() };
            }
            self.halvings -= 1;
        }
        // A workload that has grown quiet earns its share back, but only by starting over.
        if self.newer.cost < GENERATION_COST / 16 && self.halvings > 0 {
            *self = Self { loaded: self.loaded, ..Self::default() };
        }
        self.older = std::mem::replace(&mut self.newer, Generation { began: Some(now), ..Generation::default() });
    }

    fn has_many_regions(&self) -> bool {
        let mut seen = [0u64; 64];
        for bit in self.requests().step_by(8).map(|request| request.hash() >> 8 & 4095) {
            seen[bit as usize / 64] |= 1 << (bit % 64);
        }
        seen.iter().map(|word| word.count_ones()).sum::<u32>() >= FEWEST_REGIONS_TO_HALVE
    }
}
