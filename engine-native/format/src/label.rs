//! A label says what a disk is. It is a checksummed header and a JSON body, kept in four slots.
//!
//! Even generations go to slots 0 and 2, odd ones to 1 and 3, so a write never touches the
//! generation before it, and each generation has two copies. The highest valid generation holds.
//!
//! A pool's long catalog has a [packed](crate::packed) body instead. *Amendments* follow that in both its slots, each on
//! pages of its own, so that a change costs a page and overwrites nothing that counts.

use hotblock_block::{Buffer, Error, ErrorKind, KIB, MIB, PAGE_BYTES, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;
use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::first_format::FirstCatalog;
use crate::packed::{self, Packed};
use crate::{Catalog, DiskId, ImageRecord, SharedLabel, SsdLabel, VirtualDiskRecord, Witness, checksum, require, take};

pub const SLOTS: u64 = 4;
pub const DISK_LABEL_BYTES: u64 = SLOTS * MIB;
pub const STATE_FILE_BYTES: u64 = SLOTS * 64 * KIB;
/// What is written. Each older version is this one with fewer fields, but for its pools, and is read too.
pub const VERSION: u32 = 4;
const MAGIC: [u8; 8] = *b"HOTBLOCK";
const AMENDMENT_MAGIC: [u8; 8] = *b"HOTAMEND";
/// Begins a packed body, and no JSON.
const PACKED: u8 = 0;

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
    sealed_bytes(MAGIC, first_page, slot_bytes)
}

/// The same for an amendment.
pub fn amendment_bytes(first_page: &[u8], slot_bytes: u64) -> Option<u64> {
    sealed_bytes(AMENDMENT_MAGIC, first_page, slot_bytes)
}

fn sealed_bytes(magic: [u8; 8], first_page: &[u8], slot_bytes: u64) -> Option<u64> {
    let (header, _) = Header::ref_from_prefix(first_page).ok()?;
    let bytes = header.body_bytes.get().checked_add(HEADER_BYTES as u64)?;
    (header.magic == magic && bytes <= slot_bytes).then(|| bytes.next_multiple_of(PAGE_BYTES))
}

/// Where a packed label's next amendment goes. One that another label has left there does not match.
#[derive(Clone, Copy)]
pub struct Tail {
    pub generation: u64,
    label_checksum: u32,
    /// In the slot.
    pub offset: u64,
}

impl Tail {
    fn prefix(self) -> [u8; 8] {
        (self.offset << 32 | u64::from(self.label_checksum)).to_le_bytes()
    }

    /// How much of a slot an amendment takes.
    pub fn bytes_for(changes: &Packed) -> u64 {
        ((HEADER_BYTES + 8 + changes.bytes.len()) as u64).next_multiple_of(PAGE_BYTES)
    }

    pub fn seal(self, changes: &Packed) -> Buffer {
        seal_as(AMENDMENT_MAGIC, VERSION, self.generation, &[&self.prefix()[..], &changes.bytes].concat())
    }

    /// The packed changes that a slot has here, and the tail after them.
    pub fn read(self, slot: &[u8]) -> Option<(&[u8], Self)> {
        let stored = Stored::check_as(AMENDMENT_MAGIC, slot.get(self.offset as usize..)?)?;
        let changes = stored.body.strip_prefix(&self.prefix()).filter(|_| stored.generation == self.generation)?;
        Some((changes, self.after(stored.padded_bytes())))
    }

    #[must_use]
    pub fn after(self, bytes: u64) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

/// A slot whose checksum is right.
pub struct Stored<'a> {
    pub generation: u64,
    version: u32,
    checksum: u32,
    body: &'a [u8],
}

impl<'a> Stored<'a> {
    pub fn check(slot: &'a [u8]) -> Option<Self> {
        Self::check_as(MAGIC, slot)
    }

    fn check_as(magic: [u8; 8], slot: &'a [u8]) -> Option<Self> {
        let (header, rest) = Header::ref_from_prefix(slot).ok().filter(|(header, _)| header.magic == magic)?;
        let body = rest.get(..usize::try_from(header.body_bytes.get()).ok()?)?;
        let (generation, version, sum) = (header.generation.get(), header.version.get(), header.checksum.get());
        let intact = sum == checksum(&slot[CHECKED_FROM..HEADER_BYTES + body.len()]) && generation < u64::MAX / 2;
        intact.then_some(Self { generation, version, checksum: sum, body })
    }

    fn padded_bytes(&self) -> u64 {
        ((HEADER_BYTES + self.body.len()) as u64).next_multiple_of(PAGE_BYTES)
    }

    /// Where its first amendment goes, if it is packed.
    pub fn tail(&self) -> Option<Tail> {
        let tail = Tail { generation: self.generation, label_checksum: self.checksum, offset: self.padded_bytes() };
        ((4..=VERSION).contains(&self.version) && self.body.first() == Some(&PACKED)).then_some(tail)
    }

    /// As it was before any amendment.
    pub fn decode(&self) -> Result<Label> {
        self.decode_with(&[])
    }

    pub fn decode_with(&self, amendments: &[&[u8]]) -> Result<Label> {
        if !(1..=VERSION).contains(&self.version) {
            return Err(ErrorKind::UnknownFormat.because(format_args!(
                "its label has format version {}, and this Hotblock reads up to version {VERSION}; upgrade Hotblock",
                self.version
            )));
        }
        let mut label = match self.version {
            ..3 => self.parse_old()?,
            _ if self.tail().is_some() => self.unpack(amendments)?,
            _ => self.parse()?,
        };
        if let Role::Pool(catalog) = &mut label.role {
            catalog.sort();
        }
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
        require_known(&features).and_then(|()| label.map_err(unreadable))
    }

    fn unpack(&self, amendments: &[&[u8]]) -> Result<Label> {
        let mut rest = &self.body[1..];
        let (disk, size) = take(&mut rest).zip(take(&mut rest)).ok_or_else(|| unreadable("it is cut short"))?;
        let role = Role::Pool(packed::unpack(rest, amendments)?);
        Ok(Label { disk: DiskId(Uuid::from_bytes(disk)), size_bytes: u64::from_le_bytes(size), role })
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

pub(crate) fn require_known(features: &[String]) -> Result {
    features.iter().find(|feature| *feature != Catalog::SNAPSHOTS).map_or(Ok(()), |feature| {
        Err(ErrorKind::UnknownFormat.because(format_args!(
            "its pool uses the feature {feature:.40}, which this Hotblock lacks; upgrade Hotblock"
        )))
    })
}

pub(crate) fn unreadable(error: impl std::fmt::Display) -> Error {
    ErrorKind::DamagedMetadata.because(format_args!("the label cannot be read: {error}"))
}

/// Puts a header on a body, and pads it to whole pages.
pub fn seal(version: u32, generation: u64, body: &[u8]) -> Buffer {
    seal_as(MAGIC, version, generation, body)
}

/// The label of a pool's member.
pub fn seal_packed(generation: u64, disk: DiskId, size_bytes: u64, catalog: &Packed) -> Buffer {
    seal(VERSION, generation, &[&[PACKED][..], disk.0.as_bytes(), &size_bytes.to_le_bytes(), &catalog.bytes].concat())
}

fn seal_as(magic: [u8; 8], version: u32, generation: u64, body: &[u8]) -> Buffer {
    let end = HEADER_BYTES + body.len();
    let mut slot = Buffer::zeroed(end.next_multiple_of(PAGE_BYTES as usize));
    let header = Header {
        magic,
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
