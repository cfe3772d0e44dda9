//! Says whose data a damaged range of a volume is.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use hotblock_block::{Device, ErrorKind, Result, align_out};
use hotblock_format::{CHUNK_BYTES, DiskId, Ranges, VirtualDiskId};
use hotblock_rt::next_turn;

use crate::Pool;
use crate::space::volume::LEAF_BYTES;

/// Damage in more chunks of maps than this is not all named.
const MOST_OWNERS: usize = 1 << 16;

pub struct DamagedRange {
    pub virtual_disk: VirtualDiskId,
    pub range: Range<u64>,
    /// If it is undecided: the disks that disagree. None if it is lost.
    pub suspects: Vec<DiskId>,
}

/// For damaged chunks outside all extents: the virtual disk and the chunk that a search of the maps found for each address.
#[derive(Default)]
pub(crate) struct Owners(RefCell<BTreeMap<u64, Option<(VirtualDiskId, u64)>>>);

type Owned = Vec<(VirtualDiskId, Range<u64>)>;

impl Pool {
    /// All that hosts cannot read.
    pub fn damage(&self) -> Vec<DamagedRange> {
        let mut found = Vec::new();
        for (addresses, suspects) in self.damaged_addresses() {
            let parts = self.owners_of(&addresses, &self.owners.0.borrow()).into_iter();
            found.extend(parts.map(|(virtual_disk, range)| DamagedRange {
                virtual_disk,
                range,
                suspects: suspects.clone(),
            }));
        }
        for &(map, leaf) in self.accounts.maps.lost.borrow().iter() {
            let volumes = self.volumes.borrow();
            found.extend(volumes.values().find(|volume| volume.account.map == map).map(|volume| DamagedRange {
                virtual_disk: volume.id,
                range: (leaf * LEAF_BYTES).max(volume.first_mapped_byte())
                    ..volume.size_bytes().min((leaf + 1) * LEAF_BYTES),
                suspects: Vec::new(),
            }));
        }
        found.retain(|damage| !damage.range.is_empty());
        found
    }

    /// Those of written strips, each range with its suspects.
    fn damaged_addresses(&self) -> Vec<(Range<u64>, Vec<DiskId>)> {
        let mut found = Vec::new();
        for group in self.store.zones.groups() {
            let mut listed: Vec<_> = group.lost.borrow().iter().map(|range| (range, Vec::new())).collect();
            if let Some(members) = group.array().map(|array| &array.members) {
                listed.extend(members.damage().lost.iter().map(|range| (range, Vec::new())));
                listed.extend(
                    members.damage().undecided.iter().map(|range| (range.clone(), members.disks_behind(&range))),
                );
            }
            for (offsets, suspects) in listed {
                found.extend(
                    self.written_in(group.id, &offsets).into_iter().map(|addresses| (addresses, suspects.clone())),
                );
            }
        }
        found
    }

    fn written_in(&self, group: u32, offsets: &Range<u64>) -> Vec<Range<u64>> {
        let mut runs = Vec::new();
        for zone in self.store.zones.of_group(group) {
            let mut rest = zone.layout.addresses_in(offsets);
            if !rest.is_empty() && rest.start < zone.checksummed_end() {
                // No sector can be checked without the rest of its page.
                rest = align_out(&rest, hotblock_block::PAGE_BYTES);
            }
            while let Some(run) = zone.strips.first_run(&rest, true) {
                rest.start = run.end;
                runs.push(run);
            }
        }
        runs
    }

