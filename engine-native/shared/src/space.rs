//! Gives extents to tenants and takes them back, each SSD by itself. Any loop may, one at a time.

use std::cell::Cell;
use std::rc::Rc;

use hotblock_block::{Device, Disk, ErrorKind, GIB, Platform, Result};
use hotblock_cache::clear_beside_others;
use hotblock_format::label::{DISK_LABEL_BYTES, SLOTS};
use hotblock_format::{DiskId, Label, Role, SharedLabel, SharedRecord, SliceRecord, VirtualDiskId};
use hotblock_label::LabelledDisk;
use hotblock_rt::{join_all, try_all};

use crate::SharedCache;
use crate::shared_cache::Member;
use crate::slice::{self, Slice};

const LONGEST_STEP_BYTES: u64 = 2 * GIB;

impl SharedCache {
    pub(crate) fn member(&self, ssd: DiskId) -> Result<Member> {
        let member = self.state().members.get(&ssd).cloned();
        member.unwrap_or_else(|| Err(ErrorKind::DiskMissing.because("it has left the shared cache")))
    }

    /// Makes a tenant's slices at least this long. Returns their extents.
    pub(crate) async fn lengthen(
        &self,
        platform: &dyn Platform,
        (tenant, name): (VirtualDiskId, &str),
        ssds: &[DiskId],
        extents: u32,
    ) -> Vec<Result<Vec<u32>>> {
        let _labelling = self.labelling().await;
        join_all(ssds.iter().map(async |&id| {
            let (record, mut member) = (self.record()?, self.member(id)?);
            let mut own = member.slice(tenant).map_or(Vec::new(), |slice| slice.extents.clone());
            let (is_new, mut is_free) = (own.is_empty(), vec![true; record.extents as usize]);
            member.slices.iter().flat_map(|slice| &slice.extents).for_each(|&taken| is_free[taken as usize] = false);
            let free = (0..record.extents).filter(|&extent| is_free[extent as usize]);
            own.extend(free.take((extents as usize).saturating_sub(own.len())));
            if own.len() < extents as usize {
                return Err(ErrorKind::NotEnoughSpace.because("other virtual disks hold its space").about(member.path));
            }
            let ssd = self.open_ssd(platform, id, &member).await?;
            if is_new {
                blank(&ssd, &record, own.clone()).await?;
            }
            member.slices.retain(|slice| slice.virtual_disk != tenant);
            member.slices.push(SliceRecord { virtual_disk: tenant, name: name.into(), extents: own.clone() });
            self.relabel(&ssd, record, member).await.map(|()| own)
        }))
        .await
    }

    /// Cuts a tenant's slices to the length given for each SSD. The tenant no longer needs the rest, or reaches it.
    pub(crate) async fn shorten(
        &self,
        platform: &dyn Platform,
        tenant: VirtualDiskId,
        length_on: impl Fn(DiskId) -> u32,
    ) {
        let _labelling = self.labelling().await;
        let members = self.state().members.clone().into_iter().filter_map(|(id, member)| Some((id, member.ok()?)));
        // A failure shows in the SSD's health, and the space is given back when it works again.
        join_all(members.map(async |(id, mut member)| -> Result {
            let length = length_on(id) as usize;
            let Some(slice) = member.slices.iter_mut().find(|slice| slice.virtual_disk == tenant) else {
                return Ok(());
            };
            if slice.extents.len() <= length && length > 0 {
                return Ok(());
            }
            slice.extents.truncate(length);
            member.slices.retain(|slice| !slice.extents.is_empty());
            if length == 0 {
                // Whatever its label goes on saying, the SSD is no longer kept for this tenant's sake.
                self.state().members.insert(id, Ok(member.clone()));
            }
            self.relabel(&self.open_ssd(platform, id, &member).await?, self.record()?, member).await
        }))
        .await;
    }

