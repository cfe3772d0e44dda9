//! One pool through crashes while its disks are copied, rebuilt, pulled, put back, left hanging and swapped for older
//! copies. Every other seed also has more bad sectors than its level makes up for.
//!
//! No read may be wrong. One may fail only where the pool lists damage, and only with such a seed. Every rebuild ends,
//! and a write mends what was lost.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{KIB, MIB, SECTOR_BYTES, split_at_multiples};
use hotblock_format::table;
use hotblock_rt::{BoxFuture, join_all, sleep};
use serde_json::{Value, json};

use crate::{Rig, World};

const DISK_BYTES: u64 = 24 * MIB;
const SIZE_BYTES: u64 = 2 * MIB;

pub struct Repairs {
    rig: Rc<Rig>,
    /// The pool's first disks, and two more.
    paths: Vec<String>,
    has_excess: bool,
    pub swaps: Cell<u64>,
    pub lost_ranges: Cell<u64>,
}

impl Repairs {
    pub fn new(seed: u64) -> Rc<Self> {
        let world = World::new(seed);
        let (raid, count) = [("raid1", 2), ("raid10", 4), ("raid5", 3), ("raid6", 4)][seed as usize / 2 % 4];
        let rig = Rig::with_raid(&world, raid, &vec![(DISK_BYTES, 512); count], &[], Some(SIZE_BYTES));
        if seed / 8 % 4 == 1 {
            rig.run(async |rig| rig.lengthen_catalog().await);
        }
        let paths: Vec<_> = (0..count + 2).map(|number| format!("hdd{number}")).collect();
        paths[count..].iter().for_each(|path| drop(world.add_disk(path, DISK_BYTES, 512)));
        Rc::new(Self { rig, paths, has_excess: seed % 2 == 1, swaps: Cell::new(0), lost_ranges: Cell::new(0) })
    }

    /// Panics if the promise is broken.
    pub fn run(self: &Rc<Self>, crashes: u64) {
        let world = &self.rig.world;
        for _ in 0..crashes {
            world.cut_after(1 + world.below(world.pick(&[30, 100, 400])));
            let this = Rc::clone(self);
            world.run(async move { this.work().await });
            self.rig.crash(!world.one_in(4));
            self.paths.iter().for_each(|path| world.disk(path).stall(false));
            let this = Rc::clone(self);
            world.run(async move { this.recover().await });
        }
    }

    fn path_of(&self, id: &Value) -> &str {
        self.paths.iter().find(|path| json!(Rig::disk_id(path)) == *id).expect("one of the disks")
    }

    async fn work(&self) {
        let (rig, world, done) = (&self.rig, &self.rig.world, Cell::new(false));
        let host = async || {
            for _ in 0..12 {
                let start = world.below(SIZE_BYTES / (64 * KIB)) * 64 * KIB + world.below(8) * SECTOR_BYTES;
                let range = start..SIZE_BYTES.min(start + world.pick(&[SECTOR_BYTES, 4 * KIB, 8 * KIB]));
                let outcome = match world.below(8) {
                    0 => rig.host().discard(start / MIB * MIB..(start / MIB + 1) * MIB).await,
                    1 => rig.host().read(range).await.map(drop),
                    _ => rig.host().write(range, true).await,
                };
                assert!(self.has_excess || outcome.is_ok(), "lost data: {outcome:?}");
                sleep(Duration::from_millis(world.pick(&[0, 0, 30, 300, 12_000]))).await;
            }
            done.set(true);
        };
        let admin = async {
            while !done.get() {
                self.meddle().await;
                sleep(Duration::from_millis(world.pick(&[5, 100, 6000]))).await;
            }
        };
        join_all([BoxFuture::new(host()), BoxFuture::new(host()), BoxFuture::new(admin)]).await;
    }

    /// Whether one more disk may be harmed within what the level allows.
    fn can_take_more(&self, status: &Value) -> bool {
        let is_well = |path: &String| {
            let disk = self.rig.world.disk(path);
            disk.present.get() && !disk.is_stalled() && disk.unreadable.borrow().is_empty()
        };
        status["spareFailures"] != 0 && self.paths.iter().all(is_well)
    }

