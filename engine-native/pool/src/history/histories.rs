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
    /// The catalog as it was last followed, and the histories that were added since.
    followed: RefCell<Option<Catalog>>,
    added: RefCell<BTreeSet<u32>>,
    /// The map and the era of each clone's origin, and its own map.
    clones: RefCell<BTreeSet<(u32, u32, u32)>>,
}

impl Histories {
    pub fn new(labels: &Rc<Labels>) -> Self {
        let (all, write_back, tidying, is_tidied, followed, added, clones) = Default::default();
        Self { labels: Rc::clone(labels), all, write_back, tidying, is_tidied, followed, added, clones }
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
        self.added.borrow_mut().insert(history.home.account.map);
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

    /// Looks only at the records that have changed, and at the origins that have gained or lost a clone.
    pub fn follow(&self) {
        let (catalog, mut followed) = (self.labels.catalog.borrow(), self.followed.borrow_mut());
        let (mut clones, mut maps) = (self.clones.borrow_mut(), self.added.take());
        for line in followed.as_ref().map_or_else(|| catalog.lines(), |earlier| catalog.lines_since(earlier)) {
            let map = line.map();
            let [old, new] = [followed.as_ref(), Some(&*catalog)].map(|it| it?.record(map)?.origin());
            old.inspect(|origin| _ = clones.remove(&(origin.map, origin.era, map)));
            new.inspect(|origin| _ = clones.insert((origin.map, origin.era, map)));
            maps.extend(old.iter().chain(&new).map(|origin| origin.map).chain([map]));
        }
        for map in maps {
            if let Some((history, own)) = self.get(map).zip(catalog.record(map).and_then(|it| it.history.as_ref())) {
                history.follow(own, |era| clones.range((map, era, 0)..=(map, era, u32::MAX)).next().is_some());
                if catalog.is_retired(map) && !history.is_retired.replace(true) {
                    history.note_garbage();
                }
            }
        }
        *followed = Some(catalog.clone());
    }
}
