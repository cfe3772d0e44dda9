//! Decides in which form the members get a catalog, and whether it fits their labels.
//!
//! A short catalog is written whole, as text. A long one is packed once for all members, and then amended until its slot
//! is full. So a change costs what it has changed.

use std::cell::{Cell, RefCell};

use hotblock_block::{Error, ErrorKind, KIB, Op, Result};
use hotblock_format::packed::{Line, Packed, Packer};
use hotblock_format::{Catalog, Role, label};
use hotblock_label::LabelledDisk;
use hotblock_rt::next_turn;

const LONGEST_PLAIN_BYTES: usize = 16 * KIB as usize;
/// Packing this much text takes about half a millisecond.
const TEXT_BYTES_A_TURN: usize = 32 * KIB as usize;
/// Text counts as this many times shorter at best, which bounds the RAM and the time that a label takes.
const BEST_RATIO: usize = 16;
/// No change takes a label beyond this, so that a start can always write it anew.
const MOST_CHANGED_BYTES: usize = 960 * KIB as usize;
const MOST_BYTES: usize = 1020 * KIB as usize;

/// How much of a label's MiB the packed catalog may fill after a change that lengthens it. The rest is for the members'
/// states and the lists of damage.
#[derive(Clone, Copy)]
pub(crate) enum Room {
    /// For what an admin or a host has asked for.
    Wish = 704 * 1024,
    /// For what hosts' writes rest on.
    Need = 880 * 1024,
}

pub(super) enum Body {
    Plain,
    Packed(Packed),
    Amendment { changes: Packed, since: u64 },
}

#[derive(Default)]
pub(super) struct Encoder {
    /// What the labels hold, while they can be amended.
    written: RefCell<Option<Catalog>>,
    /// No less than the catalog would take if it were packed anew.
    bytes: Cell<usize>,
}

fn full() -> Error {
    ErrorKind::NotEnoughSpace
        .because("the pool's label is full; delete snapshots or a virtual disk, or clear reservations")
}

fn weight(packed: &Packed) -> usize {
    packed.bytes.len().max(packed.text_bytes / BEST_RATIO)
}

async fn pack(catalog: &Catalog, lines: Vec<Line>) -> Packed {
    let (mut packer, mut pause_at) = (Packer::new(catalog), TEXT_BYTES_A_TURN);
    for line in lines {
        if packer.text_bytes >= pause_at {
            pause_at = packer.text_bytes + TEXT_BYTES_A_TURN;
            next_turn().await;
        }
        packer.add(&line);
    }
    packer.finish()
}

/// Of the text of what `own` has and `other` lacks, and of its lists of extents.
fn differing_bytes(own: &Catalog, other: &Catalog) -> usize {
    let lines = own.lines_since(other);
    let records: Vec<_> = lines.iter().filter_map(Line::record).collect();
    label::encoded_bytes(&(records, own.metadata_extents().collect::<Vec<_>>(), &own.released))
}

fn is_short(catalog: &Catalog) -> bool {
    catalog.records().nth(LONGEST_PLAIN_BYTES / 128).is_none() && label::encoded_bytes(catalog) <= LONGEST_PLAIN_BYTES
}

impl Encoder {
    /// Refuses a change that outgrows its room.
    pub async fn admit(&self, before: &Catalog, after: &Catalog, room: Room) -> Result {
        let growth_bytes = differing_bytes(after, before).saturating_sub(differing_bytes(before, after));
        let mut bytes = self.bytes.get() + growth_bytes;
        if growth_bytes > 0 && bytes > room as usize {
            bytes = weight(&pack(after, after.lines()).await);
            if bytes > room as usize {
                return Err(full());
            }
            self.written.take();
        }
        self.bytes.set(bytes);
        Ok(())
    }

    /// Fails before any member has seen what does not fit, so that none is ejected for it.
    pub async fn encode(&self, catalog: &Catalog, is_change: bool, disks: &[&LabelledDisk]) -> Result<Body> {
        if let Some(written) = self.written.take() {
            let (changes, since) = (pack(catalog, catalog.lines_since(&written)).await, written.revision);
            self.bytes.update(|bytes| bytes + weight(&changes));
            if self.bytes.get() <= MOST_CHANGED_BYTES && disks.iter().all(|disk| disk.can_amend(&changes, since)) {
                return Ok(Body::Amendment { changes, since });
            }
        }
        if is_short(catalog) {
            self.bytes.set(LONGEST_PLAIN_BYTES);
            return Ok(Body::Plain);
        }
        let packed = pack(catalog, catalog.lines()).await;
        self.bytes.set(weight(&packed));
        let most_bytes = if is_change { MOST_CHANGED_BYTES } else { MOST_BYTES };
        if weight(&packed) > most_bytes { Err(full()) } else { Ok(Body::Packed(packed)) }
    }

    /// Once every member that counts has it.
    pub fn note_written(&self, catalog: &Catalog, body: &Body) {
        self.written.replace((!matches!(body, Body::Plain)).then(|| catalog.clone()));
    }
}

impl Body {
    pub fn write<'a>(&'a self, catalog: &Catalog, disk: &'a LabelledDisk) -> Op<'a> {
        match self {
            Self::Plain => disk.write(Role::Pool(catalog.clone())),
            Self::Packed(packed) => disk.write_packed(packed, catalog.revision),
            Self::Amendment { changes, since } => disk.amend(changes, *since, catalog.revision),
        }
    }
}
