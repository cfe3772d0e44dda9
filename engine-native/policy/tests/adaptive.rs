//! The adaptive type and the advisor on workloads whose right answers are known.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::time::Duration;

use fastrand::Rng;
use hotblock_format::{CacheSettings, IoType};
use hotblock_policy::{Access, DiskCost, Policy, Replay, Sampler, Tally};

const PAGE: u64 = 4096;
const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

thread_local! {
    static ALLOCATED: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        ALLOCATED.set(ALLOCATED.get() - layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn replay(io_type: IoType, bytes: u64) -> Replay {
    Replay::new(&CacheSettings::of(io_type), bytes).unwrap()
}

fn read(replay: &mut Replay, start: u64, bytes: u64) {
    replay.request(Access::Read, start..start + bytes);
}

/// What `work` adds to the tally, and its hit ratio.
fn during(replay: &mut Replay, work: impl FnOnce(&mut Replay)) -> (Tally, f64) {
    replay.tally = Tally::default();
    work(replay);
    (replay.tally, replay.tally.read_hit_bytes as f64 / replay.tally.read_bytes as f64)
}

fn random_reads(replay: &mut Replay, dice: &mut Rng, start: u64, span_bytes: u64, count: u64) {
    (0..count).for_each(|_| read(replay, start + dice.u64(..span_bytes / PAGE) * PAGE, PAGE));
}

#[test]
fn a_scan_leaves_the_hot_set_and_the_ssds_alone() {
    let (mut cache, mut dice) = (replay(IoType::Adaptive, 64 * MIB), Rng::with_seed(1));
    random_reads(&mut cache, &mut dice, 0, 48 * MIB, 100_000);
    let (scan, _) =
        during(&mut cache, |cache| (0..32_768).for_each(|step| read(cache, GIB + step * 16 * PAGE, 16 * PAGE)));
    assert!(scan.ssd_write_bytes < 24 * MIB, "of 2 GiB, only the free room's worth: {scan:?}");
    assert!(during(&mut cache, |cache| random_reads(cache, &mut dice, 0, 48 * MIB, 10_000)).1 > 0.95);
}

#[test]
fn it_follows_a_hot_set_that_moves() {
    let (mut cache, mut dice) = (replay(IoType::Adaptive, 64 * MIB), Rng::with_seed(2));
    for place in 0..4 {
        random_reads(&mut cache, &mut dice, place * GIB, 56 * MIB, 160_000);
        let (_, hits) = during(&mut cache, |cache| random_reads(cache, &mut dice, place * GIB, 56 * MIB, 20_000));
        assert!(hits > 0.95, "{place}: {hits}");
    }
}

#[test]
fn it_reads_ahead_of_64_interleaved_streams_and_learns_when_that_does_not_pay() {
    let (mut cache, mut dice) = (replay(IoType::Adaptive, 8 * GIB), Rng::with_seed(3));
    let (streams, hits) = during(&mut cache, |cache| {
        (0..2000 * 64).for_each(|step| read(cache, step % 64 * GIB + step / 64 * 4 * PAGE, 4 * PAGE));
    });
    assert!(hits > 0.9 && streams.backing_read_bytes < streams.read_bytes * 11 / 10, "{hits} {streams:?}");
    let mut pairs = |cache: &mut Replay| {
        for start in (0..5000).map(|_| 100 * GIB + dice.u64(..1 << 30) * PAGE) {
            (0..2).for_each(|step| read(cache, start + step * 4 * PAGE, 4 * PAGE));
        }
    };
    pairs(&mut cache);
    let (short, _) = during(&mut cache, pairs);
    assert_eq!(short.backing_read_bytes, short.read_bytes, "nothing is read past the second request");
}

#[test]
fn a_miss_brings_its_hot_neighbours() {
    let (mut cache, mut dice) = (replay(IoType::Adaptive, 64 * MIB), Rng::with_seed(4));
    for _ in 0..2 {
        read(&mut cache, 0, 8 * PAGE);
        random_reads(&mut cache, &mut dice, GIB, GIB, 20);
    }
    (0..8).for_each(|page| cache.request(Access::Write, page * PAGE..page * PAGE + 512));
    let (tally, _) =
        during(&mut cache, |cache| [5, 1, 7, 3].into_iter().for_each(|page| read(cache, page * PAGE, PAGE)));
    assert_eq!((tally.read_hit_bytes, tally.prefetch_hit_bytes), (3 * PAGE, 3 * PAGE));
}

#[test]
fn requests_too_long_to_be_read_ahead_whole_are_not_split() {
    let mut cache = replay(IoType::Adaptive, 8 * GIB);
    let (stream, _) = during(&mut cache, |cache| (0..200).for_each(|step| read(cache, step * MIB, MIB)));
    assert_eq!((stream.prefetch_hit_bytes, stream.backing_read_bytes), (0, stream.read_bytes));
}

#[test]
fn memory_stays_as_predicted_and_within_the_budget_however_scattered_the_data() {
    // Beside these, 4 bytes for each 4 KiB go to checksums, and a fifth of a byte to segments.
    // Tables double, and their unused ends take no RAM, so these capacities leave none.
    for (io_type, capacity, pages_a_block, budget) in [
        (IoType::Adaptive, 24 << 16, 1, 9.8),
        (IoType::Adaptive, 24 << 16, 25, 9.8),
        (IoType::Database, 5 << 18, 6, 15.8),
    ] {
        let geometry = io_type.preset().unwrap();
        let used_with = |capacity: u64| {
            let (mut dice, before) = (Rng::with_seed(5), ALLOCATED.get());
            let mut cache = replay(io_type, capacity * geometry.sub_block_bytes);
            for start in (0..capacity / 5).map(|_| dice.u64(..1 << 24) * MIB) {
                (0..2).for_each(|_| read(&mut cache, start, pages_a_block * geometry.sub_block_bytes));
            }
            let used = (ALLOCATED.get() - before) as u64;
            assert!(used <= Policy::memory_bytes(geometry, io_type == IoType::Adaptive, capacity, 1 << 50));
            used as f64
        };
        let a_sub_block = (used_with(2 * capacity) - used_with(capacity)) / capacity as f64;
        assert!(a_sub_block <= budget, "{io_type:?}, {pages_a_block} a block: {a_sub_block} bytes a sub-block");
    }
}

#[test]
fn the_advisor_predicts_a_full_replay_from_a_sample() {
    let mut dice = Rng::with_seed(6);
    // Skewed, with the hot spots scattered over 64 GiB.
    let requests: Vec<u64> =
        (0..1_500_000).map(|_| (dice.f64().powi(4) * 200_000.0) as u64 * 7919 % (1 << 20) * 16 * PAGE).collect();
    let mut sampler = Sampler::default();
    requests.iter().for_each(|&start| sampler.record(Access::Read, &(start..start + 2 * PAGE), Duration::ZERO));
    let advice = sampler.advise(Duration::from_secs(60), u64::MAX, DiskCost::HARD_DISK);
    assert!(advice.sampled_share <= 0.5 && advice.mix.reads[4] == 1_500_000);
    let errors: Vec<f64> = advice
        .predictions
        .iter()
        .step_by(5)
        .map(|prediction| {
            let work = |cache: &mut Replay| requests.iter().for_each(|&start| read(cache, start, 2 * PAGE));
            (during(&mut replay(prediction.io_type, prediction.cache_bytes), work).1 - prediction.hit_ratio).abs()
        })
        .collect();
    assert!(errors.iter().sum::<f64>() / (errors.len() as f64) < 0.03, "{errors:?}");
    assert_eq!(advice.recommended.unwrap().io_type, IoType::Adaptive);
}
