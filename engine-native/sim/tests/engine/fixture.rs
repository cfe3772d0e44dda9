//! A virtual disk of 48 MiB with four SSDs to choose from.

use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{KIB, MIB, split_at_multiples};
use hotblock_sim::{Rig, World};
use serde_json::{Value, json};

pub const PAIR: &[&str] = &["ssd0", "ssd1"];

pub fn rig() -> Rc<Rig> {
    Rig::new(&World::new(1), &[(64 * MIB, 512)], &[(32 * MIB, 4096); 4], Some(48 * MIB))
}

/// 8 MiB, which populates at once.
pub fn settings(mode: &str, mirror: bool) -> Value {
    let custom = json!({"blockBytes": MIB, "subBlockBytes": 8 * KIB, "populateOnRead": 1, "populateOnWrite": 1});
    json!({"ioType": "custom", "custom": custom, "sizeBytes": 8 * MIB, "mode": mode, "mirror": mirror})
}

pub fn with(mut settings: Value, field: &str, value: u64) -> Value {
    settings[field] = value.into();
    settings
}

pub async fn write(rig: &Rig, range: Range<u64>) {
    for piece in split_at_multiples(range, 64 * KIB) {
        rig.host().write(piece, false).await.unwrap();
    }
    rig.host().flush().await.unwrap();
}

/// A mirrored write-back cache whose first 2 MiB are dirty, over older data on the hard disk.
pub async fn make_dirty(rig: &Rig) {
    write(rig, 0..4 * MIB).await;
    rig.set_cache(settings("write-back", true), PAIR).await.unwrap();
    write(rig, 0..2 * MIB).await;
    assert_eq!(rig.statistic("dirtyBytes").await, 2 * MIB);
}

/// Reads, lets population end, and returns how much came from the hard disks.
pub async fn missed(rig: &Rig, range: Range<u64>) -> u64 {
    let before = rig.statistic("backingReadBytes").await;
    rig.host().read(range).await.unwrap();
    rig.settle().await;
    rig.statistic("backingReadBytes").await - before
}

pub async fn pause(seconds: u64) {
    hotblock_rt::sleep(Duration::from_secs(seconds)).await;
}

pub async fn cache(rig: &Rig) -> Value {
    rig.status().await["cache"].take()
}

pub async fn tell(rig: &Rig, command: &str) -> Result<Value, String> {
    rig.about(command, json!({})).await
}

/// Checks every sector as hosts see it, and as the hard disks hold it once the cache is gone.
pub async fn check_with_and_without_cache(rig: &Rig) {
    rig.host().read_everything().await.unwrap();
    tell(rig, "removeCache").await.unwrap();
    rig.host().read_everything().await.unwrap();
}

/// Hosts give up on a request after 30.
pub async fn within_20_seconds<T>(work: impl Future<Output = T>) -> T {
    let began = hotblock_rt::now();
    let outcome = work.await;
    assert!(hotblock_rt::now() - began < Duration::from_secs(20), "it took {:?}", hotblock_rt::now() - began);
    outcome
}

/// For work that takes days.
pub fn patient_rig() -> Rc<Rig> {
    let rig = rig();
    rig.world.patience.set(Duration::from_secs(10 * 86_400));
    rig
}
