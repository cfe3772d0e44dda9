//! What the adaptive type fetches for the disks' sake, and what they are taken to cost.

use std::time::Duration;

use fastrand::Rng;
use hotblock_block::{KIB, MIB, PAGE_BYTES};
use hotblock_format::{CacheSettings, IoType, Mode};
use hotblock_policy::{Access, CostGauge, DiskCost, Replay, Sampler, Tally};

const GIB: u64 = 1 << 30;

fn adaptive(cost: DiskCost) -> Replay {
    let mut replay = Replay::new(&CacheSettings::of(IoType::Adaptive), 64 * MIB).unwrap();
    replay.set_disk_cost(cost);
    replay
}

/// What reading these pages adds to the tally, and its share of the time that they take without a cache.
fn read(replay: &mut Replay, offsets: impl IntoIterator<Item = u64>) -> (Tally, f64) {
    let mut uncached = Tally::default();
    replay.tally = Tally::default();
    for request in offsets.into_iter().map(|offset| offset..offset + PAGE_BYTES) {
        uncached.add_uncached(Access::Read, &request);
        replay.request(Access::Read, request);
    }
    (replay.tally, replay.tally.seconds(DiskCost::HARD_DISK) / uncached.seconds(DiskCost::HARD_DISK))
}

fn uniform(seed: u64, start: u64, span_bytes: u64, count: usize) -> Vec<u64> {
    let mut dice = Rng::with_seed(seed);
    (0..count).map(|_| start + dice.u64(..span_bytes / PAGE_BYTES) * PAGE_BYTES).collect()
}

/// Visits to places of 128 KiB, each of which reads a few of the pages there in any order.
fn clustered(seed: u64, start: u64, span_bytes: u64, visits: usize) -> Vec<u64> {
    let mut dice = Rng::with_seed(seed);
    let places: Vec<_> = (0..visits).map(|_| start + dice.u64(..span_bytes / (128 * KIB)) * 128 * KIB).collect();
    places.iter().flat_map(|place| [(); 6].map(|()| place + dice.u64(..32) * PAGE_BYTES)).collect()
}

#[test]
fn uniform_random_reads_lose_nothing() {
    for span_bytes in [128 * MIB, GIB, 1024 * GIB] {
        let mut cache = adaptive(DiskCost::HARD_DISK);
        read(&mut cache, uniform(1, 0, span_bytes, 100_000));
        let (tally, time) = read(&mut cache, uniform(2, 0, span_bytes, 100_000));
        let missed = 1.0 - (60 * MIB) as f64 / span_bytes as f64;
        assert!(time < missed * 1.02, "{span_bytes}: {time}");
        assert!(span_bytes < GIB || tally.ssd_write_bytes < tally.read_bytes / 2, "{span_bytes}: {tally:?}");
    }
}

#[test]
fn a_miss_fetches_what_lies_before_it_too() {
    let (tally, time) = read(&mut adaptive(DiskCost::HARD_DISK), (0..100_000).rev().map(|page| page * PAGE_BYTES));
    assert!(time < 0.05 && tally.ssd_write_bytes < 70 * MIB, "{time} {tally:?}");
}

#[test]
fn each_region_learns_its_own_window() {
    let mut cache = adaptive(DiskCost::HARD_DISK);
    let fetched = |tally: Tally| tally.backing_read_bytes / tally.seeks;
    read(&mut cache, uniform(1, 100 * GIB, 100 * GIB, 20_000));
    let (near, far) = (clustered(2, 0, GIB, 3000), uniform(3, 2 * GIB, GIB, 18_000));
    read(&mut cache, near.into_iter().zip(far).flat_map(<[u64; 2]>::from));
    let (far, near) = (read(&mut cache, uniform(4, 2 * GIB, GIB, 500)), read(&mut cache, clustered(5, 0, GIB, 100)));
    assert!(fetched(near.0) > 64 * KIB && near.1 < 0.3, "{near:?}");
    assert!(fetched(far.0) < 16 * KIB, "{far:?}");
}

