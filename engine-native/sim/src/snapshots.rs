//! Snapshots and clones through crashes, while they come and go, are rolled back to and moved, and their pool fills up.
//!
//! Each snapshot holds every write that was acknowledged before it was asked for, and never changes. A write may fail only
//! for lack of space, and only on a thin disk. A cache can always write back. Once all is deleted, no space is taken.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{ErrorKind, GIB, KIB, MIB, Pages, SECTOR_BYTES};
use hotblock_engine::Request;
use hotblock_rt::{BoxFuture, RwLock, join_all, sleep};
use serde_json::{Value, json};

use crate::model::Model;
use crate::{Rig, Site, Tally, World};

const LEVELS: [(&str, usize); 4] = [("raid0", 1), ("raid1", 2), ("raid0", 2), ("raid5", 3)];
const SIZE_BYTES: u64 = 2 * MIB + 6 * KIB;
/// These come and go, as new disks or as clones. The second and the third get write-back caches.
const DISKS: Range<usize> = 0..4;
const HOG: usize = 4;
const MOST_SNAPSHOTS: usize = 7;

enum Kept {
    /// From this moment of its disk's model on.
    Taking(u64),
    Taken {
        model: Model,
        is_certain: bool,
    },
}

#[derive(Default)]
struct Slot {
    /// Hosts are inside.
    gate: RwLock,
    is_thick: Cell<bool>,
    /// The snapshot that it may have been rolled back to.
    goal: Cell<Option<u64>>,
}

pub struct Snapshots {
    site: Rc<Site>,
    slots: [Slot; DISKS.end],
    /// By their disks and their numbers.
    kept: RefCell<BTreeMap<(usize, u64), Kept>>,
    last_number: Cell<u64>,
    /// Whether hosts write single pages all over, or crowd around a few spots.
    scatters: bool,
    pub tally: RefCell<Tally>,
}

impl Snapshots {
    pub fn new(seed: u64) -> Rc<Self> {
        Self::on(&Site::new(&World::new(seed)), seed)
    }

    /// With the virtual disks on any loops, and handed from one to the other.
    pub fn spread(seed: u64) -> Rc<Self> {
        Self::on(&Site::spread(&World::new(seed)), seed)
    }

    fn on(site: &Rc<Site>, seed: u64) -> Rc<Self> {
        let world = &site.world;
        world.memory_bytes.set(world.pick(&[256 * KIB, GIB]));
        ["ssd1", "ssd2"].iter().for_each(|path| _ = world.add_disk(path, 24 * MIB, 512));
        let (site, scatters) = (Rc::clone(site), world.one_in(3));
        let (slots, kept, last_number, tally) = Default::default();
        site.run(async move |site| {
            let (raid, count) = LEVELS[seed as usize % LEVELS.len()];
            site.create_pool(0, raid, count, 44 * MIB).await;
            site.create_pool(1, "raid0", 1, 44 * MIB).await;
        });
        Rc::new(Self { site, slots, kept, last_number, scatters, tally })
    }

    fn count(&self, what: &'static str) {
        *self.tally.borrow_mut().entry(what).or_default() += 1;
    }

    fn attempt(self: &Rc<Self>, steps: Option<u64>, work: impl AsyncFnOnce(Rc<Self>) + 'static) {
        let (world, this) = (&self.site.world, Rc::clone(self));
        steps.inspect(|steps| world.cut_after(1 + world.below(*steps)));
        world.run(async move { work(this).await });
        if steps.is_some() {
            let taking: Vec<_> = self.kept.borrow().keys().copied().collect();
            taking.into_iter().for_each(|key| self.freeze(key, false));
            self.site.crash(!world.one_in(4));
            self.count("crashes");
        }
    }

