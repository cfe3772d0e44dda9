//! Two pools through crashes while they fill up, gain and lose groups, and hand virtual disks to each other, and while their
//! disks go wrong in silence.
//!
//! No read may fail or be wrong. A write may fail only for lack of space, and only on a thin disk. A cache can always
//! write back. After each crash the maps agree with each other, and no space has leaked.

mod silent_faults;
mod site;
mod site_snapshots;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{ErrorKind, GIB, KIB, MIB, SECTOR_BYTES};
use hotblock_rt::{BoxFuture, RwLock, join_all, sleep};
use serde_json::{Value, json};

pub use self::site::Site;
use crate::disk::DiskCopy;
use crate::{Rig, World};

const LEVELS: [(&str, usize); 6] =
    [("raid0", 1), ("raid0", 2), ("raid1", 2), ("raid10", 4), ("raid5", 3), ("raid6", 4)];
const DISK_BYTES: u64 = 24 * MIB;
const STRIP_BYTES: u64 = 256 * KIB;
/// Hosts write only the beginning of each strip, but for the whole rows of a stream.
const HOT_BYTES: u64 = 16 * KIB;
/// The first is small, and is not always thin. The second has a write-back cache. The third comes and goes, and when it is
/// not thin it leaves the others little room.
const SIZES: [u64; 2] = [3 * MIB + 8 * KIB, GIB];
const CACHED: usize = 1;
const HOG: usize = 2;

/// How often each thing has happened.
pub type Tally = BTreeMap<&'static str, u64>;

pub struct Pools {
    site: Rc<Site>,
    /// Whether it has silent faults, or else hosts that write whole rows.
    has_faults: bool,
    /// A disk has gone wrong since the last scrub.
    is_harmed: Cell<bool>,
    older_copies: RefCell<BTreeMap<String, DiskCopy>>,
    is_first_thick: Cell<bool>,
    /// Hosts' requests are inside.
    gate: RwLock,
    pub tally: RefCell<Tally>,
}

impl Pools {
    pub fn new(seed: u64) -> Rc<Self> {
        Self::on(&Site::new(&World::new(seed)), seed)
    }

    /// With the virtual disks on any loops, and handed from one to the other.
    pub fn spread(seed: u64) -> Rc<Self> {
        Self::on(&Site::spread(&World::new(seed)), seed)
    }

    fn on(site: &Rc<Site>, seed: u64) -> Rc<Self> {
        let (site, world) = (Rc::clone(site), &site.world);
        // With little memory, pages of checksums and maps come and go.
        world.memory_bytes.set(world.pick(&[256 * KIB, GIB]));
        world.add_disk("ssd1", DISK_BYTES, 512);
        site.run(async move |site| {
            let (raid, count) = LEVELS[seed as usize % LEVELS.len()];
            site.create_pool(0, raid, count, DISK_BYTES).await;
            site.create_pool(1, "raid0", 1, DISK_BYTES).await;
            for (disk, size_bytes) in SIZES.into_iter().enumerate() {
                site.create_disk(disk, 0, size_bytes, disk == CACHED).await.expect("there is room");
            }
            if seed % 5 == 2 {
                site.lengthen_catalog(CACHED).await;
            }
            let settings = json!({"ioType": "file-system", "mode": "write-back", "sizeBytes": MIB, "writeBackBytesPerSecond": site.world.pick(&[64 * KIB, 64 * MIB])});
            let cache = json!({"settings": settings, "ssds": Rig::refs(&["ssd1"]), "wipe": false});
            site.on_disk(CACHED, "setCache", "virtualDisk", cache).await.expect("a cache can be made");
        });
        let (is_harmed, older_copies, tally) = Default::default();
        Rc::new(Self {
            site,
            has_faults: !world.one_in(3),
            is_harmed,
            older_copies,
            is_first_thick: Cell::new(true),
            gate: RwLock::default(),
            tally,
        })
    }

    fn count(&self, what: &'static str, count: u64) {
        *self.tally.borrow_mut().entry(what).or_default() += count;
    }

    fn attempt(self: &Rc<Self>, steps: Option<u64>, work: impl AsyncFnOnce(Rc<Self>) + 'static) {
        let (world, this) = (&self.site.world, Rc::clone(self));
        steps.inspect(|steps| world.cut_after(1 + world.below(*steps)));
        world.run(async move { work(this).await });
        if steps.is_some() {
            self.site.crash(!world.one_in(4));
            self.count("crashes", 1);
        }
    }

