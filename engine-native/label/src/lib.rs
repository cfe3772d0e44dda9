//! Reading and writing labels, and deciding whether a disk may be overwritten.

mod amendments;

use std::cell::Cell;
use std::rc::Rc;

use hotblock_block::{
    Access, Barrier, Buffer, Device, Disk, ErrorKind, MIB, Op, PAGE_BYTES, Platform, Result, SimulatedHdd, ZeroMode,
};
use hotblock_format::label::{self, DISK_LABEL_BYTES, SLOTS, Stored, Tail};
use hotblock_format::packed::Packed;
use hotblock_format::{DiskId, Label, Member, Role, signatures};
use hotblock_rt::{Semaphore, join_all, next_turn, try_all};

use crate::amendments::Copies;

/// Coding a label of this size takes about a tenth of a millisecond.
const LONG_LABEL_BYTES: usize = 32 * 1024;

/// A pool's members all have their labels coded at once, so long ones go one to a turn of the loop.
async fn in_turn<T>(label_bytes: usize, code: impl FnOnce() -> T) -> T {
    thread_local! {
        static CODING: Rc<Semaphore> = Rc::default();
    }
    if label_bytes < LONG_LABEL_BYTES {
        return code();
    }
    let coding = CODING.with(Rc::clone);
    let _turn = coding.acquire().await;
    next_turn().await;
    code()
}

/// What a disk holds.
#[derive(Debug)]
pub enum DiskContent {
    Blank,
    Foreign(&'static str),
    Label(Box<Label>),
}

/// The label slots at the start of a disk or a state file.
pub struct LabelStore {
    disk: Rc<Disk>,
    slot_bytes: u64,
    /// The newest that has been read or written.
    generation: Cell<u64>,
    /// A killed process may have left that one in the disk's own cache, and the next overwrites the one before it.
    is_durable: Cell<bool>,
    /// The length of that one.
    label_bytes: Cell<usize>,
    /// Of a packed label, with the revision that it has reached. Only if this has written all of it, with no failure, are
    /// both copies known to be alike and durable.
    tail: Cell<Option<(Tail, u64)>>,
    writing: Semaphore,
}

impl LabelStore {
    fn blank(disk: Rc<Disk>, area_bytes: u64) -> Self {
        let (generation, is_durable, label_bytes, tail, writing) = Default::default();
        Self { disk, slot_bytes: area_bytes / SLOTS, generation, is_durable, label_bytes, tail, writing }
    }

    /// Fails if neither slot of a pair can be read, since that pair might hold the newest label.
    pub async fn load(disk: Rc<Disk>, area_bytes: u64) -> Result<(Self, Option<Label>)> {
        let store = Self::blank(disk, area_bytes);
        if store.disk.size_bytes() < area_bytes {
            return Ok((store, None));
        }
        let slots = join_all((0..SLOTS).map(|slot| store.read_slot(slot))).await;
        if let Some(error) = (0..2).find_map(|slot| slots[slot].as_ref().err().filter(|_| slots[slot + 2].is_err())) {
            return Err(error.clone());
        }
        store.label_bytes.set(slots.iter().flatten().map(|slot| slot.len()).max().unwrap_or(0));
        let intact = slots.iter().flatten().filter_map(|slot| Stored::check(slot));
        let Some(newest) = intact.max_by_key(|stored| stored.generation) else { return Ok((store, None)) };
        store.generation.set(newest.generation);
        let copies = match newest.tail() {
            Some(tail) => {
                Some(Copies::read(&store.disk, store.slots_of(newest.generation), store.slot_bytes, tail).await)
            }
            None => None,
        };
        let decode = || newest.decode_with(&copies.as_ref().map_or(Ok(Vec::new()), Copies::amendments)?);
        let text_bytes = if copies.is_some() { LONG_LABEL_BYTES } else { store.label_bytes.get() };
        let label = in_turn(text_bytes, decode).await.map_err(|error| error.about(store.disk.path()))?;
        Ok((store, Some(label)))
    }

    /// Their offsets.
    fn slots_of(&self, generation: u64) -> [u64; 2] {
        [0, 2].map(|slot| (slot + generation % 2) * self.slot_bytes)
    }

    async fn read_slot(&self, slot: u64) -> Result<Buffer> {
        let mut bytes = Buffer::zeroed(PAGE_BYTES as usize);
        self.disk.read(slot * self.slot_bytes, &mut bytes).await?;
        if let Some(length) = label::stored_bytes(&bytes, self.slot_bytes).filter(|&length| length > PAGE_BYTES) {
            bytes = Buffer::zeroed(length as usize);
            self.disk.read(slot * self.slot_bytes, &mut bytes).await?;
        }
        Ok(bytes)
    }

