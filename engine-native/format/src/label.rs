//! A label says what a disk is. It is a checksummed header and a JSON body, kept in four slots.
//!
//! Even generations go to slots 0 and 2, odd ones to 1 and 3, so a write never touches the
//! generation before it, and each generation has two copies. The highest valid generation holds.

use hotblock_block::{Buffer, Error, ErrorKind, KIB, MIB, PAGE_BYTES, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::first_format::FirstCatalog;
use crate::{Catalog, DiskId, ImageRecord, SharedLabel, SsdLabel, VirtualDiskRecord, Witness, checksum, require};

pub const SLOTS: u64 = 4;
pub const DISK_LABEL_BYTES: u64 = SLOTS * MIB;
pub const STATE_FILE_BYTES: u64 = SLOTS * 64 * KIB;
/// What is written. Each older version is this one with fewer fields, but for its pools, and is read too.
pub const VERSION: u32 = 3;
const MAGIC: [u8; 8] = *b"HOTBLOCK";

/// Every version keeps this header, so that an older Hotblock can tell a newer label from a damaged one.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    /// Of all that follows it, to the body's end.
    checksum: U32,
    version: U32,
    generation: U64,
    body_bytes: U64,
}

const HEADER_BYTES: usize = size_of::<Header>();
const CHECKED_FROM: usize = 12;
const _: () = assert!(HEADER_BYTES == 32);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Label {
    pub disk: DiskId,
    /// The disk's size when it was labelled.
    pub size_bytes: u64,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Role {
    Free,
    Pool(Catalog),
    Cache(SsdLabel),
    Shared(SharedLabel),
    /// Only in a state file, where it speaks for the adopted disk.
    Adopted(VirtualDiskRecord),
    /// Only in a state file, where it speaks for a Ceph RBD image.
    Image(ImageRecord),
    /// Only in a pool's state file.
    Witness(Witness),
}

/// From a slot's first page: how much of the slot to read, or nothing if no label starts there.
pub fn stored_bytes(first_page: &[u8], slot_bytes: u64) -> Option<u64> {
    let (header, _) = Header::ref_from_prefix(first_page).ok()?;
    let bytes = header.body_bytes.get().checked_add(HEADER_BYTES as u64)?;
    (header.magic == MAGIC && bytes <= slot_bytes).then(|| bytes.next_multiple_of(PAGE_BYTES))
}

/// A slot whose checksum is right.
pub struct Stored<'a> {
    pub generation: u64,
    version: u32,
    body: &'a [u8],
}

impl<'a> Stored<'a> {
    pub fn check(slot: &'a [u8]) -> Option<Self> {
        let (header, rest) = Header::ref_from_prefix(slot).ok()?;
        let body = rest.get(..usize::try_from(header.body_bytes.get()).ok()?)?;
        let intact = header.magic == MAGIC
            && header.checksum.get() == checksum(&slot[CHECKED_FROM..HEADER_BYTES + body.len()])
            && header.generation.get() < u64::MAX / 2;
        intact.then(|| Self { generation: header.generation.get(), version: header.version.get(), body })
    }

    pub fn decode(&self) -> Result<Label> {
        if !(1..=VERSION).contains(&self.version) {
            return Err(ErrorKind::UnknownFormat.because(format_args!(
                "its label has format version {}, and this Hotblock reads up to version {VERSION}; upgrade Hotblock",
                self.version
            )));
        }
        let label = if self.version < 3 { self.parse_old()? } else { self.parse()? };
        match &label.role {
            Role::Free => {}
            Role::Cache(label) => label.cache.validate()?,
            Role::Shared(shared) => shared.validate(label.size_bytes)?,
            Role::Pool(catalog) => {
                catalog.validate()?;
                let member = catalog.member_with(label.disk);
                let end = member.map(|member| member.end());
                require(end.is_some_and(|end| end <= label.size_bytes), "no place for its own disk")?;
            }
            Role::Witness(witness) => {
                require(
                    witness.least_revision.max(witness.reserved_revision) < u64::MAX / 4,
                    "an impossible revision",
                )?;
            }
            Role::Adopted(record) => record.validate()?,
            Role::Image(record) => record.virtual_disk.validate()?,
        }
        Ok(label)
    }

    /// A feature may bring fields that this version cannot read, so it is looked for even then.
    fn parse(&self) -> Result<Label> {
        let label = serde_json::from_slice::<Label>(self.body);
        let features = match &label {
            Ok(Label { role: Role::Pool(catalog), .. }) => catalog.features.clone(),
            Ok(_) => Vec::new(),
            Err(_) => {
                self.tree()?.pointer("/role/pool/features").and_then(|it| Vec::deserialize(it).ok()).unwrap_or_default()
            }
        };
        match features.iter().find(|feature| *feature != Catalog::SNAPSHOTS) {
            Some(feature) => Err(ErrorKind::UnknownFormat.because(format_args!(
                "its pool uses the feature {feature:.40}, which this Hotblock lacks; upgrade Hotblock"
            ))),
            None => label.map_err(unreadable),
        }
    }

    fn parse_old(&self) -> Result<Label> {
        let mut tree = self.tree()?;
        if let Some(pool) = tree.pointer_mut("/role/pool") {
            let catalog = FirstCatalog::deserialize(pool.take()).map_err(unreadable)?.convert()?;
            *pool = serde_json::to_value(catalog).map_err(unreadable)?;
        }
        Label::deserialize(tree).map_err(unreadable)
    }

    fn tree(&self) -> Result<Value> {
        serde_json::from_slice(self.body).map_err(unreadable)
    }
}

fn unreadable(error: serde_json::Error) -> Error {
    ErrorKind::DamagedMetadata.because(format_args!("the label cannot be read: {error}"))
}

/// Puts a header on a body, and pads it to whole pages.
pub fn seal(version: u32, generation: u64, body: &[u8]) -> Buffer {
    let end = HEADER_BYTES + body.len();
    let mut slot = Buffer::zeroed(end.next_multiple_of(PAGE_BYTES as usize));
    let header = Header {
        magic: MAGIC,
        checksum: 0.into(),
        version: version.into(),
        generation: generation.into(),
        body_bytes: (body.len() as u64).into(),
    };
    slot[..HEADER_BYTES].copy_from_slice(header.as_bytes());
    slot[HEADER_BYTES..end].copy_from_slice(body);
    let sum = checksum(&slot[CHECKED_FROM..end]);
    slot[MAGIC.len()..CHECKED_FROM].copy_from_slice(&sum.to_le_bytes());
    slot
}

/// How much of a label's body this part takes.
pub fn encoded_bytes(part: &(impl Serialize + ?Sized)) -> usize {
    serde_json::to_vec(part).expect("a label is plain data").len()
}

impl Label {
    pub fn encode(&self, generation: u64) -> Buffer {
        seal(VERSION, generation, &serde_json::to_vec(self).expect("a label is plain data"))
    }
}
