//! Random hosts, whose requests crowd around a few spots so that they collide.

use std::ops::Range;
use std::time::Duration;

use hotblock_block::{KIB, MIB, Result, SECTOR_BYTES, align_down};
use hotblock_rt::join_all;

use crate::Rig;

#[derive(Clone, Debug)]
pub struct Workload {
    pub hosts: u64,
    /// Both ends of the disk, and block boundaries.
    pub spots: Vec<u64>,
    pub spread_bytes: u64,
    pub longest_bytes: u64,
    /// Whether requests may fail.
    pub faulty: bool,
    /// One request in this many is a flush, and one in this many a pause.
    pub flush_odds: u64,
    pub pause_odds: u64,
}

impl Workload {
    pub fn random(rig: &Rig) -> Self {
        let world = &rig.world;
        let boundaries = (0..1 + world.below(6)).map(|_| world.below(rig.size_bytes / MIB + 1) * MIB);
        Self {
            hosts: world.pick(&[1, 3, 8, 16]),
            spots: boundaries.chain([0, rig.size_bytes]).collect(),
            spread_bytes: world.pick(&[16 * KIB, 128 * KIB, MIB]),
            longest_bytes: world.pick(&[16 * KIB, 128 * KIB, 2 * MIB]),
            faulty: false,
            flush_odds: world.pick(&[4, 12, 200]),
            pause_odds: world.pick(&[8, 200, 200]),
        }
    }

    pub fn range(&self, rig: &Rig) -> Range<u64> {
        let world = &rig.world;
        let unit = world.pick(&[SECTOR_BYTES, 4 * KIB, 4 * KIB, 16 * KIB, 64 * KIB]).min(self.longest_bytes);
        let longest = if world.one_in(20) { self.longest_bytes } else { self.longest_bytes.min(4 * unit) };
        let near = (world.pick(&self.spots) + world.below(2 * self.spread_bytes)).saturating_sub(self.spread_bytes);
        let start = align_down(near.min(rig.size_bytes - 1), unit);
        start..rig.size_bytes.min(start + unit * (1 + world.below(longest / unit)))
    }

    /// Makes about this many requests, over all hosts.
    pub async fn run(&self, rig: &Rig, requests: u64) {
        join_all((0..self.hosts).map(async |_| {
            for _ in 0..requests.div_ceil(self.hosts) {
                self.request(rig).await;
            }
        }))
        .await;
    }

    /// A sequential run, which sets read-ahead going.
    async fn read_on(&self, rig: &Rig, first: Range<u64>) -> Result {
        let bytes = (first.end - first.start).min(16 * KIB);
        for start in (first.start..rig.size_bytes - bytes).step_by(bytes as usize).take(5) {
            rig.host().read(start..start + bytes).await?;
        }
        Ok(())
    }

    async fn request(&self, rig: &Rig) {
        let (world, host, range) = (&rig.world, rig.host(), self.range(rig));
        if world.one_in(self.pause_odds) {
            // Long enough, now and then, for whatever the engine does when idle.
            hotblock_rt::sleep(Duration::from_millis(world.pick(&[5, 600, 1500, 12_000]))).await;
        }
        let is_durable = || rig.durable_writes.get() || world.one_in(self.flush_odds);
        let result = match world.below(180) {
            _ if world.one_in(self.flush_odds) => host.flush().await,
            0..12 => self.read_on(rig, range).await,
            12..98 => host.read(range).await.map(drop),
            98..168 => host.write(range, is_durable()).await,
            168..174 => host.zero(range, is_durable()).await,
            _ => host.discard(range).await,
        };
        assert!(self.faulty || result.is_ok(), "a request failed: {result:?}");
    }
}