    /// Panics if a promise is broken.
    pub fn run(self: &Rc<Self>, crashes: u64) {
        let world = &self.site.world;
        while self.tally.borrow().get("crashes").is_none_or(|count| *count < crashes) {
            self.attempt(Some(world.pick(&[20, 60, 60, 200, 600])), async |this| this.work().await);
            while world.one_in(3) {
                self.attempt(Some(80), async |this| {
                    this.start().await;
                    sleep(Duration::from_secs(1)).await;
                });
            }
            self.attempt(None, async |this| this.recover().await);
        }
    }

    async fn start(&self) {
        self.site.start().await.unwrap_or_else(|error| panic!("lost data: {error}"));
    }

    async fn recover(&self) {
        let (site, world) = (&self.site, &self.site.world);
        self.start().await;
        assert!(site.is_open(0) && site.is_open(CACHED), "lost data: a virtual disk is gone");
        self.is_first_thick
            .set(site.summary_of(0, 0).await["thin"] == false || site.summary_of(0, 1).await["thin"] == false);
        for disk in (0..=HOG).filter(|disk| site.is_open(*disk)) {
            site.host(disk).read_everything().await.unwrap_or_else(|error| panic!("lost data: {error}"));
        }
        if world.one_in(4) {
            self.write_back().await;
            // Nothing may be changing the maps.
            site.verify(0).await;
            site.verify(1).await;
        }
        if self.is_harmed.get() && world.one_in(8) {
            self.scrub().await;
        }
    }

    async fn write_back(&self) {
        self.site
            .on_disk(CACHED, "writeBack", "virtualDisk", json!({}))
            .await
            .unwrap_or_else(|error| panic!("lost data: {error}"));
    }

    async fn work(&self) {
        let (world, hosts) = (&self.site.world, Cell::new(3));
        let host = async |disk: usize| {
            for _ in 0..40 {
                self.request(disk).await;
                sleep(Duration::from_millis(world.pick(&[0, 0, 0, 0, 0, 20, 20, 700, 6000]))).await;
            }
            hosts.update(|hosts| hosts - 1);
        };
        let admin = async {
            while hosts.get() > 0 {
                self.meddle().await;
                sleep(Duration::from_millis(world.pick(&[0, 30, 3000]))).await;
            }
        };
        join_all(
            [0, CACHED, world.below(2) as usize]
                .map(|disk| BoxFuture::new(host(disk)))
                .into_iter()
                .chain([BoxFuture::new(admin)]),
        )
        .await;
        self.site.stop().await;
    }

    /// The cached disk's are in two leaves.
    fn some_strip(&self, disk: usize) -> u64 {
        let world = &self.site.world;
        let first = if disk == CACHED { world.pick(&[0, 238 * MIB]) } else { 0 };
        first + world.below(if disk == CACHED { 4 } else { 3 }) * MIB + world.pick(&[0, 0, 3]) * STRIP_BYTES
    }

    async fn request(&self, disk: usize) {
        let _inside = self.gate.lock_shared().await;
        let (world, host, strip) = (&self.site.world, self.site.host(disk), self.some_strip(disk));
        let unit = world.pick(&[SECTOR_BYTES, 4 * KIB, 4 * KIB, 4 * KIB]);
        let start = world.below(HOT_BYTES / unit) * unit;
        let (some, is_durable) =
            (strip + start..strip + HOT_BYTES.min(start + unit * (1 + world.below(2))), !world.one_in(4));
        let whole = |bytes: u64| -> Range<u64> { strip / bytes * bytes..(strip / bytes + 1) * bytes };
        let must_succeed = disk == 0 && self.is_first_thick.get();
        let outcome = match world.below(64) {
            0..2 => host.flush().await,
            2..4 => host.discard(whole(world.pick(&[STRIP_BYTES, MIB]))).await,
            4..8 => host.zero(whole(MIB), is_durable).await,
            8 => host.zero(some, is_durable).await,
            9 if !self.has_faults && disk == 0 && world.one_in(4) => host.write(whole(MIB), is_durable).await,
            10..20 => {
                let range = if world.one_in(8) { whole(STRIP_BYTES) } else { some };
                return drop(host.read(range).await.unwrap_or_else(|error| panic!("lost data: {error}")));
            }
            _ => host.write(some, is_durable).await,
        };
        if let Err(error) = outcome {
            assert!(
                error.kind == ErrorKind::NotEnoughSpace && !(must_succeed && self.is_first_thick.get()),
                "lost data: {error}"
            );
            self.count("refused writes", 1);
        }
    }