    async fn meddle(&self) {
        let (rig, world, status) = (&self.rig, &self.rig.world, self.rig.pool_status().await);
        let member = world.pick(status["disks"].as_array().expect("a list"));
        let (path, other) = (self.path_of(&member["id"]), world.pick(&self.paths));
        let is_listed = |list: &str| status[list].to_string().contains(&Rig::disk_id(&other).to_string());
        match world.below(10) {
            0..3 if !is_listed("disks") && !is_listed("replacements") => {
                world.disk(&other).heal();
                // It is refused if that member is being copied, and fails if a disk is harmed meanwhile.
                let _ = rig.replace(path, &other).await;
            }
            3 if member["state"] != "online" && member["state"] != "rebuilding" => {
                world.disk(path).heal();
                world.disk(path).stall(false);
                let _ = rig.replace(path, path).await;
            }
            4 if self.can_take_more(&status) => world.disk(&other).present.set(false),
            5 if self.can_take_more(&status) => world.disk(&other).stall(true),
            6..9 if self.has_excess || self.can_take_more(&status) => {
                let disk = world.disk(path);
                let is_data =
                    |page: &u64| page.is_multiple_of(64 * KIB) && !table::checks_itself(&disk.peek(*page, 4096));
                let pages: Vec<_> =
                    disk.written_pages(rig.data_offset()..u64::MAX).into_iter().filter(is_data).collect();
                if !pages.is_empty() {
                    let sector = world.pick(&pages) + world.below(8) * SECTOR_BYTES;
                    world.disk(path).unreadable.replace(sector..sector + SECTOR_BYTES);
                }
            }
            9 => drop(self.scrub().await),
            _ => {}
        }
    }

    async fn scrub(&self) -> Option<Value> {
        self.rig.ok(json!({"command": "checkPool", "id": Rig::POOL})).await;
        let report = self.rig.command(json!({"command": "scrubPool", "id": Rig::POOL})).await.ok()?;
        assert!(report["mismatchedBytes"] == 0 && report["undecidedBytes"] == 0, "wrong data in the pool: {report}");
        Some(report)
    }

    async fn start(&self) {
        let open =
            json!({"command": "openPool", "id": Rig::POOL, "disks": Rig::refs(&self.paths), "stateFile": "witness"});
        self.rig.command(open).await.unwrap_or_else(|error| panic!("lost data: {error}"));
        self.rig.start().await.expect("the virtual disk opens");
    }

    async fn recover(&self) {
        let (rig, world) = (&self.rig, &self.rig.world);
        self.start().await;
        self.read_everything().await;
        if world.one_in(2) {
            return;
        }
        self.paths.iter().for_each(|path| world.disk(path).present.set(true));
        self.make_whole().await;
        for range in self.damage().await {
            self.lost_ranges.update(|count| count + 1);
            rig.host().write(range.clone(), true).await.expect("a write mends what was lost");
            rig.host().read(range).await.expect("a write mends what was lost");
        }
        let status = rig.pool_status().await;
        let path = self.path_of(&world.pick(status["disks"].as_array().expect("a list"))["id"]);
        self.swaps.update(|swaps| swaps + u64::from(!rig.hdds.iter().any(|first| first == path)));
        if world.one_in(2) && self.can_take_more(&status) {
            let copy = world.disk(path).take_copy();
            rig.host().write(0..64 * KIB, true).await.expect("a whole pool takes writes");
            rig.stop().await;
            world.disk(path).swap_for(&copy);
            self.start().await;
            self.read_everything().await;
        }
    }

    async fn make_whole(&self) {
        loop {
            let status = self.rig.pool_status().await;
            for member in status["disks"].as_array().into_iter().flatten() {
                if member["state"] != "online" && member["state"] != "rebuilding" {
                    let path = self.path_of(&member["id"]);
                    self.rig.replace(path, path).await.expect("a sound disk rejoins");
                }
            }
            if status["rebuildProgress"].is_null() && self.scrub().await.is_some() {
                return;
            }
            sleep(Duration::from_secs(1)).await;
        }
    }

    async fn damage(&self) -> Vec<Range<u64>> {
        let status = self.rig.pool_status().await;
        let number = |range: &Value, field: &str| range[field].as_u64().expect("a number");
        let of = |range| number(range, "offsetBytes")..number(range, "offsetBytes") + number(range, "lengthBytes");
        status["damage"].as_array().into_iter().flatten().map(of).collect()
    }

    async fn read_everything(&self) {
        for piece in split_at_multiples(0..SIZE_BYTES, 64 * KIB) {
            if self.rig.host().read(piece.clone()).await.is_ok() {
                continue;
            }
            for sector in split_at_multiples(piece, SECTOR_BYTES) {
                if let Err(error) = self.rig.host().read(sector.clone()).await {
                    let is_listed = self.damage().await.iter().any(|range| range.contains(&sector.start));
                    assert!(self.has_excess && is_listed, "lost data at {sector:?}: {error}");
                }
            }
        }
    }
}