    /// Panics if a promise is broken.
    pub fn run(self: &Rc<Self>, crashes: u64) {
        let world = &self.site.world;
        while self.tally.borrow().get("crashes").is_none_or(|count| *count < crashes) {
            self.attempt(Some(world.pick(&[60, 200, 600, 2000])), async |this| this.work().await);
            while world.one_in(4) {
                self.attempt(Some(150), async |this| {
                    this.start().await;
                    sleep(Duration::from_secs(3)).await;
                });
            }
            self.attempt(None, async |this| this.recover().await);
        }
        self.attempt(None, async |this| this.delete_all().await);
    }

    async fn start(&self) {
        self.site.start().await.unwrap_or_else(|error| panic!("lost data: {error}"));
    }

    fn open_disks(&self) -> Vec<usize> {
        DISKS.filter(|disk| self.site.is_open(*disk)).collect()
    }

    fn numbers(&self, disk: usize) -> Vec<u64> {
        self.kept.borrow().range((disk, 0)..(disk + 1, 0)).map(|((_, number), _)| *number).collect()
    }

    async fn recover(&self) {
        let site = &self.site;
        self.start().await;
        for disk in DISKS {
            let listed = if site.is_open(disk) { site.snapshots(disk).await } else { Vec::new() };
            self.kept.borrow_mut().retain(|&(own, number), kept| {
                let Kept::Taken { is_certain, .. } = kept else { unreachable!("a crash ends the taking") };
                let is_there = listed.iter().any(|it| it["id"] == json!(Site::snapshot_id(number)));
                assert!(own != disk || is_there || !*is_certain, "lost data: snapshot {number} of {disk} is gone");
                *is_certain |= own == disk;
                own != disk || is_there
            });
            assert_eq!(listed.len(), self.numbers(disk).len(), "wrong data: a deleted snapshot is back");
        }
        for disk in self.open_disks() {
            while !site.status_of(disk).await["rollbackProgress"].is_null() {
                self.make_room().await;
            }
            self.note_thickness(disk).await;
            if let Some(goal) = self.slots[disk].goal.take() {
                let mut present = Pages::new(SIZE_BYTES as usize);
                site.host(disk).serve(Request::Read { offset: 0, into: &mut present }, false).await.expect("lost data");
                if *present == *self.check(disk, goal).await {
                    site.model(disk).replace(self.model_of(disk, goal));
                }
            }
            site.host(disk).read(0..SIZE_BYTES).await.unwrap_or_else(|error| panic!("lost data: {error}"));
            // Reading a snapshot has its dirty data written back, which should not always happen.
            for number in self.numbers(disk).into_iter().filter(|_| !site.world.one_in(3)) {
                self.check(disk, number).await;
            }
        }
        if site.world.one_in(3) {
            self.verify().await;
        }
    }

    /// For a rollback that may be waiting for it.
    async fn make_room(&self) {
        sleep(Duration::from_secs(5)).await;
        if self.site.is_open(HOG) {
            self.site.delete_disk(HOG).await.expect("lost data");
        }
    }

    async fn verify(&self) {
        for disk in self.open_disks() {
            self.write_back(disk).await;
        }
        self.site.verify(0).await;
        self.site.verify(1).await;
    }

    async fn delete_all(&self) {
        for disk in (0..=HOG).filter(|disk| self.site.is_open(*disk)) {
            self.site.delete_disk(disk).await.expect("lost data");
        }
        self.verify().await;
        for pool in [0, 1] {
            let status = self.site.pool_status(pool).await;
            let is_empty = status["groups"].as_array().expect("a list").iter().all(|group| group["usedBytes"] == 0);
            assert!(
                is_empty && status["freeBytes"] == status["capacityBytes"],
                "lost data: space has leaked: {status}"
            );
        }
    }

    async fn note_thickness(&self, disk: usize) {
        let pool = self.site.pool_of(disk).await;
        self.slots[disk].is_thick.set(self.site.summary_of(disk, pool).await["thin"] == false);
    }

    async fn write_back(&self, disk: usize) {
        let outcome = self.site.on_disk(disk, "writeBack", "virtualDisk", json!({})).await;
        assert!(outcome.as_ref().err().is_none_or(|error| error.starts_with("not-found")), "lost data: {outcome:?}");
    }