    /// Clears a tenant's slices beyond their first `kept` extents, which it no longer reaches, and then cuts them to
    /// that. Once `is_closing` is set it stops, and the tenant keeps the space for a later attempt.
    pub(crate) async fn give_back(
        &self,
        platform: &dyn Platform,
        tenant: VirtualDiskId,
        kept: u32,
        is_closing: &Cell<bool>,
    ) {
        let Ok(record) = self.record() else { return };
        // Overwriting takes long, and a tenant that waits for the space gives up unless some keeps coming.
        let step = (LONGEST_STEP_BYTES.min(record.bytes_per_ssd() / 4) / record.extent_bytes).max(1) as u32;
        let length_on = |member: &Member| Some(member.slice(tenant)?.extents.len() as u32);
        let mut length = self.state().members.values().flatten().filter_map(length_on).max().unwrap_or(0);
        while length > kept && !is_closing.get() {
            length = length.saturating_sub(step).max(kept);
            if u64::from(length) * record.extent_bytes < DISK_LABEL_BYTES {
                length = kept;
            }
            self.clear_and_shorten(platform, tenant, length, is_closing).await;
        }
    }

    async fn clear_and_shorten(
        &self,
        platform: &dyn Platform,
        tenant: VirtualDiskId,
        kept: u32,
        is_closing: &Cell<bool>,
    ) {
        let members = self.state().members.clone().into_iter().filter_map(|(id, member)| Some((id, member.ok()?)));
        // An SSD on which this fails shows that in its health, and is cleared whole when it is released.
        join_all(members.map(async |(id, member)| -> Result {
            let Some(slice) = member.slice(tenant).filter(|slice| slice.extents.len() > kept as usize) else {
                return Ok(());
            };
            let (ssd, extent_bytes) = (self.open_ssd(platform, id, &member).await?, self.record()?.extent_bytes);
            // The slice's labels stay, so it can still be opened if this is cut short.
            let from_bytes = DISK_LABEL_BYTES.max(u64::from(kept) * extent_bytes);
            for range in slice::places(&slice.extents, extent_bytes, from_bytes).take_while(|_| !is_closing.get()) {
                clear_beside_others(&*ssd.disk, range).await.inspect_err(|error| member.health.note(error))?;
            }
            ssd.disk.flush().await
        }))
        .await;
        if !is_closing.get() {
            self.shorten(platform, tenant, |_| kept).await;
        }
    }

    /// Opens an SSD on this loop, to write its label.
    pub(crate) async fn open_ssd(&self, platform: &dyn Platform, id: DiskId, member: &Member) -> Result<LabelledDisk> {
        self.read_label(platform, id, member).await.map(|(ssd, _)| ssd).inspect_err(|error| member.health.note(error))
    }

    /// Its current entry, after making sure that no other copy of the SSD, with extents elsewhere, is in its place.
    pub(crate) async fn checked_member(&self, platform: &dyn Platform, id: DiskId) -> Result<Member> {
        let _labelling = self.labelling().await;
        let member = self.member(id)?;
        // After a failed write, the label may rightly differ.
        if member.is_sound() && self.read_label(platform, id, &member).await?.1.slices != member.slices {
            let error = ErrorKind::DiskMissing.because("another copy of it has taken its place");
            member.health.condemn(&error);
            return Err(error.about(member.path));
        }
        Ok(member)
    }

    async fn read_label(
        &self,
        platform: &dyn Platform,
        id: DiskId,
        member: &Member,
    ) -> Result<(LabelledDisk, SharedLabel)> {
        let disk = Disk::new(&member.path, member.health.open(platform, &member.path).await?);
        disk.give_up_hanging_if(|| true);
        let (ssd, found) = LabelledDisk::examine(id, Rc::new(disk)).await?;
        self.own_label(&ssd, found).map(|label| (ssd, label))
    }

    /// After a failure the old label or the new one stands, and the tenant uses only what both give it.
    pub(crate) async fn relabel(&self, ssd: &LabelledDisk, cache: SharedRecord, member: Member) -> Result {
        let label = SharedLabel { cache, slices: member.slices.clone() };
        ssd.write(Role::Shared(label)).await.inspect_err(|error| member.health.note(error))?;
        self.state().members.insert(ssd.id, Ok(member));
        Ok(())
    }
}

/// Durably replaces whatever lies where a new slice has its labels.
async fn blank(ssd: &LabelledDisk, record: &SharedRecord, extents: Vec<u32>) -> Result {
    let slice = Slice::new(Rc::clone(&ssd.disk) as _, record, extents);
    let label = Label { disk: ssd.id, size_bytes: slice.size_bytes(), role: Role::Free }.encode(1);
    try_all((0..SLOTS).map(|slot| slice.write(slot * DISK_LABEL_BYTES / SLOTS, &label))).await?;
    slice.flush().await
}
