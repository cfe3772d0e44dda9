//! A pool's catalog, and its copies on the members. A change takes effect only once every member that counts has it.
//!
//! The catalog's revision is also the members' generation. It rises when the pool opens and closes, and soon after any
//! write. Each label, and the witness, say which revision every member has had, so an older copy of one gives itself away.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Op, Result};
use hotblock_format::{Catalog, DiskId, MemberState, Role};
use hotblock_raid::{Members, Recorder};
use hotblock_rt::{Pooled, Semaphore, Tasks, join_all};

use crate::{Labelled, WitnessFile};

/// While hosts write, this costs each member two small writes and a flush.
const RENEW_EVERY: Duration = Duration::from_secs(5);

pub(crate) struct Labels {
    pub catalog: RefCell<Catalog>,
    /// Nothing for RAID 0, which cannot do without any disk.
    pub members: Option<Rc<Members>>,
    /// A failed change may have left some labels ahead of the catalog.
    pub in_doubt: Cell<bool>,
    /// No label names the pool before its volume is ready.
    pub is_made: Cell<bool>,
    pub witness: Rc<WitnessFile>,
    /// Those that the pool holds on to.
    disks: RefCell<Vec<Rc<Labelled>>>,
    /// A disk that is about to take a seat.
    joining: Cell<Option<DiskId>>,
    writing: Semaphore,
    witnessed_ejections: Cell<u64>,
    is_written: Cell<bool>,
    is_renewing: Cell<bool>,
}

/// Keeps a disk that is not in the catalog yet.
pub(crate) struct Joining<'a>(&'a Labels);

impl Drop for Joining<'_> {
    fn drop(&mut self) {
        self.0.joining.take();
        self.0.let_go();
    }
}

impl Labels {
    pub fn new(
        catalog: Catalog,
        disks: Vec<Rc<Labelled>>,
        members: Option<Rc<Members>>,
        witness: Rc<WitnessFile>,
    ) -> Rc<Self> {
        let labels = Rc::new(Self {
            catalog: RefCell::new(Catalog { is_closed: false, ..catalog }),
            members,
            in_doubt: Cell::new(false),
            is_made: Cell::new(true),
            witness,
            disks: RefCell::new(disks),
            joining: Cell::new(None),
            writing: Semaphore::default(),
            witnessed_ejections: Cell::new(0),
            is_written: Cell::new(false),
            is_renewing: Cell::new(false),
        });
        labels.members.iter().for_each(|members| members.set_recorder(Rc::downgrade(&labels) as _));
        labels
    }

    /// The disks that are written to, each with its seat.
    pub fn present(&self) -> Vec<(usize, Rc<Labelled>)> {
        let disks = self.disks.borrow();
        let Some(members) = &self.members else { return disks.iter().cloned().enumerate().collect() };
        let seats = members.seats();
        let seat_of =
            |own: &Labelled| seats.iter().position(|seat| seat.disks().any(|disk| Rc::ptr_eq(disk, &own.disk)));
        disks.iter().filter_map(|disk| Some((seat_of(disk)?, Rc::clone(disk)))).collect()
    }

    pub fn admit(&self, disk: Rc<Labelled>) -> Joining<'_> {
        self.joining.set(Some(disk.id));
        self.disks.borrow_mut().push(disk);
        Joining(self)
    }

    /// Stores the members' states.
    pub async fn publish(&self) -> Result {
        let _turn = self.writing.acquire().await;
        self.write(None).await.inspect_err(|_| self.in_doubt.set(true))
    }

    /// Stores that too, with a change of what the pool holds.
    pub async fn change(&self, edit: impl FnOnce(&mut Catalog)) -> Result {
        let _turn = self.writing.acquire().await;
        let mut catalog = self.catalog.borrow().clone();
        edit(&mut catalog);
        let result = self.write(Some(catalog)).await;
        if result.is_err() {
            // Those that can be written take the change back now; the others before the next change.
            self.in_doubt.set(self.write(None).await.is_err());
        }
        result
    }

    /// Makes every label that exists now an older copy. The second round tells each member that all had the first.
    pub async fn renew(&self) -> Result {
        self.publish().await?;
        self.publish().await?;
        self.witness.catch_up().await;
        Ok(())
    }

    /// Has the labels renewed soon.
    pub fn note_write(self: &Rc<Self>, tasks: &Rc<Tasks>) {
        self.is_written.set(true);
        if self.is_renewing.replace(true) {
            return;
        }
        let (this, own_tasks) = (Rc::clone(self), Rc::clone(tasks));
        tasks.spawn(async move {
            // A failure shows in the pool's status, and the next write tries again.
            let _ = this.renew_while_written(&own_tasks).await;
            this.is_renewing.set(false);
        });
    }

    async fn renew_while_written(&self, tasks: &Tasks) -> Result {
        let publish =
            || self.members.as_ref().map_or_else(|| Op::new(self.publish()), |members| Op::new(members.record()));
        while self.is_written.take() && tasks.pause(RENEW_EVERY).await {
            if let Some(members) = &self.members {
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
            let failed =
                self.members.iter().find_map(|members| members.seats().iter().find_map(|seat| seat.disk.clone().err()));
            return failed.map_or(Ok(()), Err);
        }
        let ejections = || self.members.as_ref().map_or(0, |members| members.ejections());
        let recorded = loop {
            let before = ejections();
            self.members.iter().for_each(|members| members.describe(&mut catalog));
            self.let_go();
            catalog.revision += 1;
            self.catalog.borrow_mut().revision = catalog.revision;
            let mut disks = self.present();
            disks.retain(|(_, disk)| catalog.member_with(disk.id).is_some());
            let writes = disks.iter().map(|(_, disk)| disk.write_with(|| Role::Pool(catalog.clone())));
            let results = join_all(writes).await;
            for ((seat, disk), result) in disks.iter().zip(results) {
                result.or_else(|error| match &self.members {
                    Some(members) => members.eject(*seat, &disk.disk, error),
                    None => Err(error),
                })?;
            }
            if ejections() == before {
                break before;
            }
        };
        catalog.least_revision = catalog.revision;
        // A disk that is away is good enough on its own, until its catalog is out of date.
        let away = catalog.members.iter().filter_map(|member| match member.state {
            MemberState::Away(revision) => Some(revision),
            _ => None,
        });
        let (oldest, revision) = (away.min(), catalog.revision);
        self.catalog.replace(catalog);
        self.in_doubt.set(false);
        self.witness.require(oldest.filter(|_| !is_change).unwrap_or(revision));
        if self.witnessed_ejections.replace(recorded) < recorded || (is_change && oldest.is_some()) {
            self.witness.catch_up().await;
        }
        Ok(())
    }

    /// Closes the disks that are out.
    fn let_go(&self) {
        let (Some(members), present) = (&self.members, self.present()) else { return };
        self.disks.borrow_mut().retain(|disk| {
            present.iter().any(|(_, kept)| Rc::ptr_eq(kept, disk))
                || self.joining.get() == Some(disk.id)
                || members.seats().iter().any(|seat| seat.predecessor == Some(disk.id))
        });
    }
}

impl Recorder for Labels {
    fn record(&self) -> Op<'_> {
        Op::new(self.publish())
    }

    fn release(&self, id: DiskId) -> Pooled<'_, ()> {
        let released = self.disks.borrow_mut().extract_if(.., |disk| disk.id == id).next();
        Pooled::new(async move {
            if let Some(disk) = released {
                // One that fails keeps its label, and will need wiping.
                let _ = disk.write(Role::Free).await;
            }
        })
    }
}
