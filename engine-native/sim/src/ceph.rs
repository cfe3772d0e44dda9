//! A simulated Ceph cluster with one image. The fault model:
//!
//! - A call takes effect in the middle of a random time, and so may pass another.
//! - An appliance, known by the name of its `ceph.conf`, can be cut off: its calls, and their answers, wait.
//! - A client that is dropped keeps its lock, as a killed one does. A fenced client's calls fail.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Device, ErrorKind, Holder, Image, Op, Result, ZeroMode};
use hotblock_rt::{BoxFuture, Signal, sleep};

use crate::world::FaultInjector;

pub struct Cluster {
    pub data: RefCell<Vec<u8>>,
    /// The client that has the lock.
    pub holder: RefCell<Option<String>>,
    pub stamp: RefCell<Vec<u8>>,
    /// The longest that a call takes each way.
    pub latency: Cell<Duration>,
    fenced: RefCell<BTreeSet<String>>,
    cut_off: RefCell<BTreeSet<String>>,
    mended: Signal,
    clients: Cell<u64>,
    injector: Rc<FaultInjector>,
}

impl Cluster {
    pub(crate) fn new(injector: Rc<FaultInjector>) -> Self {
        let (data, holder, stamp, fenced, cut_off, mended, clients) = Default::default();
        let latency = Cell::new(Duration::from_millis(2));
        Self { data, holder, stamp, latency, fenced, cut_off, mended, clients, injector }
    }

    pub fn cut_off(&self, appliance: &str) {
        self.cut_off.borrow_mut().insert(appliance.into());
    }

    pub fn mend(&self, appliance: &str) {
        self.cut_off.borrow_mut().remove(appliance);
        self.mended.notify();
    }

    pub(crate) async fn connect(self: Rc<Self>, appliance: String) -> Rc<dyn Image> {
        self.travel(&appliance).await;
        self.clients.set(self.clients.get() + 1);
        let (name, size_bytes) = (format!("client.{}", self.clients.get()), self.data.borrow().len() as u64);
        Rc::new(Client { cluster: self, appliance, name, size_bytes })
    }

    async fn travel(&self, appliance: &str) {
        sleep(Duration::from_micros(self.injector.below(self.latency.get().as_micros() as u64))).await;
        self.mended.until(|| !self.cut_off.borrow().contains(appliance)).await;
    }
}

/// Its name is its address too.
struct Client {
    cluster: Rc<Cluster>,
    appliance: String,
    name: String,
    size_bytes: u64,
}

impl Client {
    fn call<'a, T: 'a>(&'a self, effect: impl FnOnce(&Cluster) -> T + 'a) -> BoxFuture<'a, Result<T>> {
        BoxFuture::new(async move {
            self.cluster.travel(&self.appliance).await;
            self.cluster.injector.step().await;
            let is_fenced = self.cluster.fenced.borrow().contains(&self.name);
            let result =
                if is_fenced { Err(ErrorKind::DiskInUse.because("fenced")) } else { Ok(effect(&self.cluster)) };
            self.cluster.travel(&self.appliance).await;
            result
        })
    }
}

impl Device for Client {
    fn size_bytes(&self) -> u64 {
        self.size_bytes
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        self.call(move |cluster| into.copy_from_slice(&cluster.data.borrow()[offset as usize..][..into.len()]))
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        self.call(move |cluster| cluster.data.borrow_mut()[offset as usize..][..from.len()].copy_from_slice(from))
    }

    fn flush(&self) -> Op<'_> {
        Op::new(async { Ok(()) })
    }

    fn zero(&self, range: Range<u64>, _zero_mode: ZeroMode) -> Op<'_> {
        self.call(move |cluster| cluster.data.borrow_mut()[range.start as usize..range.end as usize].fill(0))
    }
}

impl Image for Client {
    fn id(&self) -> &str {
        "simulated"
    }

    fn client(&self) -> &str {
        &self.name
    }

    fn holders(&self) -> BoxFuture<'_, Result<Vec<Holder>>> {
        let holder =
            |client: &String| Holder { client: client.clone(), address: client.clone(), cookie: String::new() };
        self.call(move |cluster| cluster.holder.borrow().iter().map(holder).collect())
    }

    fn lock(&self) -> Op<'_> {
        Op::new(async {
            let won = self.call(|cluster| *cluster.holder.borrow_mut().get_or_insert(self.name.clone()) == self.name);
            if won.await? { Ok(()) } else { Err(ErrorKind::Io.because("the lock is held")) }
        })
    }

    fn break_lock(&self, holder: Holder) -> Op<'_> {
        self.call(move |cluster| drop(cluster.holder.borrow_mut().take_if(|client| *client == holder.client)))
    }

    fn fence(&self, address: String) -> Op<'_> {
        self.call(|cluster| _ = cluster.fenced.borrow_mut().insert(address))
    }

    fn stamp(&self) -> BoxFuture<'_, Result<Vec<u8>>> {
        self.call(|cluster| cluster.stamp.borrow().clone())
    }

    fn swap_stamp(&self, old: Vec<u8>, new: Vec<u8>) -> BoxFuture<'_, Result<bool>> {
        self.call(move |cluster| {
            let matches = *cluster.stamp.borrow() == old;
            matches.then(|| cluster.stamp.replace(new)).is_some()
        })
    }

    fn present_size_bytes(&self) -> BoxFuture<'_, Result<u64>> {
        BoxFuture::new(async { Ok(self.cluster.data.borrow().len() as u64) })
    }

    fn grow(&self, size_bytes: u64) -> Op<'_> {
        self.call(move |cluster| {
            let mut data = cluster.data.borrow_mut();
            let length = data.len().max(size_bytes as usize);
            data.resize(length, 0);
        })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        let unlocked = self.call(|cluster| cluster.holder.borrow_mut().take_if(|client| *client == self.name));
        BoxFuture::new(async { drop(unlocked.await) })
    }
}
