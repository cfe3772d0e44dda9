//! Gives the SSDs of a stopped cache the journals of a full one, so that a start can be timed without writing terabytes.
//!
//! Every block is a quarter cached, in runs of four slots that lie anywhere on the SSD. As in a journal that has aged, the
//! blocks come in no order, and a fifth of the bytes are single changes. The data is zeros, as in a sparse file.

use std::fs::File;
use std::io::{Error, Result};
use std::os::unix::fs::FileExt;

use hotblock_format::journal::{Kind, Page, Ring};
use hotblock_format::label::{DISK_LABEL_BYTES, SLOTS, Stored};
use hotblock_format::records::{self, Bodies, Checkpoint, Span, StoredEntry};
use hotblock_format::{CacheRecord, DiskId, Geometry, Marks, Role, SsdLayout, checksum};

pub const USAGE: &str = "\
Usage: hotblock-load journals DIRTY_PERCENT SSD...
Destroys what a stopped cache holds, and makes it look full. Its SSDs are not mirrored, and its virtual disk is zeros and
four times as large.";

const PAGE: usize = 4096;
const RUN: u64 = 4;
const BLOCKS_A_BATCH: u64 = 1024;
/// A prime that is larger than any count here, so that its multiples visit every number once.
const SCATTER: u64 = 2_654_435_761;

pub struct Options {
    dirty_percent: u64,
    ssds: Vec<String>,
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> std::result::Result<Self, String> {
        let percent = arguments.next().and_then(|percent| percent.parse().ok()).filter(|percent| *percent <= 90);
        Ok(Self {
            dirty_percent: percent.ok_or("the share of dirty data must be from 0 to 90")?,
            ssds: arguments.collect(),
        })
    }
}

pub fn run(options: &Options) -> Result<()> {
    for path in &options.ssds {
        let file = File::options().read(true).write(true).open(path)?;
        let (disk, cache) = label_of(&file).ok_or_else(|| Error::other(format!("{path} is no cache's SSD")))?;
        let place = cache.groups.iter().position(|group| group.sides[0].is_some_and(|side| side.disk == disk));
        Ssd::new(file, &cache, place.ok_or_else(|| Error::other(format!("{path} is a mirror's second side")))?)?
            .fill(options.dirty_percent)?;
    }
    Ok(())
}

fn label_of(file: &File) -> Option<(DiskId, CacheRecord)> {
    let mut bytes = vec![0; DISK_LABEL_BYTES as usize];
    file.read_exact_at(&mut bytes, 0).ok()?;
    let slots = bytes.chunks((DISK_LABEL_BYTES / SLOTS) as usize).filter_map(Stored::check);
    let label = slots.max_by_key(|stored| stored.generation)?.decode().ok()?;
    if let Role::Cache(own) = label.role { Some((label.disk, own.cache)) } else { None }
}

struct Ssd {
    file: File,
    geometry: Geometry,
    rings: [Ring; 2],
    /// Its place among the groups, and their number.
    groups: (u64, u64),
    blocks: u64,
    runs_a_block: u64,
    sums: Vec<u32>,
}

impl Ssd {
    fn new(file: File, cache: &CacheRecord, place: usize) -> Result<Self> {
        let (group, geometry) = (&cache.groups[place], cache.settings.geometry().map_err(Error::other)?);
        let layout = SsdLayout::new(group.ssd_bytes, geometry.sub_block_bytes).map_err(Error::other)?;
        let runs_a_block = geometry.sub_blocks_a_block() / 4 / RUN;
        Ok(Self {
            file,
            geometry,
            rings: [Kind::Clean, Kind::Dirty].map(|kind| Ring::new(cache.id, group.id, &layout, kind)),
            groups: (place as u64, cache.groups.len() as u64),
            blocks: u64::from(group.capacity) / RUN / runs_a_block,
            runs_a_block,
            sums: vec![checksum(&[0; PAGE]); geometry.sub_block_bytes as usize / PAGE],
        })
    }

