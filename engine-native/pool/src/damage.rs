//! Says whose data a damaged range of a volume is.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Device, ErrorKind, Result, align_out};
use hotblock_format::{CHUNK_BYTES, DiskId, Ranges, VirtualDiskId};
use hotblock_rt::{next_turn, now};

use crate::Pool;
use crate::history::History;
use crate::space::volume::{LEAF_BYTES, Volume};

/// Damage in more chunks of maps than this is not all named.
const MOST_OWNERS: usize = 1 << 16;

/// Damage may pass from the present to a snapshot, and go with that.
const ASK_HISTORIES_EVERY: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct DamagedRange {
    pub virtual_disk: VirtualDiskId,
    /// If the present has other data there: the newest snapshot that has this.
    pub snapshot: Option<String>,
    pub range: Range<u64>,
    /// If it is undecided: the disks that disagree. None if it is lost.
    pub suspects: Vec<DiskId>,
}

/// For chunks outside all extents: the map and the chunk that a search found for each address.
type Mapped = BTreeMap<u64, Option<(u32, u64)>>;
/// Ranges of volumes, by the numbers of their maps.
type Parts = Vec<(u32, Range<u64>)>;
/// With their suspects.
type Damaged = Vec<(Parts, Vec<DiskId>)>;
type Owned = Vec<(VirtualDiskId, Range<u64>)>;

#[derive(Default)]
pub(crate) struct Owners {
    mapped: RefCell<Mapped>,
    /// What the histories last said, when, and of which parts.
    held: RefCell<(Vec<DamagedRange>, Duration, Damaged)>,
}

impl Pool {
    /// All that hosts cannot read.
    pub fn damage(&self) -> Vec<DamagedRange> {
        let (parts, (held, _, asked)) = (self.damaged_parts(), &*self.owners.held.borrow());
        let mut found = if parts == *asked { held.clone() } else { Vec::new() };
        let mut add = |map: u32, range: Range<u64>, suspects: &[DiskId]| {
            let home =
                self.volumes.borrow().values().map(|it| Rc::clone(&it.home)).find(|home| home.account.map == map);
            let of = |virtual_disk| DamagedRange { virtual_disk, snapshot: None, range, suspects: suspects.into() };
            found.extend(home.map(|home| of(home.id)));
        };
        for (own, suspects) in parts.iter().filter(|_| parts != *asked) {
            own.iter().for_each(|(map, range)| add(*map, range.clone(), suspects));
        }
        for &(map, leaf) in self.accounts.maps.lost.borrow().iter() {
            let is_its = |history: &Rc<History>| history.has_map(map) || history.heap.volume.account.map == map;
            if let Some(history) = self.histories.all().into_iter().find(is_its) {
                // Nothing tells which pages the leaf was about.
                add(history.home.account.map, 0..history.home.size_bytes(), &[]);
            } else if let Some(volume) = self.all_volumes().iter().find(|volume| volume.account.map == map) {
                let start = (leaf * LEAF_BYTES).max(volume.first_mapped_byte());
                add(map, start..volume.size_bytes().min((leaf + 1) * LEAF_BYTES), &[]);
            }
        }
        found.retain(|damage| !damage.range.is_empty());
        found
    }

    fn damaged_parts(&self) -> Damaged {
        let parts = |(addresses, suspects)| (self.owners_of(&addresses, &self.owners.mapped.borrow()), suspects);
        self.damaged_addresses().into_iter().map(parts).collect()
    }

