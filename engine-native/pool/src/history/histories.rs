//! A pool's histories, kept in step with its catalog.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use hotblock_block::Result;
use hotblock_format::{Catalog, HistoryRecord};
use hotblock_rt::Semaphore;

use super::tidier::Tidier;
use super::{History, WriteBack};
use crate::disks::labels::{Labels, Room};
use crate::space::volume::Volume;

pub(crate) struct Histories {
    labels: Rc<Labels>,
    /// By the numbers of their homes' maps.
    all: RefCell<BTreeMap<u32, Rc<History>>>,
    pub write_back: Rc<OnceCell<WriteBack>>,
    /// Background work goes one step at a time, so that many virtual disks cost hosts no more than one.
    pub tidying: Semaphore,
    is_tidied: Cell<bool>,
}

impl Histories {
    pub fn new(labels: &Rc<Labels>) -> Self {
        let (all, write_back, tidying, is_tidied) = Default::default();
        Self { labels: Rc::clone(labels), all, write_back, tidying, is_tidied }
    }

    pub fn get(&self, map: u32) -> Option<Rc<History>> {
        self.all.borrow().get(&map).cloned()
    }

    pub fn all(&self) -> Vec<Rc<History>> {
        self.all.borrow().values().cloned().collect()
    }

    /// Its debt counts at once. The caller adds it, or closes it.
    pub fn prepare(&self, home: &Rc<Volume>, record: &HistoryRecord) -> Rc<History> {
        let origin = record.origin.map(|origin| (self.get(origin.map).expect("an origin comes first"), origin.era));
        History::new(home, record, origin, &self.write_back)
    }

    /// Once the catalog has it.
    pub fn add(self: &Rc<Self>, history: &Rc<History>) {
        self.all.borrow_mut().insert(history.home.account.map, Rc::clone(history));
        if self.is_tidied.get() {
            self.tidy(Rc::clone(history));
        }
    }

    pub fn remove(&self, map: u32) {
        self.all.borrow_mut().remove(&map).inspect(|history| history.close());
    }

    pub fn begin_tidying(self: &Rc<Self>) {
        self.is_tidied.set(true);
        self.all().into_iter().for_each(|history| self.tidy(history));
    }

    fn tidy(self: &Rc<Self>, history: Rc<History>) {
        self.labels.tasks.spawn(Tidier { histories: Rc::clone(self), history }.run());
    }

    /// Changes the catalog, and follows it.
    pub async fn change(&self, room: Option<Room>, edit: impl FnOnce(&mut Catalog) -> Result) -> Result {
        self.labels.change(room, edit).await.map(|()| self.follow())
    }

    pub fn follow(&self) {
        let catalog = self.labels.catalog.borrow();
        let cloned: BTreeSet<_> = catalog.records().filter_map(|it| it.origin()).map(|it| (it.map, it.era)).collect();
        for (position, record) in catalog.records().enumerate() {
            if let Some((history, own)) = self.get(record.map).zip(record.history.as_ref()) {
                history.follow(own, |era| cloned.contains(&(record.map, era)));
                if position >= catalog.virtual_disks.len() && !history.is_retired.replace(true) {
                    history.note_garbage();
                }
            }
        }
    }
}