    fn fill(&self, dirty_percent: u64) -> Result<()> {
        let (dirty_blocks, [clean, dirty]) = (self.blocks * dirty_percent / 100, &self.rings);
        let clean = self.write_journal(clean, dirty_blocks..self.blocks, None)?;
        let head =
            self.write_journal(dirty, 0..dirty_blocks, Some(Checkpoint { clean, ..Checkpoint::default() }))?.head;
        let mut pages = vec![0; 2 * PAGE];
        dirty.encode(0, &Page { batch: head, ..Page::default() }, &mut pages[..PAGE]);
        self.write(dirty, 0, &pages)?;
        // What an earlier filling has left must not pass for later batches.
        self.write(dirty, dirty.position(head), &vec![0; 32 * PAGE])?;
        self.file.sync_data()
    }

    fn write_journal(&self, ring: &Ring, blocks: std::ops::Range<u64>, checkpoint: Option<Checkpoint>) -> Result<Span> {
        let (mut span, mut bodies, mut dice) = (Span::default(), Bodies::default(), fastrand::Rng::with_seed(1));
        let (unit, whole) = (self.geometry.sub_block_bytes, 0..self.geometry.sub_blocks_a_block() as u16);
        let marks = checkpoint.map(|_| Marks::empty(1, self.geometry.block_bytes));
        for first in (blocks.start..blocks.end.max(blocks.start + 1)).step_by(BLOCKS_A_BATCH as usize) {
            bodies.begin(unit, marks.as_ref(), 0);
            let (swept, is_dirty) = (first..blocks.end.min(first + BLOCKS_A_BATCH), checkpoint.is_some());
            for block in swept.clone() {
                let entries = (0..self.runs_a_block * RUN).map(|at| (self.entry(block, at, is_dirty), &self.sums[..]));
                bodies.add(self.number(block), whole.clone(), entries);
            }
            let changes = bodies.len_bytes() / 4 / (records::HEADER_BYTES + records::entry_bytes(unit));
            for _ in (0..changes).filter(|_| !swept.is_empty()) {
                let block = dice.u64(blocks.clone());
                let entry = self.entry(block, dice.u64(..self.runs_a_block * RUN), is_dirty);
                bodies.add(self.number(block), entry.index..entry.index + 1, [(entry, &self.sums[..])].into_iter());
            }
            checkpoint.into_iter().for_each(|checkpoint| bodies.add_checkpoint(checkpoint));
            self.append(ring, &bodies, &mut span)?;
        }
        Ok(span)
    }

    fn append(&self, ring: &Ring, bodies: &Bodies, span: &mut Span) -> Result<()> {
        let (batch, mut pages) = (span.head, vec![0; bodies.page_count() * PAGE]);
        if batch + bodies.page_count() as u64 + 32 > ring.log_pages() {
            return Err(Error::other("the journal is full"));
        }
        for ((body, cursor), into) in bodies.pages().zip(pages.chunks_mut(PAGE)) {
            let page = Page { sequence: span.head, batch, previous: span.checksum, cursor, nonce: 0, body };
            (span.checksum, span.head) = (ring.encode(ring.position(span.head), &page, into), span.head + 1);
        }
        self.write(ring, ring.position(batch), &pages)
    }

    fn write(&self, ring: &Ring, position: u64, pages: &[u8]) -> Result<()> {
        let mut copies = [ring.area.offset].into_iter().chain(ring.area.spare_offset);
        copies.try_for_each(|offset| self.file.write_all_at(pages, offset + position * PAGE as u64))
    }

    fn number(&self, block: u64) -> u32 {
        (block * SCATTER % self.blocks * self.groups.1 + self.groups.0) as u32
    }

    fn entry(&self, block: u64, at: u64, is_dirty: bool) -> StoredEntry {
        let run = (block * self.runs_a_block + at / RUN) * SCATTER % (self.blocks * self.runs_a_block);
        let (index, slot) = ((at / RUN * 4 * RUN + at % RUN) as u16, (run * RUN + at % RUN) as u32);
        StoredEntry { index, is_dirty, is_transient: false, era_tag: 0, sides: 1, slot }
    }
}
