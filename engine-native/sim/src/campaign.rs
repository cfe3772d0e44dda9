//! One appliance through many crashes: under load, while its cache changes, and again while it recovers.
//! After each, every sector that was ever written is checked against the promise. In half of the campaigns every write
//! is durable, as over an export with its defaults.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{KIB, MIB, SECTOR_BYTES};
use hotblock_format::SsdLayout;
use hotblock_rt::{BoxFuture, join_all};
use serde_json::{Value, json};

use crate::disk::Faults;
use crate::member_faults::MemberFaults;
use crate::old_copies::OldCopies;
use crate::{Rig, Workload, World};

const SSD_BYTES: u64 = 24 * MIB;

/// What goes wrong besides the power. None of it but [`FaultKind::Losses`] may cost flushed data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    None,
    /// Any SSD fails reads, writes or flushes, or is away for a start, and comes back later.
    Ssds,
    HardDisks,
    /// Bits rot in the slots and the journal of one side of a mirror.
    Rot,
    /// A pool's members fail, get bad sectors and go with the power, as many as its level allows, and are rebuilt.
    Members,
    /// Any SSD answers nothing for up to a minute, and then carries out what it was given.
    Hangs,
    /// Copies of the SSDs are taken under load and after crashes. Once the appliance has started since, any of them
    /// take their SSDs' places for a start, which serves the right data or nothing.
    OldCopies,
    /// More than a mirror covers: slots rot on all SSDs, and any of them are gone for good. A read fails rather than
    /// return wrong data, and accepting the loss changes only the ranges that it names.
    Losses,
}

pub struct Campaign {
    rig: Rc<Rig>,
    workload: Workload,
    trouble: FaultKind,
    member_faults: MemberFaults,
    old_copies: OldCopies,
    /// The settings that the admin keeps to, mostly.
    usual: Value,
    pub crashes: Cell<u64>,
    /// How many starts found dirty data, and how many clean entries.
    pub dirty_starts: Cell<u64>,
    pub warm_starts: Cell<u64>,
    /// How many served hosts before their clean index was loaded.
    pub slow_loads: Cell<u64>,
    /// How often an SSD hung for too long, an old copy was noticed, or a loss accepted.
    pub mishaps: Cell<u64>,
}

impl Campaign {
    pub fn new(seed: u64) -> Rc<Self> {
        let world = World::new(seed);
        let trouble = world.pick(&[
            FaultKind::None,
            FaultKind::None,
            FaultKind::Ssds,
            FaultKind::Ssds,
            FaultKind::HardDisks,
            FaultKind::Rot,
        ]);
        Self::in_world(&world, trouble)
    }

    pub fn with_trouble(seed: u64, trouble: FaultKind) -> Rc<Self> {
        Self::in_world(&World::new(seed), trouble)
    }

    fn in_world(world: &Rc<World>, trouble: FaultKind) -> Rc<Self> {
        let disks = |count, bytes| -> Vec<_> { (0..count).map(|_| (bytes, world.pick(&[512, 4096]))).collect() };
        let ssds = disks(if trouble == FaultKind::Rot { 2 } else { world.pick(&[1, 2, 2, 3, 4]) }, SSD_BYTES);
        let rig = if world.one_in(3) {
            Rig::new(world, &disks(1, 4 * MIB + 4 * KIB), &ssds, None)
        } else {
            Rig::new(world, &disks(1 + world.below(2), 28 * MIB), &ssds, Some(8 * MIB + world.below(200) * 512))
        };
        rig.exclusive.set(!rig.adopted || !world.one_in(6));
        world.disk("hdd0").zeroes_cheaply.set(world.one_in(2));
        Self::of(rig, trouble, 0)
    }

    /// The seed also chooses the level, each in turn.
    pub fn on_raid(seed: u64) -> Rc<Self> {
        let world = World::new(seed);
        let (raid, count, allowed) = match seed % 4 {
            0 => world.pick(&[("raid1", 2, 1), ("raid1", 3, 2)]),
            1 => ("raid10", 4, 1),
            2 => ("raid5", world.pick(&[3, 5]), 1),
            _ => ("raid6", world.pick(&[4, 6]), 2),
        };
        let hdds: Vec<_> = (0..count).map(|_| (24 * MIB, world.pick(&[512, 4096]))).collect();
        let rig = Rig::with_raid(&world, raid, &hdds, &[(SSD_BYTES, 512); 2], Some(8 * MIB));
        if seed % 7 == 3 {
            rig.run(async |rig| rig.lengthen_catalog().await);
        }
        rig.exclusive.set(true);
        Self::of(rig, FaultKind::Members, allowed)
    }