    /// Says who reads these parts, in their order where no history has a say. Clones are among them.
    async fn readers_of(&self, parts: &Parts, suspects: &[DiskId]) -> Result<Vec<DamagedRange>> {
        let of =
            |virtual_disk, snapshot, range| DamagedRange { virtual_disk, snapshot, range, suspects: suspects.into() };
        let plain = |(map, range): &(u32, Range<u64>)| {
            let volumes = self.volumes.borrow();
            let volume = volumes.values().find(|it| it.home.account.map == *map && it.history.get().is_none())?;
            Some(of(volume.home.id, None, range.clone()))
        };
        let (mut found, histories): (Vec<_>, _) = (parts.iter().filter_map(plain).collect(), self.histories.all());
        for history in &histories {
            let [home, heap] = [&history.home, &history.heap.volume].map(|volume| -> Ranges {
                parts.iter().filter(|(map, _)| *map == volume.account.map).map(|(_, range)| range.clone()).collect()
            });
            if home.is_empty() && heap.is_empty() {
                continue;
            }
            for (era, range) in history.holders(&home, &heap).await? {
                if !history.is_retired.get() {
                    let name_of = |era| {
                        let record = self.record(history.home.id).ok()?;
                        record.snapshots().rfind(|snapshot| snapshot.era <= era).map(|snapshot| snapshot.name.clone())
                    };
                    let snapshot = era.map(name_of).map_or(Some(None), |name| name.map(Some));
                    found.extend(snapshot.map(|snapshot| of(history.home.id, snapshot, range.clone())));
                }
                for clone in histories.iter().filter(|clone| !clone.is_retired.get()) {
                    let inherited = clone.inherited(history, era, range.clone()).await?;
                    found.extend(inherited.into_iter().map(|range| of(clone.home.id, None, range)));
                }
            }
        }
        Ok(found)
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

    fn owners_of(&self, addresses: &Range<u64>, mapped: &Mapped) -> Parts {
        let (volumes, mut parts) = (self.all_volumes(), Parts::new());
        let mut add = |volume: &Volume, base: u64, place: Range<u64>| {
            let within = |at: u64| (base + at.clamp(place.start, place.end) - place.start).min(volume.size_bytes());
            match (parts.last_mut(), within(addresses.start)..within(addresses.end)) {
                (_, part) if part.is_empty() => {}
                (Some((map, last)), part) if *map == volume.account.map && last.end == part.start => {
                    last.end = part.end
                }
                (_, part) => parts.push((volume.account.map, part)),
            }
        };
        for volume in &volumes {
            let mut base = 0;
            for extent in volume.extents.borrow().iter() {
                add(volume, base, extent.range());
                base += extent.length_bytes;
            }
        }
        for (&address, (map, chunk)) in
            mapped.range(align_out(addresses, CHUNK_BYTES)).filter_map(|(address, owner)| Some((address, (*owner)?)))
        {
            let is_still_so = self.accounts.maps.peek(map, chunk).is_none_or(|entry| entry == Some(address));
            volumes
                .iter()
                .find(|volume| volume.account.map == map && is_still_so)
                .inspect(|volume| add(volume, chunk * CHUNK_BYTES, address..address + CHUNK_BYTES));
        }
        parts
    }

    /// The chunks of these addresses that the catalog does not name.
    fn unnamed_chunks(&self, ranges: impl Iterator<Item = Range<u64>>) -> Vec<u64> {
        let wanted: Ranges = ranges.map(|range| align_out(&range, CHUNK_BYTES)).collect();
        if wanted.is_empty() {
            return Vec::new();
        }
        let named: Ranges = self.catalog().named_extents().map(|extent| extent.range()).collect();
        wanted
            .iter()
            .flat_map(|range| named.gaps(range))
            .flat_map(|gap| gap.step_by(CHUNK_BYTES as usize))
            .take(MOST_OWNERS)
            .collect()
    }

    /// Reads every map, unless there is nothing to look for.
    async fn search(&self, chunks: Vec<u64>) -> Result<Mapped> {
        let mut owners: BTreeMap<_, _> = chunks.into_iter().map(|address| (address, None)).collect();
        for volume in if owners.is_empty() { Vec::new() } else { self.all_volumes() } {
            let (maps, mut from) = (&self.accounts.maps, 0);
            while let Some(number) = maps.next_leaf(volume.account.map, from).filter(|_| !self.labels.tasks.stopping())
            {
                from = number + 1;
                let leaf = maps.hold(volume.account.map, number).await.or_else(|error| match error.kind {
                    ErrorKind::DamagedMetadata => Ok(None),
                    _ => Err(error),
                })?;
                for (chunk, address) in leaf.iter().flat_map(|leaf| leaf.entries()) {
                    owners.entry(address).and_modify(|owner| *owner = Some((volume.account.map, chunk)));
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
            let known = self.owners.mapped.borrow();
            known
                .get(address)
                .is_some_and(|owner| owner.is_none() || !self.owners_of(&(*address..address + 1), &known).is_empty())
        };
        if chunks.is_empty() || !chunks.iter().all(is_known) {
            self.owners.mapped.replace(self.search(chunks).await?);
        }
        let parts = self.damaged_parts();
        let (_, asked_at, asked) = self.owners.held.borrow().clone();
        if parts != asked || now() >= asked_at + ASK_HISTORIES_EVERY {
            let mut held = Vec::new();
            // A heap's damage takes a search of its history, so like ranges go together.
            for alike in parts.chunk_by(|a, b| a.1 == b.1) {
                let all = alike.iter().flat_map(|(own, _)| own.clone()).collect();
                held.extend(self.readers_of(&all, &alike[0].1).await?);
            }
            self.owners.held.replace((held, now(), parts));
        }
        Ok(())
    }

    /// For each range of a group's volume, the parts of virtual disks that lie there.
    pub async fn owners(&self, group: u32, ranges: &[Range<u64>]) -> Result<Vec<Owned>> {
        let addresses: Vec<_> = ranges.iter().map(|range| self.written_in(group, range)).collect();
        let mapped = self.search(self.unnamed_chunks(addresses.iter().flatten().cloned())).await?;
        let mut owners = Vec::new();
        for runs in &addresses {
            let readers =
                self.readers_of(&runs.iter().flat_map(|run| self.owners_of(run, &mapped)).collect(), &[]).await?;
            owners.push(readers.into_iter().map(|reader| (reader.virtual_disk, reader.range)).collect());
        }
        Ok(owners)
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