    /// Durably replaces the label. After a failure or a power cut, the old or the new one stands.
    pub async fn write(&self, label: &Label) -> Result {
        self.write_encoded(None, |generation| label.encode(generation)).await
    }

    /// A packed label has a `revision`.
    async fn write_encoded(&self, revision: Option<u64>, encode: impl FnOnce(u64) -> Buffer) -> Result {
        let _turn = self.writing.acquire().await;
        self.tail.take();
        let generation = self.generation.get() + 1;
        let bytes = in_turn(self.label_bytes.get(), || encode(generation)).await;
        self.label_bytes.set(bytes.len());
        if bytes.len() as u64 > self.slot_bytes {
            return Err(ErrorKind::NotEnoughSpace.because("the pool's label is full; delete a virtual disk first"));
        }
        if !self.is_durable.get() {
            self.disk.flush().await?;
            self.is_durable.set(true);
        }
        self.write_copies(generation, 0, &bytes).await?;
        self.generation.set(generation);
        self.tail.set(revision.and_then(|revision| Some((Stored::check(&bytes)?.tail()?, revision))));
        Ok(())
    }

    async fn write_copies(&self, generation: u64, offset: u64, bytes: &Buffer) -> Result {
        try_all(self.slots_of(generation).map(|slot| self.disk.write(slot + offset, bytes))).await?;
        Barrier::Label.wait(self.disk.flush()).await
    }

    fn tail_for(&self, changes: &Packed, since: u64) -> Option<Tail> {
        let (tail, revision) = self.tail.get()?;
        (revision == since && tail.offset + Tail::bytes_for(changes) <= self.slot_bytes).then_some(tail)
    }

    async fn amend(&self, changes: &Packed, since: u64, revision: u64) -> Result {
        let _turn = self.writing.acquire().await;
        let tail = self.tail_for(changes, since).ok_or_else(|| ErrorKind::Offline.because("it has a new label"))?;
        self.tail.take();
        let bytes = tail.seal(changes);
        self.write_copies(tail.generation, tail.offset, &bytes).await?;
        self.tail.set(Some((tail.after(bytes.len() as u64), revision)));
        Ok(())
    }
}

/// A claimed disk that carries a label, or is about to.
pub struct LabelledDisk {
    pub id: DiskId,
    pub disk: Rc<Disk>,
    store: LabelStore,
    size_bytes: Cell<u64>,
}

impl LabelledDisk {
    /// Opens a disk for the engine alone. A `simulated` one is slowed to a hard disk's pace.
    pub async fn claim(platform: &dyn Platform, path: &str, simulated: bool) -> Result<Rc<Disk>> {
        let mut raw = platform.open(path, Access::Claim).await?;
        if simulated {
            raw.device = Rc::new(SimulatedHdd::new(raw.device));
        }
        Ok(Rc::new(Disk::new(path, raw)))
    }

    /// Reads what the disk holds, and writes nothing. Fails if it hangs.
    pub async fn examine(id: DiskId, disk: Rc<Disk>) -> Result<(Self, DiskContent)> {
        disk.impatiently(Self::read(id, Rc::clone(&disk))).await
    }

    /// For a disk that hosts have had, where anything that looks like a label is their data.
    pub fn of_hosts(id: DiskId, disk: Rc<Disk>) -> (Self, DiskContent) {
        let store = LabelStore::blank(Rc::clone(&disk), DISK_LABEL_BYTES);
        (
            Self { id, size_bytes: Cell::new(disk.size_bytes()), disk, store },
            DiskContent::Foreign("data that hosts wrote"),
        )
    }

    async fn read(id: DiskId, disk: Rc<Disk>) -> Result<(Self, DiskContent)> {
        let (store, label) = LabelStore::load(Rc::clone(&disk), DISK_LABEL_BYTES).await?;
        let found = match label {
            Some(label) => DiskContent::Label(Box::new(label)),
            None => {
                let size = disk.size_bytes();
                let [mut head, mut tail] =
                    in_turn(MIB as usize, || [(); 2].map(|()| Buffer::zeroed(size.min(MIB) as usize))).await;
                if size > 0 {
                    try_all([disk.read(0, &mut head), disk.read(size - size.min(MIB), &mut tail)]).await?;
                }
                in_turn(MIB as usize, || signatures::describe(&head, &tail))
                    .await
                    .map_or(DiskContent::Blank, DiskContent::Foreign)
            }
        };
        Ok((Self { id, size_bytes: Cell::new(disk.size_bytes()), disk, store }, found))
    }