    fn of(rig: Rc<Rig>, trouble: FaultKind, allowed_losses: usize) -> Rc<Self> {
        let world = Rc::clone(&rig.world);
        rig.run(async |rig| rig.restart().await);
        let workload = Workload {
            hosts: world.pick(&[1, 2, 6]),
            spread_bytes: world.pick(&[8 * KIB, 16 * KIB, 48 * KIB]),
            longest_bytes: world.pick(&[8 * KIB, 32 * KIB]),
            faulty: matches!(trouble, FaultKind::Ssds | FaultKind::HardDisks | FaultKind::Hangs | FaultKind::Losses),
            ..Workload::random(&rig)
        };
        let usual = random_type(&world);
        rig.durable_writes.set(world.one_in(2));
        let (old_copies, crashes, dirty_starts, warm_starts, slow_loads, mishaps) = Default::default();
        Rc::new(Self {
            rig,
            workload,
            trouble,
            member_faults: MemberFaults::new(allowed_losses),
            old_copies,
            usual,
            crashes,
            dirty_starts,
            warm_starts,
            slow_loads,
            mishaps,
        })
    }

    /// With the virtual disk on another loop than its pool's.
    pub fn spread(self: Rc<Self>) -> Rc<Self> {
        self.rig.run(async |rig| rig.stop().await);
        self.rig.world.wake_delays.set(World::UNEVEN_WAKES);
        self.rig.is_far.set(true);
        self.rig.run(async |rig| rig.start().await.expect("the virtual disk opens"));
        self
    }

    /// Panics if the promise is broken.
    pub fn run(self: &Rc<Self>, crashes: u64) {
        let world = &self.rig.world;
        while self.crashes.get() < crashes {
            world.cut_after(1 + world.below(world.pick(&[12, 60, 60, 300])));
            self.attempt(async |this| this.work().await);
            self.crash();
            while world.one_in(4) {
                world.cut_after(1 + world.below(24));
                self.attempt(async |this| drop(this.rig.start().await));
                self.crash();
            }
            while self.trouble == FaultKind::None && world.one_in(4) {
                self.attempt(async |this| this.work_while_loading().await);
                self.crash();
            }
            if self.trouble == FaultKind::OldCopies {
                self.mishaps.update(|count| count + u64::from(self.old_copies.try_some(&self.rig)));
            }
            while self.attempt(async |this| this.recover().await) != Some(true) {
                self.heal();
                self.rig.crash(world.one_in(2));
            }
        }
    }

