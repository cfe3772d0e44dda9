//! A pool's life, and changes to its catalog.
//!
//! A change takes effect in memory only once every member's label holds it. Space is zeroed, durably,
//! before a label gives it to a virtual disk.

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use hotblock_block::{Device, Effort, ErrorKind, Result, SECTOR_BYTES};
use hotblock_format::{
    Catalog, LARGEST_DISK_BYTES, Member, PoolId, RaidLevel, Role, SMALLEST_DISK_BYTES, VirtualDiskId, VirtualDiskRecord,
};
use hotblock_rt::{Semaphore, join_all, try_all};

use crate::extents::{self, Extents};
use crate::provisioned::Provisioned;
use crate::raid0::Raid0;
use crate::{Found, Labelled};

pub struct Pool {
    catalog: RefCell<Catalog>,
    /// In the catalog's order.
    members: Vec<Labelled>,
    space: Rc<Provisioned>,
    changing: Semaphore,
    /// A failed change may have left some labels ahead of the catalog.
    labels_in_doubt: Cell<bool>,
}

fn volume(catalog: &Catalog, members: &[Labelled]) -> Rc<dyn Device> {
    let disks: Vec<_> = members.iter().map(|member| Rc::clone(&member.disk) as Rc<dyn Device>).collect();
    match catalog.raid {
        RaidLevel::Raid0 => Rc::new(Raid0::new(catalog, &disks)),
    }
}

impl Pool {
    fn new(catalog: Catalog, members: Vec<Labelled>, space: Rc<Provisioned>) -> Self {
        let (changing, labels_in_doubt) = (Semaphore::default(), Cell::new(false));
        Self { catalog: RefCell::new(catalog), members, space, changing, labels_in_doubt }
    }

    pub async fn create(
        id: PoolId,
        name: String,
        raid: RaidLevel,
        disks: Vec<(Labelled, Found)>,
        wipe: bool,
    ) -> Result<Self> {
        if !(1..=Catalog::MOST_MEMBERS).contains(&disks.len()) {
            return Err(ErrorKind::InvalidRequest.because("a pool takes 1 to 256 disks"));
        }
        for (member, found) in &disks {
            if member.disk.size_bytes() < SMALLEST_DISK_BYTES {
                return Err(ErrorKind::DiskTooSmall.because("a pool's disk needs 24 MiB").about(member.disk.path()));
            }
            member.check_blank(found, wipe)?;
        }
        let members = disks.iter().map(|(member, _)| Member::lay_out(member.id, member.disk.size_bytes())).collect();
        let strip_bytes = Catalog::STRIP_BYTES;
        let catalog = Catalog { id, name, revision: 0, raid, strip_bytes, members, virtual_disks: Vec::new() };
        if catalog.volume_bytes() > LARGEST_DISK_BYTES {
            return Err(ErrorKind::InvalidRequest.because("a pool holds at most 4 PiB"));
        }
        // An old label must be gone before what it describes is overwritten.
        for (member, found) in &disks {
            member.wipe(found).await?;
            member.write(Role::Free).await?;
        }
        let members: Vec<_> = disks.into_iter().map(|(member, _)| member).collect();
        let space = Provisioned::create(id, volume(&catalog, &members)).await?;
        let pool = Self::new(catalog.clone(), members, space);
        if let Err(error) = pool.write_labels(&catalog).await {
            pool.release().await;
            return Err(error);
        }
        Ok(pool)
    }

    pub async fn open(id: PoolId, disks: Vec<(Labelled, Found)>) -> Result<Self> {
        let mut found = Vec::new();
        for (member, label) in disks {
            match member.role(label)? {
                Role::Pool(catalog) if catalog.id == id => found.push((member, catalog)),
                _ => return Err(ErrorKind::DiskMissing.because("it has left this pool").about(member.disk.path())),
            }
        }
        let newest = found.iter().map(|(_, catalog)| catalog).max_by_key(|catalog| catalog.revision);
        let catalog =
            newest.ok_or_else(|| ErrorKind::DiskMissing.because("none of the pool's disks was found"))?.clone();
        let agreed = found.iter().all(|(_, other)| *other == catalog);
        let take = |wanted: &Member| {
            let place = found.iter().position(|(member, _)| member.id == wanted.disk);
            let missing = || format!("disk {} of the pool {} is missing; put it back", wanted.disk, catalog.name);
            Ok(found.swap_remove(place.ok_or_else(|| ErrorKind::DiskMissing.because(missing()))?).0)
        };
        let members = catalog.members.iter().map(take).collect::<Result<Vec<_>>>()?;
        let space = Provisioned::open(id, volume(&catalog, &members)).await?;
        let pool = Self::new(catalog, members, space);
        if !agreed {
            pool.change(async |_| Ok(())).await?;
        }
        Ok(pool)
    }