    fn freeze(&self, key: (usize, u64), is_certain: bool) {
        if let Some(kept) = self.kept.borrow_mut().get_mut(&key)
            && let Kept::Taking(began) = *kept
        {
            *kept = Kept::Taken { model: self.site.model(key.0).borrow_mut().end_snapshot(began), is_certain };
        }
    }

    fn model_of(&self, disk: usize, number: u64) -> Model {
        let Kept::Taken { model, .. } = &self.kept.borrow()[&(disk, number)] else { unreachable!("it has been taken") };
        model.continued_from(&self.site.model(disk).borrow())
    }

    /// Reads all of a snapshot, which settles its model.
    async fn check(&self, disk: usize, number: u64) -> Pages {
        let data = self.site.read_snapshot(disk, number, 0..SIZE_BYTES).await;
        let data = data.unwrap_or_else(|error| panic!("lost data: {error}"));
        if let Some(Kept::Taken { model, .. }) = self.kept.borrow_mut().get_mut(&(disk, number)) {
            model.settle(&data);
        }
        data
    }

    /// What is listed neither as changed nor as data is the same, or zeros.
    async fn check_changes(&self, disk: usize, number: u64, since: Option<u64>) {
        let listed = self.site.changes(disk, number, since, self.site.world.pick(&[1, 7, 1000])).await;
        let mut expected = match since {
            Some(since) => self.check(disk, since).await.to_vec(),
            None => vec![0; SIZE_BYTES as usize],
        };
        let data = self.check(disk, number).await;
        for range in listed.into_iter().map(|range| range.start as usize..range.end as usize) {
            expected[range.clone()].copy_from_slice(&data[range]);
        }
        assert!(expected == *data, "wrong data: a change is not listed");
        self.count("lists of changes");
    }

    async fn work(&self) {
        let (world, is_over) = (&self.site.world, Cell::new(false));
        let host = async || {
            while !is_over.get() {
                let disk = world.below(DISKS.end as u64) as usize;
                for _ in 0..world.pick(&[1, 4, if self.scatters { 60 } else { 12 }]) {
                    let _inside = self.slots[disk].gate.lock_shared().await;
                    if self.site.is_open(disk) {
                        self.request(disk).await;
                    }
                }
                sleep(Duration::from_millis(world.pick(&[1, 1, 20, 700, 4000]))).await;
            }
        };
        let admin = async {
            for _ in 0..40 {
                self.meddle().await;
                sleep(Duration::from_millis(world.pick(&[0, 30, 30, 1500]))).await;
            }
            is_over.set(true);
        };
        join_all([host(), host(), host()].map(BoxFuture::new).into_iter().chain([BoxFuture::new(admin)])).await;
        self.site.stop().await;
    }

    async fn request(&self, disk: usize) {
        let (world, host) = (&self.site.world, self.site.host(disk));
        let unit = world.pick(&[SECTOR_BYTES, 4 * KIB, 4 * KIB, 4 * KIB]);
        let near = match self.scatters {
            true => world.below(SIZE_BYTES),
            false => world.pick(&[0, MIB - 16 * KIB, SIZE_BYTES - 32 * KIB]) + world.below(32 * KIB),
        };
        let from = |unit: u64, count: u64| near / unit * unit..SIZE_BYTES.min((near / unit + count) * unit);
        let (some, is_durable) = (from(unit, world.pick(&[1, 1, 1, 3, 11])), !world.one_in(4));
        let outcome = match world.below(if self.scatters { 400 } else { 80 }) {
            0..2 => host.flush().await,
            2 => host.discard(from(256 * KIB, 1)).await,
            3 => host.zero(from(world.pick(&[256 * KIB, MIB]), 1), is_durable).await,
            4..8 => host.zero(some, is_durable).await,
            8 => host.write(from(world.pick(&[128 * KIB, 256 * KIB]), 1), is_durable).await,
            10..20 => return drop(host.read(some).await.unwrap_or_else(|error| panic!("lost data: {error}"))),
            _ => host.write(some, is_durable).await,
        };
        if let Err(error) = outcome {
            assert!(error.kind == ErrorKind::NotEnoughSpace && !self.slots[disk].is_thick.get(), "lost data: {error}");
            self.count("refused writes");
        }
    }