    fn attempt<T: 'static>(self: &Rc<Self>, work: impl AsyncFnOnce(Rc<Self>) -> T + 'static) -> Option<T> {
        let this = Rc::clone(self);
        self.rig.world.run(async move { work(this).await })
    }

    fn crash(&self) {
        let world = &self.rig.world;
        self.rig.crash(!world.one_in(4));
        self.crashes.update(|crashes| crashes + 1);
        if self.trouble == FaultKind::Ssds && world.one_in(8) {
            world.disk(&world.pick(&self.rig.ssds)).present.set(false);
        }
        self.rig.ssds.iter().for_each(|path| world.disk(path).stall(false));
        if self.trouble == FaultKind::OldCopies && world.one_in(4) {
            self.old_copies.take(&self.rig);
        }
        if self.trouble == FaultKind::Losses && world.one_in(4) {
            for path in self.rig.ssds.iter().filter(|_| !world.one_in(3)) {
                world.add_disk(path, SSD_BYTES, 512);
            }
        }
        if self.trouble == FaultKind::Members {
            self.member_faults.after_crash(&self.rig);
            while world.one_in(6) {
                world.disk(&world.pick(&self.rig.hdds)).heal();
            }
        }
    }

    fn heal(&self) {
        self.rig.ssds.iter().chain(&self.rig.hdds).for_each(|path| self.rig.world.disk(path).heal());
    }

    fn is_troubled(&self) -> bool {
        let mut disks = self.rig.ssds.iter().chain(&self.rig.hdds).map(|path| self.rig.world.disk(path));
        self.trouble != FaultKind::Members
            && disks.any(|disk| !disk.present.get() || disk.faults.get() != Faults::default())
    }

    /// Returns false if a disk that is still failing was in the way.
    async fn recover(&self) -> bool {
        let rig = &self.rig;
        let checked = async {
            let status = rig.start().await?;
            if status["needsReopening"] == true {
                return Err(status["error"].to_string());
            }
            if self.trouble == FaultKind::Members {
                self.member_faults.after_start(rig).await;
            }
            self.old_copies.note_start();
            let (dirty, cached) = (rig.statistic("dirtyBytes").await, rig.statistic("cachedBytes").await);
            self.dirty_starts.update(|starts| starts + u64::from(dirty > 0));
            self.warm_starts.update(|starts| starts + u64::from(cached > dirty));
            rig.host().read_everything().await.map_err(|error| error.to_string())?;
            // What the cache calls clean must be what the hard disks hold.
            if rig.world.one_in(10) {
                rig.about("removeCache", json!({})).await?;
                rig.host().read_everything().await.map_err(|error| error.to_string())?;
            }
            Ok(())
        };
        let Err(error) = checked.await else { return true };
        assert!(self.is_troubled() || self.accept_loss().await, "lost data: {error}");
        false
    }

    /// Returns whether there was one, and may be.
    async fn accept_loss(&self) -> bool {
        let rig = &self.rig;
        if self.trouble != FaultKind::Losses || rig.status().await["cache"]["hasLoss"] != true {
            return false;
        }
        let ranges = rig.about("acceptLoss", json!({})).await.expect("a loss can be accepted");
        for range in ranges.as_array().expect("a list") {
            let [first, count] =
                ["offsetBytes", "lengthBytes"].map(|field| range[field].as_u64().unwrap() / SECTOR_BYTES);
            rig.model.borrow_mut().give_up(first..first + count);
        }
        self.mishaps.update(|count| count + 1);
        true
    }

    async fn work(&self) {
        let (rig, done) = (&self.rig, Cell::new(false));
        if rig.world.one_in(2) {
            self.heal();
        }
        if self.trouble == FaultKind::Members && rig.world.one_in(2) {
            self.member_faults.mend(rig).await;
        }
        if rig.status().await["cache"]["state"] != "online" && !rig.world.one_in(4) {
            self.change_cache(true).await;
        }
        let hosts = async {
            self.workload.run(rig, 150).await;
            done.set(true);
        };
        let admin = async {
            while !done.get() {
                hotblock_rt::sleep(Duration::from_millis(rig.world.pick(&[20, 200, 2000]))).await;
                self.meddle().await;
            }
        };
        join_all([BoxFuture::new(hosts), BoxFuture::new(admin)]).await;
        if !self.workload.faulty {
            rig.stop().await;
        }
    }

    /// Hosts are served while the clean index loads, and the next crash comes before that has ended, or soon after.
    async fn work_while_loading(&self) {
        let (rig, world) = (&self.rig, &self.rig.world);
        let clean_journal = SsdLayout::new(SSD_BYTES, 4 * KIB).expect("a valid layout").clean_journal().range();
        let slow_down =
            |by| rig.ssds.iter().for_each(|path| _ = world.disk(path).slow.replace((clean_journal.clone(), by)));
        slow_down(Duration::from_millis(world.pick(&[1020, 1100, 3000])));
        let status = rig.start().await.expect("lost data: the virtual disk does not open");
        slow_down(Duration::ZERO);
        self.slow_loads.update(|loads| loads + u64::from(status["cache"]["loadingProgress"].is_number()));
        world.cut_after(1 + world.below(world.pick(&[12, 60, 300])));
        self.workload.run(rig, 60).await;
    }

    async fn meddle(&self) {
        let (rig, world) = (&self.rig, &self.rig.world);
        let some = |per_mille| world.pick(&[0, 0, per_mille]);
        let faults = if world.one_in(3) {
            Faults::ALL
        } else {
            Faults { reads: some(100), writes: some(100), flushes: some(200) }
        };
        match (world.below(24), self.trouble) {
            (0, _) => self.change_cache(false).await,
            (1, _) => self.expect(rig.about("writeBack", json!({})).await),
            (2..5, FaultKind::Ssds) => world.disk(&world.pick(&rig.ssds)).faults.set(faults),
            (2..5, FaultKind::HardDisks) => world.disk(&world.pick(&rig.hdds)).faults.set(faults),
            (2..5, FaultKind::Members) => self.member_faults.harm(rig, faults),
            (9..12, FaultKind::Members) => self.member_faults.mend(rig).await,
            (12..15, FaultKind::Members) => self.member_faults.scrub(rig).await,
            (2..8, FaultKind::Rot) => self.rot(&rig.ssds[..1], |layout| layout.clean_journal().offset).await,
            (2..8, FaultKind::Losses) => self.rot(&rig.ssds, |layout| layout.slot_offset(0)).await,
            (2..16, FaultKind::Hangs) => self.hang(),
            (2..16, FaultKind::OldCopies) => self.old_copies.take(rig),
            (5..7, _) => self.heal(),
            (8, _) => {
                let range = self.workload.range(rig);
                let range = json!({"offsetBytes": range.start, "lengthBytes": range.end - range.start});
                self.expect(rig.about("warmCache", json!({"range": range})).await);
            }
            _ => {}
        }
    }

    /// The SSD comes back by itself, so that commands meet the hang too.
    fn hang(&self) {
        let (rig, world) = (&self.rig, &self.rig.world);
        let (ssd, seconds) = (world.disk(&world.pick(&rig.ssds)), world.pick(&[5, 16, 17, 20, 60]));
        self.mishaps.update(|count| count + u64::from(seconds > 17));
        ssd.stall(true);
        hotblock_rt::spawn(async move {
            hotblock_rt::sleep(Duration::from_secs(seconds)).await;
            ssd.stall(false);
        });
    }

    async fn rot(&self, ssds: &[String], from: impl Fn(&SsdLayout) -> u64) {
        let (world, cache) = (&self.rig.world, self.rig.status().await["cache"].take());
        let Some(sub_block_bytes) = cache["geometry"]["subBlockBytes"].as_u64().filter(|_| cache["state"] == "online")
        else {
            return;
        };
        let layout = SsdLayout::new(SSD_BYTES, sub_block_bytes).expect("a valid layout");
        // The same pages on each, or both sides of a mirror would seldom lose the same data.
        let mut pages = world.disk(&ssds[0]).written_pages(from(&layout)..u64::MAX);
        pages.retain(|_| world.one_in(20));
        if self.trouble == FaultKind::Losses {
            // Rot on every side of a write that no commit has covered yet cannot be told from a torn write.
            let content = |page: &u64| ssds.iter().map(|path| world.disk(path).peek(*page, 4096)).collect::<Vec<_>>();
            let before: Vec<_> = pages.iter().map(content).collect();
            hotblock_rt::sleep(Duration::from_millis(1500)).await;
            let mut before = before.into_iter();
            pages.retain(|page| before.next() == Some(content(page)));
        }
        for ssd in ssds.iter().map(|path| world.disk(path)) {
            pages.iter().for_each(|page| ssd.rot(page + world.below(4096)));
        }
    }

    async fn change_cache(&self, repairs: bool) {
        let (rig, world) = (&self.rig, &self.rig.world);
        let keeps_all = self.trouble == FaultKind::Rot;
        let mut ssds: Vec<_> =
            rig.ssds.iter().filter(|ssd| keeps_all || *ssd == "ssd0" || !world.one_in(5)).cloned().collect();
        let mirror = ssds.len() > 1 && (keeps_all || !world.one_in(3));
        if mirror && ssds.len() % 2 == 1 {
            ssds.remove(world.below(ssds.len() as u64) as usize);
        }
        let mut settings = if repairs || !world.one_in(4) { self.usual.clone() } else { random_type(world) };
        settings["mirror"] = mirror.into();
        settings["mode"] = if rig.exclusive.get() && !world.one_in(3) { "write-back" } else { "write-through" }.into();
        settings["sizeBytes"] = (world.pick(&[MIB, MIB, 2 * MIB]) * (ssds.len() >> u8::from(mirror)) as u64).into();
        settings["dirtyLimitPercent"] = world.pick(&[3, 10, 50]).into();
        settings["sequentialBypassBytes"] = world.pick(&[0, 0, 12 * KIB]).into();
        settings["wearBudgetBytesPerDay"] = world.pick(&[0, 0, 0, 64 * KIB, 8 * MIB]).into();
        self.expect(rig.set_cache(settings, &ssds).await);
    }

    fn expect(&self, result: Result<Value, String>) {
        let is_excused = |error: &String| self.workload.faulty || error.starts_with("not-found");
        assert!(result.as_ref().err().is_none_or(is_excused), "a command failed: {result:?}");
    }
}

fn random_type(world: &World) -> Value {
    if world.one_in(3) {
        return json!({"ioType": "adaptive"});
    }
    json!({"ioType": "custom", "custom": {
        "blockBytes": world.pick(&[MIB, MIB, 4 * MIB]), "subBlockBytes": world.pick(&[4 * KIB, 4 * KIB, 16 * KIB, 64 * KIB]),
        "populateOnRead": world.pick(&[1, 1, 2]), "populateOnWrite": world.pick(&[0, 1]),
    }})
}
