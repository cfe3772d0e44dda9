//! Being an image's owner: renewing the lease, and the ways in which that ends.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Error, ErrorKind, Image, Platform, Result, SECTOR_BYTES, align_down};
use hotblock_format::Stamp;
use hotblock_rt::{Signal, sleep};

use crate::claim::lost;
use crate::in_time;
use crate::timeout::unless;

/// Other appliances rely on this, so no version may lengthen it.
pub const LEASE: Duration = Duration::from_secs(5);
const RENEW_EVERY: Duration = Duration::from_secs(1);
/// How long a close waits for requests, and then for the release, while the cluster answers.
const GRACE: Duration = Duration::from_secs(8);

#[derive(Clone)]
enum End {
    Lost(String),
    Closed,
}

pub struct Ownership {
    platform: Rc<dyn Platform>,
    pub(crate) image: Rc<dyn Image>,
    stamp: Stamp,
    pub(crate) size_bytes: Cell<u64>,
    /// On the clock of [`Platform::uptime`]. Zero once ownership has ended.
    lease_end: Cell<Duration>,
    /// Why the latest renewal failed.
    trouble: RefCell<Option<Error>>,
    end: RefCell<Option<End>>,
    /// A call was given up on, and may yet change the image.
    has_strays: Cell<bool>,
    is_closing: Cell<bool>,
    is_leaving: Cell<bool>,
    is_renewing: Cell<bool>,
    is_released: Cell<bool>,
    changed: Signal,
}

impl Ownership {
    /// The caller has the lock, has put `stamp` on the image, and has waited out the lease before.
    pub(crate) async fn begin(platform: Rc<dyn Platform>, image: Rc<dyn Image>, stamp: Stamp) -> Result<Rc<Self>> {
        let ownership = Rc::new(Self {
            size_bytes: Cell::new(align_down(image.size_bytes(), SECTOR_BYTES)),
            platform,
            image,
            stamp,
            lease_end: Cell::default(),
            trouble: RefCell::default(),
            end: RefCell::default(),
            has_strays: Cell::new(false),
            is_closing: Cell::new(false),
            is_leaving: Cell::new(false),
            is_renewing: Cell::new(true),
            is_released: Cell::new(false),
            changed: Signal::default(),
        });
        in_time(ownership.renew()).await?;
        hotblock_rt::spawn(Rc::clone(&ownership).keep_renewing());
        Ok(ownership)
    }

    #[inline]
    pub fn has_lease(&self) -> bool {
        self.platform.uptime() < self.lease_end.get()
    }

    /// Returns at a moment when the lease holds. Fails once it never will again.
    pub async fn await_lease(&self) -> Result {
        self.changed.until(|| self.has_lease() || self.has_ended()).await;
        self.check_running()
    }

    /// How the lock was lost, if it was.
    pub fn loss(&self) -> Option<String> {
        if let Some(End::Lost(how)) = &*self.end.borrow() { Some(how.clone()) } else { None }
    }

    /// Why hosts are not served now.
    pub fn error(&self) -> Option<Error> {
        let waiting = || {
            let cause = self.trouble.borrow().as_ref().map_or("Ceph does not answer".into(), Error::to_string);
            ErrorKind::Offline.because(format_args!("{cause}; requests wait until the lease can be renewed"))
        };
        self.check_running().err().or_else(|| (!self.has_lease()).then(waiting))
    }

    /// `record` makes the new size durable before hosts can use it.
    pub async fn grow(&self, size_bytes: u64, record: impl AsyncFnOnce() -> Result) -> Result {
        self.error().map_or(Ok(()), Err)?;
        in_time(self.image.grow(size_bytes)).await?;
        record().await.map(|()| self.size_bytes.set(size_bytes))
    }

