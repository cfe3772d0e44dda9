//! A catalog as deflated lines of JSON: first the catalog without its records, and then a line for each record.
//!
//! An amendment has the same form, with lines only for the records that have changed.

use std::cmp::Ordering;
use std::io::{Read, Write};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use hotblock_block::{MIB, Result};
use serde::{Deserialize, Serialize};

use crate::label::{require_known, unreadable};
use crate::{Catalog, VirtualDiskRecord, require};

/// Of a label with all its amendments.
const MOST_TEXT_BYTES: u64 = 32 * MIB;
/// Higher levels take several times as long, for a few percent.
const LEVEL: u32 = 3;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Line {
    /// The record with this map.
    Gone(u32),
    VirtualDisk(Arc<VirtualDiskRecord>),
    Retired(Arc<VirtualDiskRecord>),
}

pub struct Packed {
    pub bytes: Vec<u8>,
    pub text_bytes: usize,
}

/// Packs a line at a time, so that its caller can let other work pass.
pub struct Packer {
    deflater: DeflateEncoder<Vec<u8>>,
    line: Vec<u8>,
    pub text_bytes: usize,
}

impl Packer {
    pub fn new(catalog: &Catalog) -> Self {
        let deflater = DeflateEncoder::new(Vec::new(), Compression::new(LEVEL));
        let mut packer = Self { deflater, line: Vec::new(), text_bytes: 0 };
        packer.write(&Catalog { virtual_disks: Vec::new(), retired: Vec::new(), ..catalog.clone() });
        packer
    }

    pub fn add(&mut self, line: &Line) {
        self.write(line);
    }

    fn write(&mut self, value: &impl Serialize) {
        self.line.clear();
        serde_json::to_writer(&mut self.line, value).expect("a label is plain data");
        self.line.push(b'\n');
        self.deflater.write_all(&self.line).expect("it goes to RAM");
        self.text_bytes += self.line.len();
    }

    pub fn finish(self) -> Packed {
        Packed { bytes: self.deflater.finish().expect("it goes to RAM"), text_bytes: self.text_bytes }
    }
}

impl Line {
    pub fn map(&self) -> u32 {
        match self {
            Self::Gone(map) => *map,
            Self::VirtualDisk(record) | Self::Retired(record) => record.map,
        }
    }

    pub fn record(&self) -> Option<&VirtualDiskRecord> {
        match self {
            Self::Gone(_) => None,
            Self::VirtualDisk(record) | Self::Retired(record) => Some(record),
        }
    }
}

impl Catalog {
    pub fn lines(&self) -> Vec<Line> {
        let retired = self.retired.iter().cloned().map(Line::Retired);
        self.virtual_disks.iter().cloned().map(Line::VirtualDisk).chain(retired).collect()
    }

    /// What gives an `earlier` copy this one's records. It does not look into the records that they share.
    pub fn lines_since(&self, earlier: &Self) -> Vec<Line> {
        let (mut gone, mut changed) = (Vec::new(), Vec::new());
        let mut compare = |mut old: &[Arc<VirtualDiskRecord>], mut new: &[Arc<VirtualDiskRecord>], line: fn(_) -> _| {
            loop {
                let order = match (old.first(), new.first()) {
                    (None, None) => return,
                    (Some(old), Some(new)) if Arc::ptr_eq(old, new) => Ordering::Equal,
                    (Some(old), Some(new)) => old.map.cmp(&new.map),
                    (Some(_), None) => Ordering::Less,
                    (None, Some(_)) => Ordering::Greater,
                };
                match order {
                    Ordering::Less => gone.push(Line::Gone(old[0].map)),
                    Ordering::Equal if Arc::ptr_eq(&old[0], &new[0]) => {}
                    _ => changed.push(line(Arc::clone(&new[0]))),
                }
                (old, new) = (&old[order.is_le().into()..], &new[order.is_ge().into()..]);
            }
        };
        compare(&earlier.virtual_disks, &self.virtual_disks, Line::VirtualDisk);
        compare(&earlier.retired, &self.retired, Line::Retired);
        gone.extend(changed);
        gone
    }
}

