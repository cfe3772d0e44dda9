//! The simulated machine: its disks, its dice, its clock and its power.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::{Rc, Weak};
use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::Duration;

use hotblock_block::{
    Access, Device, ErrorKind, Image, ImageName, Op, Pages, Platform, RawDisk, Result, SharedPages, SimulatedHdd,
    ZeroMode,
};
use hotblock_rt::{BoxFuture, WakeLoop, lock};

use crate::ceph::Cluster;
use crate::disk::SimDisk;

pub(crate) struct FaultInjector {
    dice: RefCell<fastrand::Rng>,
    steps: Cell<u64>,
    cut_at: Cell<u64>,
}

impl FaultInjector {
    pub fn below(&self, limit: u64) -> u64 {
        self.dice.borrow_mut().u64(..limit)
    }

    /// Called at each write and flush. Never returns once the cut is due.
    pub async fn step(&self) {
        self.steps.set(self.steps.get() + 1);
        if self.is_cut() {
            std::future::pending::<()>().await;
        }
    }

    fn is_cut(&self) -> bool {
        self.steps.get() >= self.cut_at.get()
    }
}

pub struct World {
    /// Whether hard disks that are opened from now on charge for seeks and transfer.
    pub paces_hard_disks: Cell<bool>,
    pub ceph: Rc<Cluster>,
    /// Time that the executor's clock has missed.
    pub suspended_for: Cell<Duration>,
    /// Work that has not ended after this much simulated time never will.
    pub patience: Cell<Duration>,
    pub memory_bytes: Cell<u64>,
    /// If it has any, engines that are made from now on take one of these times to wake each other.
    pub wake_delays: Cell<&'static [Duration]>,
    wakes: Arc<Mutex<Vec<Waker>>>,
    injector: Rc<FaultInjector>,
    disks: RefCell<BTreeMap<String, Rc<SimDisk>>>,
    shared: RefCell<Vec<Weak<Handle>>>,
}

impl World {
    /// Loops of a machine that is mostly quick, and now and then slower than its disks.
    pub const UNEVEN_WAKES: &[Duration] = &[
        Duration::ZERO,
        Duration::from_micros(20),
        Duration::from_micros(20),
        Duration::from_micros(50),
        Duration::from_micros(300),
        Duration::from_millis(5),
    ];

    pub fn new(seed: u64) -> Rc<Self> {
        hotblock_rt::reset();
        hotblock_rt::rewind();
        let injector = FaultInjector {
            dice: RefCell::new(fastrand::Rng::with_seed(seed)),
            steps: Cell::new(0),
            cut_at: Cell::new(u64::MAX),
        };
        let injector = Rc::new(injector);
        Rc::new(Self {
            paces_hard_disks: Cell::new(false),
            ceph: Rc::new(Cluster::new(Rc::clone(&injector))),
            suspended_for: Cell::default(),
            patience: Cell::new(Duration::from_secs(3600)),
            memory_bytes: Cell::new(1 << 34),
            wake_delays: Cell::new(&[]),
            wakes: Arc::default(),
            injector,
            disks: RefCell::default(),
            shared: RefCell::default(),
        })
    }

    pub fn below(&self, limit: u64) -> u64 {
        self.injector.below(limit)
    }

    pub fn one_in(&self, odds: u64) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize].clone()
    }

    /// Text that cannot be packed much.
    pub fn noise(&self, bytes: usize) -> String {
        (0..bytes).map(|_| char::from(b'0' + self.below(43) as u8)).collect()
    }

    /// Too long for a plain label, and packed it takes two pages.
    pub fn long_text(&self) -> String {
        self.noise(6000) + &" ".repeat(11_000)
    }

    pub fn add_disk(&self, path: &str, size_bytes: u64, sector_bytes: u64) -> Rc<SimDisk> {
        let disk = Rc::new(SimDisk::new(size_bytes, sector_bytes, Rc::clone(&self.injector)));
        self.disks.borrow_mut().insert(path.to_owned(), Rc::clone(&disk));
        disk
    }

    pub fn remove_disk(&self, path: &str) {
        self.disks.borrow_mut().remove(path);
    }

    pub fn disk(&self, path: &str) -> Rc<SimDisk> {
        Rc::clone(&self.disks.borrow()[path])
    }

    /// The writes and flushes that all disks have been given so far.
    pub fn steps(&self) -> u64 {
        self.injector.steps.get()
    }

    /// Makes [`World::run`] stop at the `steps`th write or flush from now.
    pub fn cut_after(&self, steps: u64) {
        self.injector.cut_at.set(self.steps() + steps);
    }

    pub fn call_off_cut(&self) {
        self.injector.cut_at.set(u64::MAX);
    }

    /// Runs `work` to its end, with the engine's tasks beside it. Returns nothing if the cut came first.
    pub fn run<T: 'static>(&self, work: impl Future<Output = T> + 'static) -> Option<T> {
        let result = Rc::new(RefCell::new(None));
        let place = Rc::clone(&result);
        hotblock_rt::spawn(async move { drop(place.replace(Some(work.await))) });
        let limit = hotblock_rt::now() + self.patience.get();
        loop {
            hotblock_rt::resume_deferred();
            hotblock_rt::run_ready();
            self.deliver_wakes();
            if self.injector.is_cut() {
                return None;
            }
            if let Some(result) = result.take() {
                return Some(result);
            }
            if !hotblock_rt::has_work() {
                hotblock_rt::advance_to(
                    hotblock_rt::next_deadline().filter(|&time| time < limit).expect("the work is stuck"),
                );
            }
        }
    }

    fn deliver_wakes(&self) {
        for waker in std::mem::take(&mut *lock(&self.wakes)) {
            let delay = self.pick(self.wake_delays.get());
            hotblock_rt::spawn(async move {
                hotblock_rt::sleep(delay).await;
                waker.wake();
            });
        }
    }

    /// Ends every task where it stands. With `power_too`, the disks lose what was not flushed.
    pub fn crash(&self, power_too: bool) {
        hotblock_rt::reset();
        self.call_off_cut();
        for disk in self.disks.borrow().values() {
            disk.lose_owner();
            if power_too {
                disk.lose_power();
            }
        }
    }
}

