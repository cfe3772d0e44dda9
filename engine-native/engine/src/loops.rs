//! What the engines of one process know of each other, and how one has another do something.

use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::rc::{Rc, Weak};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, Waker};

use hotblock_block::{Error, ErrorKind, Result};
use hotblock_format::PoolId;
use hotblock_rt::{Answer, BoxFuture, WakeLoop, catch_panic};
use hotblock_shared::SharedCaches;

use crate::Engine;

/// It is given the engine, or nothing if that has closed.
type Job = Box<dyn FnOnce(Option<Rc<Engine>>) + Send>;

/// Its loop, and why it did not serve when its status was last asked for.
type OpenPool = (Arc<Mailbox>, Option<Error>);

#[derive(Default)]
pub struct Loops {
    pub(crate) shared_caches: SharedCaches,
    mailboxes: Mutex<Vec<Arc<Mailbox>>>,
    pools: Mutex<BTreeMap<PoolId, OpenPool>>,
}

#[derive(Default)]
struct Inbox {
    jobs: VecDeque<Job>,
    reader: Option<Waker>,
    is_closed: bool,
}

pub(crate) struct Mailbox {
    inbox: Mutex<Inbox>,
    pub wake: WakeLoop,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Loops {
    pub(crate) fn mailboxes(&self) -> Vec<Arc<Mailbox>> {
        lock(&self.mailboxes).clone()
    }

    /// Gives an engine its mailbox, and reads that on this thread.
    pub(crate) fn join(&self, engine: Weak<Engine>, wake: WakeLoop) -> Arc<Mailbox> {
        let mailbox = Arc::new(Mailbox { inbox: Mutex::default(), wake });
        lock(&self.mailboxes).push(Arc::clone(&mailbox));
        let own = Arc::clone(&mailbox);
        hotblock_rt::spawn(async move {
            while let Some(job) = poll_fn(|context| own.take(context.waker())).await {
                job(engine.upgrade());
            }
        });
        mailbox
    }

    pub(crate) fn leave(&self, mailbox: &Arc<Mailbox>) {
        lock(&self.mailboxes).retain(|other| !Arc::ptr_eq(other, mailbox));
        lock(&self.pools).retain(|_, (other, _)| !Arc::ptr_eq(other, mailbox));
        let left = std::mem::replace(&mut *lock(&mailbox.inbox), Inbox { is_closed: true, ..Inbox::default() });
        left.reader.into_iter().for_each(&*mailbox.wake);
        left.jobs.into_iter().for_each(|job| job(None));
    }

    pub(crate) fn announce(&self, pool: PoolId, mailbox: &Arc<Mailbox>, error: Option<Error>) {
        lock(&self.pools).insert(pool, (Arc::clone(mailbox), error));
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

impl Mailbox {
    fn take(&self, reader: &Waker) -> Poll<Option<Job>> {
        let inbox = &mut *lock(&self.inbox);
        let job = inbox.jobs.pop_front();
        inbox.reader = job.is_none().then(|| reader.clone());
        if job.is_some() || inbox.is_closed { Poll::Ready(job) } else { Poll::Pending }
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
        let mut inbox = lock(&self.inbox);
        if inbox.is_closed {
            drop(inbox);
            job(None);
        } else {
            inbox.jobs.push_back(job);
            inbox.reader.take().into_iter().for_each(&*self.wake);
        }
        arrival
    }
}
