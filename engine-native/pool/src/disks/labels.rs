//! A pool's catalog, and its copies on the members. A change takes effect only once every member that counts has it.
//!
//! The catalog's revision is also the members' generation. It rises when the pool opens and closes, and soon after any
//! write. Each label, and the state file, say which revision every member has had, so an older copy of one gives itself
//! away.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Error, ErrorKind, Op, Result};
use hotblock_format::{Catalog, DiskId, PoolId, Role, SyncState};
use hotblock_raid::{CatalogWriter, Members};
use hotblock_rt::{BoxFuture, Permit, Semaphore, Tasks, join_all, now};

use super::encoder::Encoder;
pub(crate) use super::encoder::Room;
use super::roster::Roster;
use crate::PoolStateFile;

/// While hosts write, this costs each member two small writes and a flush.
const RENEW_EVERY: Duration = Duration::from_secs(5);

/// Changes that nobody waits for are made in rounds, which are this many times as far apart as a write takes.
const REST_FACTOR: u32 = 48;
const LONGEST_REST: Duration = Duration::from_secs(4);

/// Changes that waited together, and share one write.
struct Batch {
    catalog: Catalog,
    outcome: Rc<OnceCell<Result>>,
}

pub(crate) struct Labels {
    pub pool: PoolId,
    pub catalog: RefCell<Catalog>,
    /// No label names the pool before it is ready.
    pub is_made: Cell<bool>,
    pub state_file: Rc<PoolStateFile>,
    /// All the pool's background work.
    pub tasks: Rc<Tasks>,
    rosters: RefCell<Vec<Rc<Roster>>>,
    /// A failed change may have left some labels ahead of the catalog.
    in_doubt: Cell<bool>,
    halted: RefCell<Option<Error>>,
    writing: Semaphore,
    batch: RefCell<Option<Batch>>,
    encoder: Encoder,
    last_write_took: Cell<Duration>,
    round_at: Cell<Duration>,
    stored_ejections: Cell<u64>,
    is_written: Cell<bool>,
    is_renewing: Cell<bool>,
}

impl Labels {
    pub fn new(catalog: Catalog, rosters: Vec<Rc<Roster>>, state_file: Rc<PoolStateFile>) -> Rc<Self> {
        let (tasks, in_doubt, halted, writing, stored_ejections, is_written, is_renewing) = Default::default();
        let (batch, encoder, last_write_took, round_at) = Default::default();
        let labels = Rc::new(Self {
            pool: catalog.id,
            catalog: RefCell::new(Catalog { is_closed: false, ..catalog }),
            is_made: Cell::new(true),
            state_file,
            tasks,
            rosters: RefCell::default(),
            in_doubt,
            halted,
            writing,
            batch,
            encoder,
            last_write_took,
            round_at,
            stored_ejections,
            is_written,
            is_renewing,
        });
        rosters.into_iter().for_each(|roster| labels.enlist(roster));
        labels
    }

    pub fn rosters(&self) -> Vec<Rc<Roster>> {
        self.rosters.borrow().clone()
    }

    /// Its disks get labels while the catalog has its group.
    pub fn enlist(self: &Rc<Self>, roster: Rc<Roster>) {
        roster.members.iter().for_each(|members| members.set_catalog_writer(Rc::downgrade(self) as _));
        self.rosters.borrow_mut().push(roster);
    }

    /// Frees a group's disks. One that fails keeps its label, and will need wiping.
    pub async fn dismiss(&self, roster: &Roster) {
        let _turn = self.turn().await;
        self.rosters.borrow_mut().retain(|other| other.group != roster.group);
        self.stored_ejections
            .update(|stored| stored.saturating_sub(roster.members.as_ref().map_or(0, |it| it.ejections())));
        join_all(roster.present().iter().map(|(_, member)| member.write(Role::Free))).await;
    }

    /// Nothing more is read or written. Opening the pool again recovers as from a crash.
    pub fn halt(&self, why: Error) {
        self.halted.borrow_mut().get_or_insert(why);
    }

    #[inline]
    pub fn check_running(&self) -> Result {
        self.halted
            .borrow()
            .clone()
            .or_else(|| self.tasks.panic().map(|panic| ErrorKind::panicked(&panic)))
            .map_or(Ok(()), Err)
    }

    /// Stores the members' states.
    pub async fn publish(&self) -> Result {
        let _turn = self.turn().await;
        self.write(None).await.inspect_err(|_| self.in_doubt.set(true))
    }

    /// Stores that too, with a change of what the pool holds. One that outgrows its room is refused before any member
    /// sees it.
    pub async fn change(&self, room: Option<Room>, edit: impl FnOnce(&mut Catalog) -> Result) -> Result {
        let outcome = self.join_batch(room, edit).await?;
        // This turn comes after all that are waiting now, so their changes join the batch first.
        let _turn = self.writing.acquire().await;
        if outcome.get().is_none() {
            self.write_batch().await;
        }
        outcome.get().cloned().unwrap_or_else(|| Err(ErrorKind::Offline.because("the label's write was cut short")))
    }

    async fn join_batch(
        &self,
        room: Option<Room>,
        edit: impl FnOnce(&mut Catalog) -> Result,
    ) -> Result<Rc<OnceCell<Result>>> {
        let _turn = self.writing.acquire().await;
        self.check_running()?;
        if self.in_doubt.get() {
            self.write(None).await?;
        }
        let (before, outcome) = match &*self.batch.borrow() {
            Some(batch) => (batch.catalog.clone(), Rc::clone(&batch.outcome)),
            None => (self.catalog.borrow().clone(), Rc::default()),
        };
        let mut catalog = before.clone();
        edit(&mut catalog)?;
        if let Some(room) = room {
            self.encoder.admit(&before, &catalog, room).await?;
        }
        self.batch.replace(Some(Batch { catalog, outcome: Rc::clone(&outcome) }));
        Ok(outcome)
    }