/// An open disk, which gives its claim up when dropped.
struct Handle {
    disk: Rc<SimDisk>,
    claims: bool,
    is_shared: Cell<bool>,
}

impl Drop for Handle {
    fn drop(&mut self) {
        if self.claims {
            self.disk.claimed.set(false);
        }
    }
}

impl Device for Handle {
    fn size_bytes(&self) -> u64 {
        self.disk.size_bytes()
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        self.disk.read(offset, into)
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        assert!(self.claims, "a write to a disk that is open only for a look");
        self.disk.write(offset, from)
    }

    fn read_pages<'a>(&'a self, offset: u64, into: &'a mut Pages) -> Op<'a> {
        self.disk.read_pages(offset, into)
    }

    fn write_pages<'a>(&'a self, offset: u64, from: &'a [SharedPages]) -> Op<'a> {
        assert!(self.claims, "a write to a disk that is open only for a look");
        self.disk.write_pages(offset, from)
    }

    fn flush(&self) -> Op<'_> {
        self.disk.flush()
    }

    fn zero(&self, range: Range<u64>, zero_mode: ZeroMode) -> Op<'_> {
        self.disk.zero(range, zero_mode)
    }

    fn trim(&self, range: Range<u64>) -> Op<'_> {
        self.disk.trim(range)
    }
}

impl Platform for World {
    fn open<'a>(&'a self, path: &'a str, access: Access) -> BoxFuture<'a, Result<RawDisk>> {
        BoxFuture::new(async move {
            let known = self.disks.borrow().get(path).cloned();
            let disk = match (known, access) {
                (Some(disk), _) if disk.present.get() => disk,
                (None, Access::StateFile { size_bytes }) => self.add_disk(path, size_bytes, 512),
                _ => return Err(ErrorKind::DiskMissing.because(format_args!("{path} is not there"))),
            };
            if let Access::StateFile { size_bytes } = access {
                disk.resize(size_bytes.max(disk.size_bytes()));
            }
            let is_it = |handle: &Rc<Handle>| {
                Rc::ptr_eq(&handle.disk, &disk) && {
                    handle.is_shared.update(|is_shared| is_shared || access == Access::ShareClaim);
                    handle.is_shared.get() && matches!(access, Access::Share | Access::ShareClaim)
                }
            };
            if let Some(device) = self.shared.borrow().iter().filter_map(Weak::upgrade).find(is_it) {
                return Ok(RawDisk { device, sector_bytes: disk.sector_bytes, busy: false });
            }
            let claims = access != Access::Look;
            if claims && disk.is_claimed() {
                hotblock_rt::sleep(Duration::from_secs(4)).await;
            }
            let (busy, sector_bytes) = (disk.is_claimed(), disk.sector_bytes);
            if claims && (busy || disk.claimed.replace(true)) {
                return Err(ErrorKind::DiskInUse.because(format_args!("{path} is held")));
            }
            let handle = Rc::new(Handle {
                disk,
                claims,
                is_shared: Cell::new(matches!(access, Access::Share | Access::ShareClaim)),
            });
            self.shared.borrow_mut().retain(|handle| handle.strong_count() > 0);
            self.shared.borrow_mut().extend(claims.then(|| Rc::downgrade(&handle)));
            let mut device: Rc<dyn Device> = handle;
            if self.paces_hard_disks.get() && path.starts_with("hdd") {
                device = Rc::new(SimulatedHdd::new(device));
            }
            Ok(RawDisk { device, sector_bytes, busy })
        })
    }

    fn open_image(&self, name: ImageName) -> BoxFuture<'_, Result<Rc<dyn Image>>> {
        BoxFuture::new(async { Ok(Rc::clone(&self.ceph).connect(name.config).await) })
    }

    fn compute(&self, work: Box<dyn FnOnce() + Send>) -> BoxFuture<'_, ()> {
        BoxFuture::new(async { work() })
    }

    fn wake_from_anywhere(&self) -> WakeLoop {
        if self.wake_delays.get().is_empty() {
            return Arc::new(Waker::wake);
        }
        let wakes = Arc::clone(&self.wakes);
        Arc::new(move |waker| lock(&wakes).push(waker))
    }

    fn memory_bytes(&self) -> u64 {
        self.memory_bytes.get()
    }

    fn random_bytes(&self) -> [u8; 16] {
        self.injector.dice.borrow_mut().u128(..).to_le_bytes()
    }

    fn now(&self) -> Duration {
        hotblock_rt::now()
    }

    fn uptime(&self) -> Duration {
        hotblock_rt::now() + self.suspended_for.get()
    }

    fn io_path(&self) -> &'static str {
        "simulated"
    }
}