    /// What its layout follows from: after [`LabelledDisk::role`], the size that it had when it took that role.
    pub fn size_bytes(&self) -> u64 {
        self.size_bytes.get()
    }

    /// Has its next label state the size that it has now.
    pub fn use_whole_disk(&self) {
        self.size_bytes.set(self.disk.size_bytes());
    }

    /// The role on the label, if this is the expected disk and has not lost any part that the role uses.
    pub fn role(&self, found: DiskContent) -> Result<Role> {
        let (path, size) = (self.disk.path(), self.disk.size_bytes());
        let needed_bytes = |label: &Label| match &label.role {
            Role::Pool(catalog) => catalog.member_with(self.id).map_or(0, Member::end),
            _ => label.size_bytes,
        };
        match found {
            DiskContent::Label(label) if label.disk == self.id && needed_bytes(&label) <= size => {
                self.size_bytes.set(label.size_bytes.min(size));
                Ok(label.role)
            }
            DiskContent::Label(label) if label.disk == self.id => Err(ErrorKind::DiskResized.because(format_args!(
                "{path} had {} bytes when it was labelled and has {size} bytes now; give it its old size back",
                label.size_bytes
            ))),
            _ => {
                Err(ErrorKind::DiskMissing.because(format_args!("{path} does not carry the label of disk {}", self.id)))
            }
        }
    }

    /// Refuses to overwrite data without `wipe`.
    pub fn check_blank(&self, found: &DiskContent, wipe: bool) -> Result {
        let holds = match found {
            _ if wipe => return Ok(()),
            DiskContent::Blank => return Ok(()),
            DiskContent::Foreign(description) => (*description).to_owned(),
            DiskContent::Label(label) => match &label.role {
                Role::Free => return Ok(()),
                Role::Pool(catalog) => format!("part of the pool {}", catalog.name),
                Role::Cache(cache) => format!("the cache of the virtual disk {}", cache.owner.name),
                Role::Shared(shared) => format!("part of the shared cache {}", shared.cache.name),
                Role::Witness(_) => "the state of a pool".to_owned(),
                Role::Adopted(record) => format!("the state of the virtual disk {}", record.name),
                Role::Image(record) => format!("the state of the virtual disk {}", record.virtual_disk.name),
            },
        };
        let path = self.disk.path();
        Err(ErrorKind::DiskNotBlank
            .because(format_args!("{path} holds {holds}; choose another disk, or wipe this one")))
    }

    /// Clears both ends of a disk with foreign data, so that no other program recognises it as its own.
    pub async fn wipe(&self, found: &DiskContent) -> Result {
        match found {
            DiskContent::Foreign(_) => {
                let size = self.disk.size_bytes();
                let ends = [0..DISK_LABEL_BYTES, size - MIB..size];
                try_all(ends.map(|end| self.disk.zero(end, ZeroMode::Full))).await
            }
            DiskContent::Label(label) if matches!(label.role, Role::Free | Role::Pool(_)) => self.wipe_packed().await,
            _ => Ok(()),
        }
    }

    /// What a packed label has left in the first slot would pass for another program's data.
    async fn wipe_packed(&self) -> Result {
        let mut rest = Buffer::zeroed((self.store.slot_bytes - PAGE_BYTES) as usize);
        if self.disk.read(PAGE_BYTES, &mut rest).await.is_ok() && str::from_utf8(&rest).is_err() {
            self.disk.zero(PAGE_BYTES..self.store.slot_bytes, ZeroMode::Full).await?;
        }
        Ok(())
    }

    pub fn write(&self, role: Role) -> Op<'_> {
        let label = Label { disk: self.id, size_bytes: self.size_bytes(), role };
        Op::new(self.store.write_encoded(None, move |generation| label.encode(generation)))
    }

    /// For a pool's long catalog.
    pub fn write_packed<'a>(&'a self, catalog: &'a Packed, revision: u64) -> Op<'a> {
        let encode = |generation| label::seal_packed(generation, self.id, self.size_bytes(), catalog);
        Op::new(self.store.write_encoded(Some(revision), encode))
    }

    /// Whether its label is packed, has the revision that the changes are `since`, and has room for them.
    pub fn can_amend(&self, changes: &Packed, since: u64) -> bool {
        self.store.tail_for(changes, since).is_some()
    }

    /// As durable as a new label. After a failure or a power cut, the label stands with or without the changes.
    pub fn amend<'a>(&'a self, changes: &'a Packed, since: u64, revision: u64) -> Op<'a> {
        Op::new(self.store.amend(changes, since, revision))
    }
}