#[test]
fn it_fetches_less_from_ssds_and_when_bandwidth_is_scarce() {
    let fetched = |cost| read(&mut adaptive(cost), clustered(1, 0, 100 * GIB, 10_000)).0.backing_read_bytes;
    let (plenty, narrow) = (fetched(DiskCost::HARD_DISK), DiskCost { bytes_per_second: 2e6, ..DiskCost::HARD_DISK });
    assert!(fetched(narrow) < plenty / 3 && fetched(DiskCost { seek_seconds: 2e-5, ..DiskCost::SSD }) < plenty / 3);
}

#[test]
fn a_first_miss_gets_in_where_a_second_read_follows() {
    let (mut cache, pages) = (adaptive(DiskCost::HARD_DISK), uniform(1, 0, 100 * GIB, 60_000));
    let twice = (500..pages.len()).flat_map(|at| [pages[at], pages[at - 500]]);
    read(&mut cache, twice.clone().take(80_000));
    let (tally, _) = read(&mut cache, twice.skip(80_000));
    assert!(tally.read_hit_bytes > tally.read_bytes * 4 / 10, "{tally:?}");
}

#[test]
fn the_gauge_finds_what_disks_cost_but_never_takes_a_hard_disk_for_less() {
    let gauged = |seeks, real: DiskCost| {
        let (mut gauge, mut dice) = (CostGauge::new(seeks), Rng::with_seed(1));
        for _ in 0..5000 {
            let bytes = PAGE_BYTES << dice.u32(..7);
            gauge.note_read(bytes as usize, Duration::from_secs_f64(real.seconds(1, bytes) * (0.5 + dice.f64())));
        }
        gauge.cost()
    };
    let flash = DiskCost { seek_seconds: 3e-5, bytes_per_second: 500e6 };
    assert_eq!(gauged(true, flash), DiskCost::HARD_DISK);
    assert!(gauged(false, flash).seek_seconds < 1e-4);
    let narrow = gauged(true, DiskCost { bytes_per_second: 10e6, ..DiskCost::HARD_DISK });
    assert!((8e6..13e6).contains(&narrow.bytes_per_second), "{narrow:?}");
}

#[test]
fn write_back_spares_the_disks_what_is_overwritten_and_counts_what_is_left() {
    let tally = |mode, mirror| {
        let settings = CacheSettings { mode, mirror, ..CacheSettings::of(IoType::Adaptive) };
        let mut replay = Replay::new(&settings, 64 * MIB).unwrap();
        uniform(1, 0, 8 * MIB, 50_000).iter().for_each(|&at| replay.request(Access::Write, at..at + PAGE_BYTES));
        replay.drained_tally()
    };
    let (through, back) = (tally(Mode::WriteThrough, false), tally(Mode::WriteBack, true));
    assert_eq!((through.backing_write_bytes, through.ssd_write_bytes), (through.write_bytes, 0));
    assert_eq!((back.backing_write_bytes, back.ssd_write_bytes), (8 * MIB, 2 * back.write_bytes));
}

#[test]
fn the_advisor_ranks_by_time_and_recommends_write_back_for_writes() {
    let mut sampler = Sampler::default();
    for (number, at) in uniform(1, 0, 16 * MIB, 40_000).into_iter().enumerate() {
        let access = if number % 2 == 0 { Access::Read } else { Access::Write };
        sampler.record(access, &(at..at + PAGE_BYTES), Duration::ZERO);
    }
    let advice = sampler.advise(Duration::from_secs(60), u64::MAX, DiskCost::HARD_DISK);
    let (through, back) = (advice.recommended.unwrap(), advice.write_back_recommended.unwrap());
    assert!(advice.predictions.iter().all(|other| through.time_share <= other.time_share + 0.02));
    assert!(through.time_share > 0.5 && back.time_share < 0.25, "{through:?} {back:?}");
}
