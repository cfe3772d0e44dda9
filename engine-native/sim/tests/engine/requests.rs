//! Compare-and-write, and the map of holes.

use hotblock_block::{AllocationRun, ErrorKind, KIB, MIB, Pages};
use hotblock_engine::Request;
use hotblock_rt::join_all;
use hotblock_sim::Rig;

use crate::fixture::*;

fn sector(value: u8) -> Pages {
    Pages::copy_of(&[value; 512])
}

/// Returns what the disk held instead of `expected`.
async fn exchange(rig: &Rig, expected: u8, new: u8) -> Result<(), u8> {
    let mut new = sector(new);
    let request = Request::CompareAndWrite { offset: 1536, expected: &sector(expected), new: &mut new };
    let result = rig.host().serve(request, false).await;
    result.inspect_err(|error| assert_eq!(error.kind, ErrorKind::Miscompare)).map_err(|_| new[0])
}

#[test]
fn hosts_that_count_by_compare_and_write_lose_no_step() {
    for mode in [None, Some("write-through"), Some("write-back")] {
        rig().run(async move |rig| {
            if let Some(mode) = mode {
                rig.set_cache(settings(mode, true), PAIR).await.unwrap();
            }
            join_all((0..40).map(async |_| {
                let mut seen = 0;
                while let Err(held) = exchange(&rig, seen, seen + 1).await {
                    seen = held;
                }
            }))
            .await;
            assert_eq!(exchange(&rig, 0, 0).await, Err(40));
            assert_eq!(rig.statistic("failedRequests").await, 0);
        });
    }
}

#[test]
fn a_plain_write_never_falls_between_the_comparison_and_its_write() {
    rig().run(async |rig| {
        for round in 0..50 {
            rig.host().serve(Request::Write { offset: 1536, from: sector(1).share() }, false).await.unwrap();
            join_all([true, false].map(async |compares| {
                if compares {
                    let _ = exchange(&rig, 1, 2).await;
                } else {
                    hotblock_rt::sleep(std::time::Duration::from_micros(round * 40)).await;
                    rig.host().serve(Request::Write { offset: 1536, from: sector(3).share() }, false).await.unwrap();
                }
            }))
            .await;
            assert_eq!(exchange(&rig, 0, 0).await, Err(3));
        }
    });
}

async fn allocation_run(rig: &Rig, offset: u64) -> (u64, bool) {
    let mut into = AllocationRun::default();
    rig.host().serve(Request::Map { offset, bytes: rig.size_bytes - offset, into: &mut into }, false).await.unwrap();
    (into.bytes, into.is_hole)
}

#[test]
fn dirty_data_is_no_hole() {
    rig().run(async |rig| {
        write(&rig, 0..MIB).await;
        rig.set_cache(settings("write-back", true), PAIR).await.unwrap();
        write(&rig, 3 * MIB..3 * MIB + 8 * KIB).await;
        assert_eq!(rig.statistic("dirtyBytes").await, 8 * KIB);
        assert_eq!(allocation_run(&rig, 512).await, (MIB - 512, false));
        assert_eq!(allocation_run(&rig, MIB).await, (2 * MIB, true));
        assert_eq!(allocation_run(&rig, 3 * MIB + 512).await, (8 * KIB - 512, false));
        rig.host().discard(0..4 * MIB).await.unwrap();
        assert_eq!(allocation_run(&rig, 0).await, (rig.size_bytes, true));
    });
}