    async fn write_batch(&self) {
        let Some(Batch { catalog, outcome }) = self.batch.take() else { return };
        let mut result = self.check_running();
        if result.is_ok() {
            result = self.write(Some(catalog)).await;
            if result.is_err() {
                // Those that can be written take the changes back now; the others before the next change.
                self.in_doubt.set(self.write(None).await.is_err());
            }
        }
        outcome.get_or_init(|| result);
    }

    /// With no batch left to write.
    async fn turn(&self) -> Permit<'_> {
        let turn = self.writing.acquire().await;
        self.write_batch().await;
        turn
    }

    /// How long a change that nobody waits for should wait, to share its write with others like it.
    pub fn until_next_round(&self) -> Duration {
        let rest = (self.last_write_took.get() * REST_FACTOR).min(LONGEST_REST);
        self.round_at.update(|at| if at >= now() { at } else { now().max(at + rest) });
        self.round_at.get() - now()
    }

    /// A change, such as of who owns which addresses, of which the pool must know whether a start would find it.
    pub async fn rearrange(&self, room: Option<Room>, edit: impl FnOnce(&mut Catalog) -> Result) -> Result {
        let is_tried = Cell::new(false);
        let result = self.change(room, |catalog| edit(catalog).map(|()| is_tried.set(true))).await;
        result.inspect_err(|error| {
            if is_tried.get() && self.in_doubt.get() {
                self.halt(error.clone());
            }
        })
    }

    /// Makes every label that exists now an older copy. The second round tells each member that all had the first.
    pub async fn renew(&self) -> Result {
        self.publish().await?;
        self.publish().await?;
        self.state_file.catch_up().await;
        Ok(())
    }

    /// Has the labels renewed soon.
    #[inline]
    pub fn note_write(self: &Rc<Self>) {
        self.is_written.set(true);
        if self.is_renewing.replace(true) {
            return;
        }
        let this = Rc::clone(self);
        self.tasks.spawn(async move {
            // A failure shows in the pool's status, and the next write tries again.
            let _ = this.renew_while_written().await;
            this.is_renewing.set(false);
        });
    }

    fn arrays(&self) -> Vec<Rc<Members>> {
        self.rosters.borrow().iter().filter_map(|roster| roster.members.clone()).collect()
    }

    async fn renew_while_written(&self) -> Result {
        let publish = async || match self.arrays().first() {
            Some(members) => members.record().await,
            None => self.publish().await,
        };
        while self.is_written.take() && self.tasks.pause(RENEW_EVERY).await {
            for members in self.arrays() {
                members.flush().await?;
            }
            publish().await?;
            if !self.is_written.get() {
                publish().await?;
            }
        }
        Ok(())
    }

    async fn write(&self, changed: Option<Catalog>) -> Result {
        let is_change = changed.is_some();
        let mut catalog = changed.unwrap_or_else(|| self.catalog.borrow().clone());
        if !self.is_made.get() {
            self.catalog.replace(catalog);
            return self.rosters.borrow().iter().find_map(|roster| roster.first_loss()).map_or(Ok(()), Err);
        }
        let ejections = || self.arrays().iter().map(|members| members.ejections()).sum::<u64>();
        let recorded = loop {
            let (before, rosters) = (ejections(), self.rosters());
            self.arrays().iter().for_each(|members| members.describe(&mut catalog));
            rosters.iter().for_each(|roster| roster.let_go());
            catalog.revision += 1;
            self.catalog.borrow_mut().revision = catalog.revision;
            let present =
                rosters.iter().flat_map(|roster| roster.present().into_iter().map(move |found| (roster, found)));
            let disks: Vec<_> = present.filter(|(_, (_, disk))| catalog.member_with(disk.id).is_some()).collect();
            let members: Vec<_> = disks.iter().map(|(_, (_, disk))| &**disk).collect();
            let (body, began) = (self.encoder.encode(&catalog, is_change, &members).await?, now());
            let results = join_all(members.iter().map(|disk| body.write(&catalog, disk))).await;
            self.last_write_took.set(now() - began);
            for ((roster, (slot, disk)), result) in disks.iter().zip(results) {
                result.or_else(|error| match &roster.members {
                    Some(members) => members.eject(*slot, &disk.disk, error),
                    None => Err(error),
                })?;
            }
            self.encoder.note_written(&catalog, &body);
            if ejections() == before {
                break before;
            }
        };
        catalog.least_revision = catalog.revision;
        // A disk that is away is good enough on its own, until its catalog is out of date.
        let away = catalog.members().filter_map(|member| match member.state {
            SyncState::Away(revision) => Some(revision),
            _ => None,
        });
        let (oldest, revision) = (away.min(), catalog.revision);
        self.catalog.replace(catalog);
        self.in_doubt.set(false);
        self.state_file.require(oldest.filter(|_| !is_change).unwrap_or(revision));
        if self.stored_ejections.replace(recorded) < recorded || (is_change && oldest.is_some()) {
            self.state_file.catch_up().await;
        }
        Ok(())
    }
}

impl CatalogWriter for Labels {
    fn record(&self) -> Op<'_> {
        Op::new(self.publish())
    }

    fn release(&self, id: DiskId) -> BoxFuture<'_, ()> {
        let released = self.rosters.borrow().iter().find_map(|roster| roster.take(id));
        BoxFuture::new(async move {
            if let Some(disk) = released {
                // One that fails keeps its label, and will need wiping.
                let _ = disk.write(Role::Free).await;
            }
        })
    }
}