    /// Counts a command that has succeeded. It may have been refused for lack of space.
    fn expect(&self, what: &'static str, outcome: Result<Value, String>) -> bool {
        let is_excused = |error: &String| error.starts_with("not-enough-space");
        assert!(outcome.as_ref().err().is_none_or(is_excused), "lost data: {what}: {outcome:?}");
        outcome.inspect(|_| self.count(what)).is_ok()
    }

    async fn meddle(&self) {
        let (site, world) = (&self.site, &self.site.world);
        let disk = world.below(DISKS.end as u64) as usize;
        if !site.is_open(disk) {
            return self.create(disk).await;
        }
        let numbers = self.numbers(disk);
        let (some, has_room) = (|| world.pick(&numbers), self.kept.borrow().len() < MOST_SNAPSHOTS);
        match world.below(40) {
            0..14 if has_room => self.take(if world.one_in(5) { self.open_disks() } else { vec![disk] }).await,
            0..19 if !numbers.is_empty() => self.delete_snapshot(disk, some()).await,
            19..22 if !numbers.is_empty() => self.roll_back(disk, some()).await,
            22..25 if !numbers.is_empty() => self.check_changes(disk, some(), (!world.one_in(4)).then(some)).await,
            25 => self.delete(disk).await,
            26 => {
                let pool = Site::pool_id(1 - site.pool_of(disk).await);
                self.expect("moves", site.on_disk(disk, "moveVirtualDisk", "id", json!({"pool": pool})).await);
            }
            27 => {
                let thin = self.slots[disk].is_thick.take();
                self.expect(
                    "changes of thinness",
                    site.on_disk(disk, "setThin", "virtualDisk", json!({"thin": thin})).await,
                );
                let _alone = self.slots[disk].gate.lock_exclusive().await;
                self.note_thickness(disk).await;
            }
            28 => self.write_back(disk).await,
            29..33 => self.replace_hog().await,
            33 if world.one_in(3) => self.replace_group().await,
            34..37 if site.spreads.get() => self.hand_over(disk).await,
            _ => self.cache(disk).await,
        }
    }

    async fn hand_over(&self, disk: usize) {
        let _alone = self.slots[disk].gate.lock_exclusive().await;
        match self.site.hand_over(disk).await {
            Ok(_) => self.count("handovers"),
            // A clone may be waiting for its cache.
            Err(error) => assert!(error.starts_with("busy"), "lost data: {error}"),
        }
    }

    async fn cache(&self, disk: usize) {
        let (site, world) = (&self.site, &self.site.world);
        if matches!(disk, 1 | 2) && site.status_of(disk).await["cache"].is_null() {
            let settings = json!({"ioType": world.pick(&["file-system", "database"]), "mode": "write-back", "sizeBytes": 2 * MIB, "writeBackBytesPerSecond": world.pick(&[16 * KIB, 64 * MIB])});
            let cache = json!({"settings": settings, "ssds": Rig::refs(&[format!("ssd{disk}")]), "wipe": true});
            self.expect("caches", site.on_disk(disk, "setCache", "virtualDisk", cache).await);
        }
    }

    async fn create(&self, disk: usize) {
        let (site, world, _alone) = (&self.site, &self.site.world, self.slots[disk].gate.lock_exclusive().await);
        let (all, thin): (Vec<_>, _) = (self.kept.borrow().keys().copied().collect(), !world.one_in(3));
        let is_made = if disk < 2 && (all.is_empty() || world.one_in(2)) {
            self.expect("creations", site.create_disk(disk, 0, SIZE_BYTES, thin).await)
        } else if let Some((origin, number)) = (!all.is_empty()).then(|| world.pick(&all)) {
            if !matches!(&self.kept.borrow()[&(origin, number)], Kept::Taken { model, .. } if model.is_settled()) {
                self.check(origin, number).await;
            }
            site.model(disk).replace(self.model_of(origin, number));
            self.expect("clones", site.clone_disk(disk, origin, number, SIZE_BYTES, thin).await)
        } else {
            false
        };
        if is_made {
            self.slots[disk].is_thick.set(!thin);
            self.cache(disk).await;
        }
    }

