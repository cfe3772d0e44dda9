//! Gives an SSD a table of grains around the caches that lie on it, and moves none of their data.
//!
//! The table and the slices' labels go where no cache keeps anything that it needs. Writing the SSD's label is the single
//! step that switches formats.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Device, Disk, ErrorKind, MIB, Op, Platform, RawDisk, Result, SECTOR_BYTES, ZeroMode};
use hotblock_format::grain_table::{GRAIN_BYTES, Owner};
use hotblock_format::label::DISK_LABEL_BYTES;
use hotblock_format::{Role, SharedLabel, SharedRecord, SliceRecord, SsdLayout};
use hotblock_label::{LabelStore, LabelledDisk};

use crate::slice::{LABEL_POSITIONS, Slice};
use crate::table::GrainTable;
use crate::{sizing, slices};

/// Grains for one slice's label, which is at most 64 KiB long.
pub(crate) const GRAINS_FOR_A_LABEL: usize = 4;
/// Of the four label slots of a first format's slice, no label has reached beyond so many grains.
const LABEL_GRAINS_IN_USE: u32 = 4;
const GRAINS_A_LABEL_SLOT: u32 = (MIB / GRAIN_BYTES) as u32;

/// A cache that is to become a slice.
pub(crate) struct Resident {
    pub record: SliceRecord,
    pub role: Role,
    /// Each position, in order, with its grain.
    pub grains: Vec<(u32, u32)>,
}

/// `spare` grains are overwritten as needed. Those that are neither spare nor a resident's stay as they are until the end.
pub(crate) async fn install(
    platform: &dyn Platform,
    ssd: &LabelledDisk,
    (cache, grains): (SharedRecord, u32),
    residents: Vec<Resident>,
    mut spare: Vec<u32>,
) -> Result<SharedLabel> {
    let table = GrainTable::new(platform, None);
    table.grains().extend(grains);
    spare.sort_unstable();
    let mut spare = spare.into_iter();
    table.place(&mut spare)?;
    if spare.len() < residents.len() * GRAINS_FOR_A_LABEL {
        return Err(ErrorKind::NotEnoughSpace.because("it has no room for its slices' labels"));
    }
    table.release(spare).await;
    let mut records = Vec::new();
    for (number, Resident { record, role, grains }) in (1..).zip(residents) {
        for some in grains.chunks(1 << 16) {
            some.iter().for_each(|&(position, grain)| table.grains().assign(grain, Owner { slice: number, position }));
            hotblock_rt::next_turn().await;
        }
        table.grains().close(number, Vec::new());
        Slice::open(platform, slices::alone(ssd, &table), number)?.relabel(role).await?;
        records.push(SliceRecord { number, extents: Vec::new(), ..record });
    }
    table.seal(&*ssd.disk, platform).await?;
    let label = SharedLabel { cache, slices: records, table: Some(table.record()) };
    ssd.write(Role::Shared(label.clone())).await.map(|()| label)
}

/// In the first format a slice is a list of extents, with labels and rings for a whole SSD. The table takes free extents,
/// the unused ends of label slots, and if need be the usage areas, which hold only hints.
pub(crate) async fn of_first_format(
    platform: &dyn Platform,
    ssd: &LabelledDisk,
    old: SharedLabel,
) -> Result<SharedLabel> {
    let (grains, an_extent) = (sizing::quota(&old.cache), (old.cache.extent_bytes / GRAIN_BYTES) as u32);
    let grains_of = |extent: u32| extent * an_extent..(extent + 1) * an_extent;
    let wanted = 2 * hotblock_format::grain_table::grains_for(grains) as usize + old.slices.len() * GRAINS_FOR_A_LABEL;
    let is_free = |extent: &u32| old.slices.iter().all(|slice| !slice.extents.contains(extent));
    let mut spare: Vec<_> = (0..old.cache.extents).filter(is_free).flat_map(grains_of).take(wanted).collect();
    let (mut residents, mut failures) = (Vec::new(), Vec::new());
    for slice in &old.slices {
        let mut grains: Vec<_> = (0..).zip(slice.extents.iter().copied().flat_map(grains_of)).collect();
        let mut give = |picks: &dyn Fn(u32) -> bool| {
            grains.retain(|(position, grain)| {
                let is_given = spare.len() < wanted && picks(*position);
                spare.extend(is_given.then_some(*grain));
                !is_given
            });
        };
        give(&|position| position < LABEL_POSITIONS && position % GRAINS_A_LABEL_SLOT >= LABEL_GRAINS_IN_USE);
        let role = match first_format_role(ssd, &old.cache, slice).await {
            Ok(Some(Role::Cache(label))) => {
                let unit = label.cache.settings.geometry()?.sub_block_bytes;
                let usage = SsdLayout::new(old.cache.bytes_per_ssd(), unit)?.usage();
                give(&|position| {
                    let start = u64::from(position) * GRAIN_BYTES;
                    usage.offset <= start && start + GRAIN_BYTES <= usage.range().end
                });
                Role::Cache(label)
            }
            // It was being joined, and holds nothing.
            Ok(_) => {
                give(&|position| position >= LABEL_POSITIONS);
                continue;
            }
            // That tenant cannot use this SSD, as before. The others can.
            Err(error) => {
                failures.push(error);
                Role::Free
            }
        };
        grains.retain(|(position, _)| *position >= LABEL_POSITIONS);
        residents.push(Resident { record: slice.clone(), role, grains });
    }
    if let Some(error) = failures.first().filter(|_| failures.len() == residents.len() || ssd.disk.is_broken()) {
        return Err(error.clone());
    }
    install(platform, ssd, (old.cache, grains), residents, spare).await
}

/// What the label of a slice of the first format says, if it has one.
pub(crate) async fn first_format_role(
    ssd: &LabelledDisk,
    cache: &SharedRecord,
    slice: &SliceRecord,
) -> Result<Option<Role>> {
    let extents =
        Extents { ssd: Rc::clone(&ssd.disk), extent_bytes: cache.extent_bytes, extents: slice.extents.clone() };
    let raw = RawDisk { device: Rc::new(extents), sector_bytes: SECTOR_BYTES, busy: false };
    let (_, label) = LabelStore::load(Rc::new(Disk::new(ssd.disk.path(), raw)), DISK_LABEL_BYTES).await?;
    Ok(label.filter(|label| label.disk == ssd.id).map(|label| label.role))
}

/// A slice of the first format, for reading its labels. None of those reads leaves its MiB.
struct Extents {
    ssd: Rc<Disk>,
    extent_bytes: u64,
    extents: Vec<u32>,
}

fn read_only<'a>() -> Op<'a> {
    Op::new(async { Err(ErrorKind::NotSupported.because("a slice of the first format is only read")) })
}

impl Device for Extents {
    fn size_bytes(&self) -> u64 {
        self.extents.len() as u64 * self.extent_bytes
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        let extent = u64::from(self.extents[(offset / self.extent_bytes) as usize]);
        self.ssd.read(DISK_LABEL_BYTES + extent * self.extent_bytes + offset % self.extent_bytes, into)
    }

    fn write<'a>(&'a self, _: u64, _: &'a [u8]) -> Op<'a> {
        read_only()
    }

    fn flush(&self) -> Op<'_> {
        read_only()
    }

    fn zero(&self, _: Range<u64>, _: ZeroMode) -> Op<'_> {
        read_only()
    }
}
