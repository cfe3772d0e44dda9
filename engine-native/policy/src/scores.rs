//! What each of a few choices would have cost lately, for each region of a virtual disk.

const PLACES: usize = 64;
/// A region goes by its own record, and this share of the whole disk's. So one with little history follows the rest.
const SHARE_OF_THE_WHOLE: f32 = 0.25;

#[derive(Clone, Copy)]
struct Record<const N: usize> {
    region: u64,
    seconds: [f32; N],
    best: u8,
}

impl<const N: usize> Record<N> {
    fn blank(region: u64) -> Self {
        Self { region, seconds: [0.0; N], best: 0 }
    }

    fn add(&mut self, seconds: &[f32; N], fading: f32, whole: &[f32; N]) {
        // Only differences matter, and sums of them keep their precision.
        for (sum, more) in self.seconds.iter_mut().zip(seconds) {
            *sum = *sum * (1.0 - fading.min(1.0)) + (more - seconds[0]);
        }
        let cost = |choice: &usize| self.seconds[*choice] + whole[*choice] * SHARE_OF_THE_WHOLE;
        self.best = (0..N).min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(0) as u8;
    }
}

pub(crate) struct Scores<const N: usize> {
    whole: Record<N>,
    regions: Box<[Record<N>]>,
}

impl<const N: usize> Default for Scores<N> {
    fn default() -> Self {
        Self { whole: Record::blank(0), regions: vec![Record::blank(u64::MAX); PLACES].into() }
    }
}

impl<const N: usize> Scores<N> {
    /// `fading` is the share of its past that the region, and the whole disk, forget meanwhile.
    pub fn add(&mut self, region: u64, seconds: [f32; N], fading: f32) {
        let record = &mut self.regions[region as usize % PLACES];
        if record.region != region {
            *record = Record::blank(region);
        }
        self.whole.add(&seconds, fading, &[0.0; N]);
        record.add(&seconds, fading, &self.whole.seconds);
    }

    /// As [`Scores::best`], but no later choice than the whole disk's, for where later ones cost other regions.
    #[inline]
    pub fn best_for_all(&self, region: u64) -> usize {
        self.best(region).min(self.whole.best.into())
    }

    /// The first of the cheapest.
    #[inline]
    pub fn best(&self, region: u64) -> usize {
        let record = &self.regions[region as usize % PLACES];
        if record.region == region { record.best } else { self.whole.best }.into()
    }
}