    /// Counts a command that has succeeded. It may have been refused for lack of space.
    fn expect(&self, what: &'static str, outcome: Result<Value, String>) -> bool {
        assert!(
            outcome.as_ref().err().is_none_or(|error| error.starts_with("not-enough-space")),
            "lost data: {what}: {outcome:?}"
        );
        self.count(what, outcome.is_ok().into());
        outcome.is_ok()
    }

    async fn meddle(&self) {
        let (site, world) = (&self.site, &self.site.world);
        let (disk, status) = (world.below(2) as usize, site.pool_status(0).await);
        let groups = status["groups"].as_array().expect("a list");
        match world.below(24) {
            0 if groups.len() == 1 => self.add_group(&groups[0]).await,
            0..3 if groups.len() == 2 => {
                let group = json!({"group": world.pick(groups)["id"]});
                self.expect("removed groups", site.on_pool(0, "removePoolGroup", "pool", group).await);
            }
            3..5 => {
                let is_away = site.status_of(disk).await["pool"] != json!(Site::pool_id(0));
                if is_away || world.one_in(2) {
                    self.expect(
                        "moves",
                        site.on_disk(disk, "moveVirtualDisk", "id", json!({"pool": Site::pool_id((!is_away).into())}))
                            .await,
                    );
                }
            }
            5 => {
                let thin = self.is_first_thick.take();
                let is_done = self.expect(
                    "changes of thinness",
                    site.on_disk(0, "setThin", "virtualDisk", json!({"thin": thin})).await,
                );
                self.is_first_thick.set(is_done != thin);
            }
            6..10 => self.replace_hog(&status).await,
            10 => self.write_back().await,
            11..16 if self.has_faults && !self.is_harmed.get() => self.harm(&world.pick(groups)).await,
            16 if self.is_harmed.get() => self.scrub().await,
            17..20 if site.spreads.get() => {
                let _alone = self.gate.lock_exclusive().await;
                self.expect("handovers", site.hand_over(disk).await);
            }
            _ => {}
        }
    }

    async fn add_group(&self, other: &Value) {
        let (raid, count) = self.site.world.pick(&LEVELS);
        let name = if other["disks"][0] == json!(Rig::disk_id("hdda0")) { "b" } else { "a" };
        self.older_copies.take();
        let disks = self.site.new_disks(0, name, count, DISK_BYTES);
        self.expect(
            "added groups",
            self.site.on_pool(0, "addPoolGroup", "pool", json!({"raid": raid, "disks": disks, "wipe": false})).await,
        );
    }

    async fn replace_hog(&self, status: &Value) {
        let (site, world) = (&self.site, &self.site.world);
        if site.is_open(HOG) {
            if world.one_in(2) {
                self.expect("deletions", site.delete_disk(HOG).await);
            }
            return;
        }
        let (free_bytes, thin) = (status["freeBytes"].as_u64().expect("a number"), world.one_in(4));
        let size_bytes = free_bytes.saturating_sub(world.below(3) * MIB).max(MIB);
        if self.expect("creations", site.create_disk(HOG, 0, size_bytes, thin).await) {
            for chunk in [0, world.below(size_bytes / MIB)] {
                let outcome = site.host(HOG).write(chunk * MIB..chunk * MIB + 4 * KIB, true).await;
                assert!(thin || outcome.is_ok(), "lost data: {outcome:?}");
            }
        }
    }

    async fn harm(&self, group: &Value) {
        let (site, raid) = (&self.site, group["raid"].as_str().expect("a level"));
        let id = site.world.pick(group["disks"].as_array().expect("a list"));
        let path = site.paths.borrow()[0]
            .iter()
            .find(|path| json!(Rig::disk_id(path)) == id)
            .cloned()
            .expect("one of the disks");
        if raid != "raid0" {
            let older = self.older_copies.borrow_mut().insert(path.clone(), site.world.disk(&path).take_copy());
            self.count("pages gone wrong", silent_faults::strike(site, raid, &path, older.as_ref()).await);
            self.is_harmed.set(true);
        }
    }

    async fn scrub(&self) {
        let report = self.site.on_pool(0, "scrubPool", "id", json!({})).await.expect("a whole pool can be scrubbed");
        assert!(report["lostBytes"] == 0 && report["undecidedBytes"] == 0, "lost data: {report}");
        self.count("healed bytes", report["repairedBytes"].as_u64().expect("a number"));
        self.is_harmed.set(false);
    }
}
