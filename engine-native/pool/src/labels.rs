//! A pool's catalog, and its copies on the members. A change takes effect only once every member that counts has it.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use hotblock_block::{Op, Result};
use hotblock_format::{Catalog, MemberState, Role, VirtualDiskRecord};
use hotblock_raid::{Members, Recorder};
use hotblock_rt::{Semaphore, join_all};

use crate::{Labelled, WitnessFile};

pub(crate) struct Labels {
    pub catalog: RefCell<Catalog>,
    /// In the catalog's order. Nothing for one that is out.
    pub disks: RefCell<Vec<Option<Rc<Labelled>>>>,
    /// Nothing for RAID 0, which cannot do without any disk.
    pub members: Option<Rc<Members>>,
    /// A failed change may have left some labels ahead of the catalog.
    pub in_doubt: Cell<bool>,
    /// No label names the pool before its volume is ready.
    pub is_made: Cell<bool>,
    /// A disk that is about to take an empty seat.
    pub joining: RefCell<Weak<Labelled>>,
    writing: Semaphore,
    witness: WitnessFile,
    witnessed_ejections: Cell<u64>,
}

impl Labels {
    pub fn new(
        catalog: Catalog,
        disks: Vec<Option<Rc<Labelled>>>,
        members: Option<Rc<Members>>,
        witness: WitnessFile,
    ) -> Rc<Self> {
        let labels = Rc::new(Self {
            catalog: RefCell::new(catalog),
            disks: RefCell::new(disks),
            members,
            in_doubt: Cell::new(false),
            is_made: Cell::new(true),
            joining: RefCell::default(),
            writing: Semaphore::default(),
            witness,
            witnessed_ejections: Cell::new(0),
        });
        labels.members.iter().for_each(|members| members.set_recorder(Rc::downgrade(&labels) as _));
        labels
    }

    pub fn present(&self) -> Vec<(usize, Rc<Labelled>)> {
        self.disks.borrow().iter().enumerate().filter_map(|(seat, disk)| Some((seat, disk.clone()?))).collect()
    }

    /// Stores the members' states, and these virtual disks if any are given.
    pub async fn publish(&self, virtual_disks: Option<Vec<VirtualDiskRecord>>) -> Result {
        let _turn = self.writing.acquire().await;
        let is_change = virtual_disks.is_some();
        let result = self.write(virtual_disks).await;
        self.in_doubt.set(result.is_err());
        if result.is_err() && is_change {
            // Those that can be written take the change back now; the others before the next change.
            self.in_doubt.set(self.write(None).await.is_err());
        }
        result
    }

    async fn write(&self, virtual_disks: Option<Vec<VirtualDiskRecord>>) -> Result {
        let mut catalog = self.catalog.borrow().clone();
        catalog.virtual_disks = virtual_disks.unwrap_or(catalog.virtual_disks);
        let ejections = || self.members.as_ref().map_or(0, |members| members.ejections());
        let recorded = loop {
            let before = ejections();
            self.follow_members(&mut catalog);
            catalog.revision += 1;
            self.catalog.borrow_mut().revision = catalog.revision;
            let disks = self.present();
            let results = join_all(disks.iter().map(|(_, disk)| disk.write(Role::Pool(catalog.clone())))).await;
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
        if self.witnessed_ejections.replace(recorded) < recorded {
            // A failing data folder must not stop the hosts. The labels alone still tell, unless they are all away.
            let _ = self.witness.require(catalog.revision).await;
        }
        self.catalog.replace(catalog);
        Ok(())
    }

    /// Also lets go of the disks that are out, and takes up one that has joined.
    fn follow_members(&self, catalog: &mut Catalog) {
        let states = self.members.iter().flat_map(|members| members.states());
        for ((member, disk), (id, state)) in catalog.members.iter_mut().zip(&mut *self.disks.borrow_mut()).zip(states) {
            (member.disk, member.state) = (id, state);
            *disk = disk.take().or_else(|| self.joining.borrow().upgrade()).filter(|_| state != MemberState::Out);
        }
    }
}

impl Recorder for Labels {
    fn record(&self) -> Op<'_> {
        Op::new(async {
            if !self.is_made.get() {
                let failed = self
                    .members
                    .iter()
                    .find_map(|members| members.seats().iter().find_map(|seat| seat.disk.clone().err()));
                return failed.map_or(Ok(()), Err);
            }
            self.publish(None).await
        })
    }
}