/// The caller validates it.
pub(crate) fn unpack(label: &[u8], amendments: &[&[u8]]) -> Result<Catalog> {
    let mut allowed_bytes = MOST_TEXT_BYTES;
    let whole = apply(None, label, &mut allowed_bytes)?;
    amendments.iter().try_fold(whole, |earlier, changes| apply(Some(earlier), changes, &mut allowed_bytes))
}

fn apply(earlier: Option<Catalog>, packed: &[u8], allowed_bytes: &mut u64) -> Result<Catalog> {
    #[derive(Deserialize)]
    struct Features {
        features: Vec<String>,
    }
    let mut text = String::new();
    *allowed_bytes -=
        DeflateDecoder::new(packed).take(*allowed_bytes).read_to_string(&mut text).map_err(unreadable)? as u64;
    require(*allowed_bytes > 0, "too long a catalog")?;
    let (head, lines) = text.split_once('\n').unwrap_or((&text, ""));
    require_known(&serde_json::from_str::<Features>(head).map_err(unreadable)?.features)?;
    let mut catalog: Catalog = serde_json::from_str(head).map_err(unreadable)?;
    (catalog.virtual_disks, catalog.retired) = earlier.map(|it| (it.virtual_disks, it.retired)).unwrap_or_default();
    for line in lines.lines() {
        match serde_json::from_str(line).map_err(unreadable)? {
            Line::Gone(map) => drop(catalog.remove(map)),
            Line::VirtualDisk(record) => catalog.put(record, false),
            Line::Retired(record) => catalog.put(record, true),
        }
    }
    Ok(catalog)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{PoolId, VirtualDiskId};

    fn pack(catalog: &Catalog, lines: &[Line]) -> Vec<u8> {
        let mut packer = Packer::new(catalog);
        lines.iter().for_each(|line| packer.add(line));
        packer.finish().bytes
    }

    fn empty() -> Catalog {
        Catalog::new(PoolId::from_random([1; 16]), "tank".into(), 0)
    }

    #[test]
    fn amendments_lead_to_the_same_catalog() {
        let (mut dice, mut catalog, mut bodies) = (fastrand::Rng::with_seed(1), empty(), Vec::new());
        bodies.push(pack(&catalog, &catalog.lines()));
        for _ in 0..60 {
            let earlier = catalog.clone();
            catalog.revision += 1;
            for _ in 0..dice.u8(..6) {
                let map = dice.u32(1..catalog.next_map + 1);
                match dice.u8(..6) {
                    0 => drop(catalog.remove(map)),
                    1 => catalog.remove(map).into_iter().for_each(|record| catalog.put(record, true)),
                    2 => catalog.record_with_map(map).into_iter().for_each(|record| record.export.push('\n')),
                    _ => {
                        let blank = VirtualDiskRecord::new(VirtualDiskId::from_random([2; 16]), "vd".into(), 512);
                        catalog.put(VirtualDiskRecord { map: catalog.next_map, ..blank }.into(), false);
                        catalog.next_map += 1;
                    }
                }
            }
            assert!(catalog.lines_since(&earlier).len() <= 12);
            bodies.push(pack(&catalog, &catalog.lines_since(&earlier)));
            let amendments: Vec<_> = bodies[1..].iter().map(Vec::as_slice).collect();
            assert_eq!(unpack(&bodies[0], &amendments).unwrap(), catalog);
        }
        assert_eq!(unpack(&pack(&catalog, &catalog.lines()), &[]).unwrap(), catalog);
    }

    #[test]
    fn bad_bodies_are_refused() {
        let refusal = |body: &[u8]| unpack(body, &[]).unwrap_err().to_string();
        let newer = Catalog { features: vec!["time-travel".into()], ..empty() };
        assert!(refusal(&pack(&newer, &[])).contains("time-travel"));
        let endless = Catalog { name: "x".repeat(MOST_TEXT_BYTES as usize), ..empty() };
        assert!(refusal(&pack(&endless, &[])).contains("too long"));
        assert!(refusal(&pack(&empty(), &[])[..40]).contains("cannot be read"));
    }
}
