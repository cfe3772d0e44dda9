//! What the engines of one process know of each other, and how one has another do something.

use std::collections::BTreeMap;
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use hotblock_block::{Error, ErrorKind, Result};
use hotblock_format::{PoolId, VirtualDiskId};
use hotblock_pool::Pool;
use hotblock_rt::{Answer, BoxFuture, Directory, Inbox, WakeLoop, catch_panic, lock};
use hotblock_shared::SharedCaches;

use crate::Engine;
use crate::clones::AllSiblings;

/// It is given the engine, or nothing if that has closed.
type Job = Box<dyn FnOnce(Option<Rc<Engine>>) + Send>;

/// As it was when its loop last looked: at a status, a check, or a failure of work for another loop.
#[derive(Clone)]
pub(crate) struct OpenPool {
    pub mailbox: Arc<Mailbox>,
    pub error: Option<Error>,
    pub needs_reopening: bool,
}

#[derive(Default)]
pub struct Loops {
    pub(crate) shared_caches: SharedCaches,
    pub(crate) siblings: AllSiblings,
    /// From the beginning of each one's opening to the end of its closing.
    pub(crate) virtual_disks: Directory<VirtualDiskId, Mailbox>,
    pools: Mutex<BTreeMap<PoolId, OpenPool>>,
    last_handle: AtomicU32,
}

pub(crate) struct Mailbox {
    inbox: Inbox<Job>,
    pub wake: WakeLoop,
}

impl Loops {
    /// No two loops give out the same.
    pub(crate) fn new_handle(&self) -> u32 {
        self.last_handle.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub(crate) fn leave(&self, mailbox: &Arc<Mailbox>) {
        lock(&self.pools).retain(|_, pool| !Arc::ptr_eq(&pool.mailbox, mailbox));
        mailbox.inbox.close().into_iter().for_each(|job| job(None));
    }

    pub(crate) fn pools(&self) -> Vec<PoolId> {
        lock(&self.pools).keys().copied().collect()
    }

    pub(crate) fn withdraw(&self, pool: PoolId) {
        lock(&self.pools).remove(&pool);
    }

    pub(crate) fn find(&self, pool: PoolId) -> Result<OpenPool> {
        lock(&self.pools).get(&pool).cloned().ok_or_else(|| ErrorKind::Offline.because("the pool is not open"))
    }
}

impl Engine {
    /// Tells the other loops how a pool of this one stands.
    pub(crate) fn announce(&self, pool: &Pool) {
        let id = pool.catalog().id;
        if self.pool(id).is_ok_and(|open| std::ptr::eq(&*open, pool)) {
            let (error, needs_reopening) = (pool.error(), pool.needs_reopening());
            let open = OpenPool { mailbox: Arc::clone(self.mailbox()), error, needs_reopening };
            lock(&self.loops.pools).insert(id, open);
        }
    }
}

impl Mailbox {
    /// It is read on this thread.
    pub fn open(engine: Weak<Engine>, wake: WakeLoop) -> Arc<Self> {
        let mailbox = Arc::new(Self { inbox: Inbox::new(Arc::clone(&wake)), wake });
        let own = Arc::clone(&mailbox);
        hotblock_rt::spawn(async move {
            while let Some(job) = own.inbox.next().await {
                job(engine.upgrade());
            }
        });
        mailbox
    }

    /// Runs `work` on this mailbox's loop, and returns its result on the loop of the `caller`. Work begins in the order in
    /// which it was asked for.
    pub fn ask<T, W>(&self, caller: &Mailbox, work: W) -> impl Future<Output = Result<T>> + use<T, W>
    where
        T: Send + 'static,
        W: AsyncFnOnce(Rc<Engine>) -> Result<T> + Send + 'static,
    {
        let (answer, arrival) = Answer::expect(&caller.wake);
        let job: Job = Box::new(move |engine| match engine {
            None => answer.give(Err(ErrorKind::Offline.because("the pool is not open"))),
            Some(engine) => hotblock_rt::spawn(async move {
                let errands = Rc::clone(&engine.errands);
                let _errand = errands.lock_shared().await;
                let outcome = catch_panic(BoxFuture::new(async move { work(engine).await })).await;
                answer.give(outcome.unwrap_or_else(|panic| Err(ErrorKind::panicked(&panic))));
            }),
        });
        self.inbox.post(job).unwrap_or_else(|refused| refused(None));
        arrival
    }
}