    async fn delete(&self, disk: usize) {
        let _alone = self.slots[disk].gate.lock_exclusive().await;
        self.numbers(disk).into_iter().for_each(|number| self.doubt(disk, number));
        assert!(self.expect("deletions", self.site.delete_disk(disk).await), "lost data: deleting needs no space");
        self.kept.borrow_mut().retain(|(own, _), _| *own != disk);
    }

    fn doubt(&self, disk: usize, number: u64) {
        if let Some(Kept::Taken { is_certain, .. }) = self.kept.borrow_mut().get_mut(&(disk, number)) {
            *is_certain = false;
        }
    }

    fn begin_taking(&self, disks: &[usize]) -> u64 {
        self.last_number.update(|number| number + 1);
        for &disk in disks {
            let began = self.site.model(disk).borrow_mut().begin_read();
            self.kept.borrow_mut().insert((disk, self.last_number.get()), Kept::Taking(began));
        }
        self.last_number.get()
    }

    fn end_taking(&self, disks: &[usize], number: u64, is_taken: bool) {
        disks.iter().for_each(|disk| self.freeze((*disk, number), true));
        self.kept.borrow_mut().retain(|(_, own), _| *own != number || is_taken);
    }

    async fn take(&self, disks: Vec<usize>) {
        let number = self.begin_taking(&disks);
        self.end_taking(&disks, number, self.expect("snapshots", self.site.take_snapshot(&disks, number).await));
    }

    async fn delete_snapshot(&self, disk: usize, number: u64) {
        self.doubt(disk, number);
        assert!(
            self.expect("deleted snapshots", self.site.delete_snapshot(disk, number).await),
            "lost data: it needs no space"
        );
        self.kept.borrow_mut().remove(&(disk, number));
    }

    async fn roll_back(&self, disk: usize, goal: u64) {
        let (site, slot) = (&self.site, &self.slots[disk]);
        let _alone = slot.gate.lock_exclusive().await;
        let keep = self.begin_taking(&[disk]);
        slot.goal.set(Some(goal));
        let mut has_begun = self.expect("rollbacks", site.roll_back(disk, goal, keep).await);
        while !site.status_of(disk).await["rollbackProgress"].is_null() {
            has_begun = true;
            self.make_room().await;
        }
        self.end_taking(&[disk], keep, has_begun);
        if has_begun {
            self.check(disk, goal).await;
            site.model(disk).replace(self.model_of(disk, goal));
        }
        slot.goal.take();
    }

    async fn replace_hog(&self) {
        let site = &self.site;
        if site.is_open(HOG) {
            self.expect("deletions", site.delete_disk(HOG).await);
        } else {
            let free_bytes = site.pool_status(0).await["freeBytes"].as_u64().expect("a number");
            let size_bytes = free_bytes.saturating_sub(site.world.below(2) * MIB).max(MIB);
            self.expect("full pools", site.create_disk(HOG, 0, size_bytes, false).await);
        }
    }

    async fn replace_group(&self) {
        let (site, status) = (&self.site, self.site.pool_status(0).await);
        if status["groups"][1].is_null() {
            let name = if status["groups"][0]["disks"][0] == json!(Rig::disk_id("hdda0")) { "b" } else { "a" };
            let group = json!({"raid": "raid0", "disks": site.new_disks(0, name, 1, 64 * MIB), "wipe": false});
            self.expect("added groups", site.on_pool(0, "addPoolGroup", "pool", group).await);
        }
        let group = json!({"group": status["groups"][0]["id"]});
        self.expect("removed groups", site.on_pool(0, "removePoolGroup", "pool", group).await);
    }
}
