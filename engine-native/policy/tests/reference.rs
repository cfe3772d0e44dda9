//! The policy against a plain model of the rules.

use std::collections::BTreeSet;

use hotblock_format::Geometry;
use hotblock_format::journal::LAP;
use hotblock_policy::{Access, Cause, Entry, Policy, State};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const MIB: u64 = 1 << 20;

fn policy(threshold: u8, capacity: u64) -> Policy {
    let geometry =
        Geometry { block_bytes: 4 * MIB, sub_block_bytes: 4096, populate_on_read: threshold, populate_on_write: 0 };
    let mut policy = Policy::new(geometry, false);
    policy.set_capacity(0, capacity);
    policy
}

fn cached(policy: &Policy, number: u32) -> Vec<u16> {
    let entries = policy.find(number).map_or(&[][..], |block| policy.entries(block, 0..1024));
    assert!(entries.iter().all(|entry| entry.place() == number), "another block's entry");
    entries.iter().map(|entry| entry.index()).collect()
}

fn read(policy: &mut Policy, number: u32, indexes: std::ops::Range<u16>) {
    let visit = policy.visit(number, indexes.clone(), Access::Read, true).unwrap();
    for index in indexes.filter(|_| visit.populate) {
        if policy.entries(visit.block, index..index + 1).is_empty() {
            policy.admit(visit.block, index..index + 1, index + 1, Cause::Read, Entry::new(0, State::Clean, number));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn holds_what_a_plain_lru_of_blocks_holds(
        capacity in 1024..9000usize,
        steps in prop::collection::vec((0..40u32, 0..1024u16, prop_oneof![1..4u16, 1..700u16], 0..5u8), 1..400),
    ) {
        let mut policy = policy(1, capacity as u64);
        let mut model: Vec<(u32, BTreeSet<u16>)> = Vec::new();
        for (number, first, count, kind) in steps {
            let indexes = first..(first + count).min(1024);
            let place = model.iter().position(|block| block.0 == number);
            if kind == 0 {
                if let Some(place) = place {
                    model[place].1.retain(|index| !indexes.contains(index));
                    policy.release(policy.find(number).unwrap(), indexes, |_| true);
                }
            } else {
                let mut block = place.map_or((number, BTreeSet::new()), |place| model.remove(place));
                block.1.extend(indexes.clone());
                model.push(block);
                while model.iter().map(|block| block.1.len()).sum::<usize>() > capacity {
                    model.remove(0);
                }
                read(&mut policy, number, indexes);
            }
            for number in 0..40 {
                let expected = model.iter().filter(|block| block.0 == number).flat_map(|block| &block.1);
                prop_assert_eq!(cached(&policy, number), expected.copied().collect::<Vec<_>>());
            }
        }
    }
}

#[test]
fn counters_fade_with_traffic() {
    let mut policy = policy(3, 1024);
    let populates = |policy: &mut Policy| policy.visit(7, 0..1, Access::Read, true).unwrap().populate;
    assert_eq!([(); 3].map(|()| populates(&mut policy)), [false, false, true]);
    for _ in 0..80 {
        policy.begin(Access::Read, &(0..MIB));
    }
    assert_eq!([(); 3].map(|()| populates(&mut policy)), [false, false, true]);
}

#[test]
fn a_threshold_of_zero_never_populates() {
    let mut policy = policy(0, 1024);
    for access in [Access::Read, Access::Write] {
        assert!((0..300).all(|_| policy.visit(1, 0..1, access, true).is_none_or(|visit| !visit.populate)));
    }
}

#[test]
fn a_scan_of_a_huge_disk_is_forgotten_and_leaves_the_cached_blocks_alone() {
    let mut policy = policy(2, 1024);
    (0..2).for_each(|_| read(&mut policy, 0, 0..8));
    (1..500_000).for_each(|number| read(&mut policy, number, 0..1));
    assert_eq!((1..500_000).filter(|&number| policy.find(number).is_some()).count(), 65_535);
    assert_eq!(cached(&policy, 0).len(), 8);
}

#[test]
fn long_runs_stop_counting_among_random_requests() {
    let mut policy = policy(2, 1024);
    policy.set_bypass_bytes(MIB);
    for step in 0..100 {
        for stream in 0..4 {
            let start = (stream << 34) + step * MIB / 4;
            assert_eq!(policy.begin(Access::Read, &(start..start + MIB / 4)), step < 4, "step {step}");
            let random = (1 << 40) + (step * 4 + stream) * 37 * MIB;
            assert!(policy.begin(Access::Read, &(random..random + 4096)));
        }
    }
}

#[test]
fn blocks_spread_over_groups_by_capacity() {
    let mut policy = policy(1, 100_000);
    policy.set_capacity(5, 300_000);
    (0..4000).for_each(|number| read(&mut policy, number, 0..1));
    assert!(policy.used(0).abs_diff(1000) < 10 && policy.used(5).abs_diff(3000) < 10);
}

#[test]
fn a_lap_of_the_sweep_meets_every_block_while_the_table_grows() {
    for start in [0, 12_345_678, u64::from(u32::MAX)] {
        let mut policy = policy(1, 1 << 20);
        (0..300).for_each(|number| read(&mut policy, number, 0..1));
        let (mut cursor, mut blocks, mut met, mut more) = (start, Vec::new(), BTreeSet::new(), 300..);
        while cursor < start + LAP {
            cursor = policy.sweep(cursor, 0, &mut blocks);
            met.extend(blocks.iter().map(|&block| policy.number(block)));
            read(&mut policy, more.next().unwrap(), 0..1);
        }
        assert_eq!(met.range(..300).count(), 300);
    }
}