    fn owners_of(&self, addresses: &Range<u64>, mapped: &BTreeMap<u64, Option<(VirtualDiskId, u64)>>) -> Owned {
        let (volumes, mut parts) = (self.volumes.borrow(), Owned::new());
        let mut add = |volume: &crate::Volume, base: u64, place: Range<u64>| {
            let within = |at: u64| (base + at.clamp(place.start, place.end) - place.start).min(volume.size_bytes());
            match (parts.last_mut(), within(addresses.start)..within(addresses.end)) {
                (_, part) if part.is_empty() => {}
                (Some((id, last)), part) if *id == volume.id && last.end == part.start => last.end = part.end,
                (_, part) => parts.push((volume.id, part)),
            }
        };
        for volume in volumes.values() {
            let mut base = 0;
            for extent in volume.extents.borrow().iter() {
                add(volume, base, extent.range());
                base += extent.length_bytes;
            }
        }
        for (&address, (id, chunk)) in
            mapped.range(align_out(addresses, CHUNK_BYTES)).filter_map(|(address, owner)| Some((address, (*owner)?)))
        {
            let is_still_so = |volume: &&std::rc::Rc<crate::Volume>| {
                self.accounts.maps.peek(volume.account.map, chunk).is_none_or(|entry| entry == Some(address))
            };
            volumes
                .get(&id)
                .filter(is_still_so)
                .inspect(|volume| add(volume, chunk * CHUNK_BYTES, address..address + CHUNK_BYTES));
        }
        parts
    }

    /// The chunks of these addresses that the catalog does not name.
    fn unnamed_chunks(&self, ranges: impl Iterator<Item = Range<u64>>) -> Vec<u64> {
        let wanted: Ranges = ranges.map(|range| align_out(&range, CHUNK_BYTES)).collect();
        let named: Ranges =
            self.catalog().named_extents().filter(|_| !wanted.is_empty()).map(|extent| extent.range()).collect();
        wanted
            .iter()
            .flat_map(|range| named.gaps(range))
            .flat_map(|gap| gap.step_by(CHUNK_BYTES as usize))
            .take(MOST_OWNERS)
            .collect()
    }

    /// Reads every map, unless there is nothing to look for.
    async fn search(&self, chunks: Vec<u64>) -> Result<BTreeMap<u64, Option<(VirtualDiskId, u64)>>> {
        let mut owners: BTreeMap<_, _> = chunks.into_iter().map(|address| (address, None)).collect();
        let volumes: Vec<_> = self.volumes.borrow().values().filter(|_| !owners.is_empty()).cloned().collect();
        for volume in volumes {
            let (maps, mut from) = (&self.accounts.maps, 0);
            while let Some(number) = maps.next_leaf(volume.account.map, from).filter(|_| !self.labels.tasks.stopping())
            {
                from = number + 1;
                let leaf = maps.hold(volume.account.map, number).await.or_else(|error| match error.kind {
                    ErrorKind::DamagedMetadata => Ok(None),
                    _ => Err(error),
                })?;
                for (chunk, address) in leaf.iter().flat_map(|leaf| leaf.entries()) {
                    owners.entry(address).and_modify(|owner| *owner = Some((volume.id, chunk)));
                }
                next_turn().await;
            }
        }
        Ok(owners)
    }

    /// Lets [`Pool::damage`] name what lies in maps too.
    pub(crate) async fn find_owners(&self) -> Result {
        let chunks = self.unnamed_chunks(self.damaged_addresses().into_iter().map(|(addresses, _)| addresses));
        let is_known = |address: &u64| {
            let known = self.owners.0.borrow();
            known
                .get(address)
                .is_some_and(|owner| owner.is_none() || !self.owners_of(&(*address..address + 1), &known).is_empty())
        };
        if chunks.is_empty() || !chunks.iter().all(is_known) {
            self.owners.0.replace(self.search(chunks).await?);
        }
        Ok(())
    }

    /// For each range of a group's volume, the parts of virtual disks that lie there.
    pub async fn owners(&self, group: u32, ranges: &[Range<u64>]) -> Result<Vec<Owned>> {
        let addresses: Vec<_> = ranges.iter().map(|range| self.written_in(group, range)).collect();
        let mapped = self.search(self.unnamed_chunks(addresses.iter().flatten().cloned())).await?;
        Ok(addresses.iter().map(|runs| runs.iter().flat_map(|run| self.owners_of(run, &mapped)).collect()).collect())
    }

    /// Where repairs have changed data since the last call. A cache may have the old.
    pub async fn take_changed(&self) -> Result<Owned> {
        let mut parts = Vec::new();
        for group in self.store.zones.groups() {
            let changed: Vec<_> =
                group.array().map(|array| array.members.take_changed()).unwrap_or_default().iter().collect();
            parts.extend(self.owners(group.id, &changed).await?.into_iter().flatten());
        }
        Ok(parts)
    }
}
