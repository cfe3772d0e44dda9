//! Counts for each of at most 512 equal regions of a virtual disk. Regions double as higher offsets appear.

const MOST_REGIONS: u64 = 512;

#[derive(Clone)]
pub struct Regions {
    counts: Box<[u64]>,
    shift: u32,
}

impl Regions {
    /// `smallest_bytes` is a power of two.
    pub fn new(smallest_bytes: u64) -> Self {
        Self { counts: vec![0; MOST_REGIONS as usize].into(), shift: smallest_bytes.trailing_zeros() }
    }

    /// The size of the regions that cover a disk.
    pub fn bytes_for(disk_bytes: u64) -> u64 {
        disk_bytes.div_ceil(MOST_REGIONS).next_power_of_two()
    }

    #[inline]
    pub fn at(&mut self, offset: u64) -> &mut u64 {
        while offset >> self.shift >= MOST_REGIONS {
            self.double();
        }
        &mut self.counts[(offset >> self.shift) as usize]
    }

    pub fn halve(&mut self, times: u32) {
        self.counts.iter_mut().for_each(|count| *count = count.unbounded_shr(times));
    }

    /// The counts for regions of `region_bytes`, which are no smaller than its own.
    pub fn summed(&self, region_bytes: u64) -> Box<[u64]> {
        let mut copy = self.clone();
        while 1 << copy.shift < region_bytes {
            copy.double();
        }
        copy.counts
    }

    #[cold]
    fn double(&mut self) {
        for region in 0..self.counts.len() {
            self.counts[region] = self.counts.get(2 * region..2 * region + 2).map_or(0, |pair| pair[0] + pair[1]);
        }
        self.shift += 1;
    }
}