    pub fn catalog(&self) -> Ref<'_, Catalog> {
        self.catalog.borrow()
    }

    pub fn members(&self) -> &[Labelled] {
        &self.members
    }

    pub fn needs_reopening(&self) -> bool {
        self.members.iter().any(|member| member.disk.is_broken()) || self.space.tasks.panic().is_some()
    }

    pub fn record(&self, id: VirtualDiskId) -> Result<VirtualDiskRecord> {
        let catalog = self.catalog();
        Ok(catalog.virtual_disks[position(&catalog, id)?].clone())
    }

    pub fn extents(&self, record: &VirtualDiskRecord) -> Extents {
        Extents::new(Rc::clone(&self.space) as Rc<dyn Device>, record)
    }

    pub async fn create_virtual_disk(&self, id: VirtualDiskId, name: String, size_bytes: u64) -> Result {
        self.change(async |catalog| {
            if catalog.virtual_disks.iter().any(|disk| disk.id == id || disk.name == name) {
                return Err(ErrorKind::AlreadyExists.because(format_args!("the pool has a virtual disk {name}")));
            }
            catalog.virtual_disks.push(VirtualDiskRecord { id, name, size_bytes: 0, extents: Vec::new(), cache: None });
            self.give_space(catalog, id, size_bytes).await
        })
        .await
    }

    pub async fn grow_virtual_disk(&self, id: VirtualDiskId, size_bytes: u64) -> Result {
        self.change(async |catalog| self.give_space(catalog, id, size_bytes).await).await
    }

    pub async fn update_virtual_disk(&self, id: VirtualDiskId, edit: impl FnOnce(&mut VirtualDiskRecord)) -> Result {
        self.change(async |catalog| position(catalog, id).map(|place| edit(&mut catalog.virtual_disks[place]))).await
    }

    pub async fn delete_virtual_disk(&self, id: VirtualDiskId) -> Result {
        self.change(async |catalog| position(catalog, id).map(|place| drop(catalog.virtual_disks.remove(place)))).await
    }

    /// Ends background work and flushes. Failing to is no worse than a power cut, so it is not reported.
    pub async fn close(&self) {
        self.space.tasks.stop().await;
        let _ = self.space.flush().await;
    }

    /// Frees the disks. One that fails keeps its label, and will need wiping.
    pub async fn release(&self) {
        self.space.tasks.stop().await;
        join_all(self.members.iter().map(|member| member.write(Role::Free))).await;
    }

    async fn give_space(&self, catalog: &mut Catalog, id: VirtualDiskId, size_bytes: u64) -> Result {
        let place = position(catalog, id)?;
        let disk = &catalog.virtual_disks[place];
        if !(1..=LARGEST_DISK_BYTES).contains(&size_bytes) || !size_bytes.is_multiple_of(SECTOR_BYTES) {
            return Err(ErrorKind::InvalidRequest.because("sizeBytes must be a multiple of 512, up to 4 PiB"));
        }
        if size_bytes < disk.size_bytes {
            return Err(ErrorKind::InvalidRequest.because("a virtual disk can grow, but not shrink"));
        }
        let more = size_bytes.next_multiple_of(Catalog::UNIT_BYTES).saturating_sub(disk.allotted_bytes());
        let new = extents::allocate(catalog, more)?;
        try_all(new.iter().map(|extent| self.space.zero(extent.offset_bytes..extent.end(), Effort::Full))).await?;
        self.space.flush().await?;
        let disk = &mut catalog.virtual_disks[place];
        disk.size_bytes = size_bytes;
        for extent in new {
            match disk.extents.last_mut() {
                Some(last) if last.end() == extent.offset_bytes => last.length_bytes += extent.length_bytes,
                _ => disk.extents.push(extent),
            }
        }
        Ok(())
    }

    async fn change(&self, edit: impl AsyncFnOnce(&mut Catalog) -> Result) -> Result {
        let _turn = self.changing.acquire().await;
        if self.labels_in_doubt.get() {
            self.settle_labels().await?;
        }
        let mut catalog = self.catalog().clone();
        edit(&mut catalog).await?;
        catalog.revision += 1;
        self.catalog.borrow_mut().revision = catalog.revision;
        if let Err(error) = self.write_labels(&catalog).await {
            self.labels_in_doubt.set(true);
            // Those that can be written take the change back now; the others before the next change.
            let _ = self.settle_labels().await;
            return Err(error);
        }
        self.catalog.replace(catalog);
        Ok(())
    }

    async fn settle_labels(&self) -> Result {
        self.catalog.borrow_mut().revision += 1;
        let catalog = self.catalog().clone();
        self.write_labels(&catalog).await.inspect(|()| self.labels_in_doubt.set(false))
    }

    async fn write_labels(&self, catalog: &Catalog) -> Result {
        try_all(self.members.iter().map(|member| member.write(Role::Pool(catalog.clone())))).await
    }
}

fn position(catalog: &Catalog, id: VirtualDiskId) -> Result<usize> {
    let place = catalog.virtual_disks.iter().position(|disk| disk.id == id);
    place.ok_or_else(|| ErrorKind::NotFound.because(format_args!("the pool {} has no virtual disk {id}", catalog.name)))
}