    /// Bounds the wait for requests in flight. With `for_good`, [`Ownership::close`] leaves no stamp behind.
    pub fn begin_closing(self: &Rc<Self>, for_good: bool) {
        self.is_leaving.set(self.is_leaving.get() || for_good);
        if !self.is_closing.replace(true) {
            let ownership = Rc::clone(self);
            hotblock_rt::spawn(async move {
                let lapse = async {
                    while ownership.has_lease() {
                        sleep(RENEW_EVERY).await;
                    }
                };
                unless(lapse, sleep(GRACE)).await;
                ownership.finish(End::Closed);
            });
        }
    }

    /// Stops serving and gives the lock up. If the cluster is away, the latter goes on in the background.
    pub async fn close(self: &Rc<Self>) {
        let (timeout, ownership) = (if self.trusts_cluster() { GRACE } else { RENEW_EVERY }, Rc::clone(self));
        self.finish(End::Closed);
        hotblock_rt::spawn(async move {
            ownership.changed.until(|| !ownership.is_renewing.get()).await;
            if !ownership.has_strays.get() && ownership.loss().is_none() {
                let released = Stamp { is_released: true, ..ownership.stamp.clone() };
                let left = if ownership.is_leaving.get() { Vec::new() } else { released.encode() };
                // After a failure the successor waits, as it does after a crash.
                let _ = ownership.image.swap_stamp(ownership.stamp.encode(), left).await;
            }
            ownership.image.close().await;
            ownership.is_released.set(true);
            ownership.changed.notify();
        });
        self.changed.until_or_after(timeout, || self.is_released.get()).await;
    }

    fn trusts_cluster(&self) -> bool {
        self.has_lease() || self.loss().is_some()
    }

    /// Gives up on the call only when ownership ends: until then, a late write could pass a newer one.
    pub(crate) async fn call(&self, call: impl AsyncFnOnce() -> Result) -> Result {
        self.check_running()?;
        match unless(call(), self.changed.until(|| self.has_ended())).await {
            Some(Err(error)) if error.kind == ErrorKind::DiskInUse => self.finish(End::Lost(error.to_string())),
            Some(result) => return result,
            None => self.has_strays.set(true),
        }
        self.check_running()
    }

    fn has_ended(&self) -> bool {
        self.end.borrow().is_some()
    }

    fn check_running(&self) -> Result {
        match &*self.end.borrow() {
            None => Ok(()),
            Some(End::Lost(how)) => Err(ErrorKind::Offline.because(lost(how))),
            Some(End::Closed) => Err(ErrorKind::Offline.because("the virtual disk is closed")),
        }
    }

    fn finish(&self, end: End) {
        self.end.borrow_mut().get_or_insert(end);
        self.lease_end.take();
        self.changed.notify();
    }

    async fn keep_renewing(self: Rc<Self>) {
        while !self.changed.until_or_after(RENEW_EVERY, || self.has_ended()).await {
            self.trouble.replace(self.renew().await.err());
        }
        self.is_renewing.set(false);
        self.changed.notify();
    }

    async fn renew(&self) -> Result {
        let sent = self.platform.uptime();
        match self.prove().await {
            Ok(()) if !self.has_ended() => {
                self.lease_end.set(sent + LEASE);
                self.changed.notify();
            }
            Ok(()) => {}
            Err(error) if matches!(error.kind, ErrorKind::DiskInUse | ErrorKind::NotFound) => {
                self.finish(End::Lost(error.to_string()));
            }
            Err(error) => return Err(error),
        }
        self.check_running()
    }

    async fn prove(&self) -> Result {
        let require = |holds: bool, or: &str| if holds { Ok(()) } else { Err(ErrorKind::DiskInUse.because(or)) };
        let (stamp, size_bytes) = (self.stamp.encode(), self.size_bytes.get());
        // A write, since an OSD that is cut off from its peers cannot acknowledge one.
        require(self.image.swap_stamp(stamp.clone(), stamp).await?, "another appliance took it")?;
        let holders = self.image.holders().await?;
        require(holders.iter().any(|holder| holder.client == self.stamp.client), "it was broken from outside")?;
        require(self.image.present_size_bytes().await? >= size_bytes, "the image was shrunk from outside")
    }
}
