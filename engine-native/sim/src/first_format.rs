//! Writes a pool as format 1 had it, from the description of that format and with none of the engine's code for pools.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{KIB, MIB};
use hotblock_format::raid_log::{self, Header};
use hotblock_format::{Extent, GroupId, Member, PoolId, intent, label, strip_map};
use serde_json::{Value, json};

use crate::model::{Ending, SECTOR, content};
use crate::{Rig, SimDisk};

const STRIP: u64 = 256 * KIB;
const PAGE: usize = 4096;

/// Its virtual disk lies at the end of its space.
pub struct FirstPool {
    rig: Rc<Rig>,
    data_offset: u64,
    data_bytes: u64,
    written: Vec<u64>,
    /// By slot, as a label has them.
    pub states: Vec<Option<Value>>,
    /// Another virtual disk has all the rest.
    pub is_full: bool,
}

fn times_two(byte: u8) -> u8 {
    byte << 1 ^ if byte >= 0x80 { 0x1d } else { 0 }
}

impl FirstPool {
    /// The rig's disks are blank, and of one size.
    pub fn new(rig: &Rc<Rig>, disk_bytes: u64) -> Self {
        let data_offset = 12 * MIB + (disk_bytes / 200 / MIB * MIB).min(1024 * MIB);
        let (written, states) = (Vec::new(), vec![None; rig.hdds.len()]);
        Self {
            rig: Rc::clone(rig),
            data_offset,
            data_bytes: (disk_bytes - data_offset) / MIB * MIB,
            written,
            states,
            is_full: false,
        }
    }

    fn disk(&self, slot: u64) -> Rc<SimDisk> {
        self.rig.world.disk(&self.rig.hdds[slot as usize])
    }

    fn count(&self) -> u64 {
        self.rig.hdds.len() as u64
    }

    fn parities(&self) -> u64 {
        u64::from(self.rig.raid == "raid5") + 2 * u64::from(self.rig.raid == "raid6")
    }

    fn width(&self) -> u64 {
        match self.rig.raid {
            "raid1" => 1,
            "raid10" => self.count() / 2,
            _ => self.count() - self.parities(),
        }
    }

    fn volume_bytes(&self) -> u64 {
        self.width() * self.data_bytes
    }

    fn capacity_bytes(&self) -> u64 {
        self.volume_bytes() - strip_map::area_bytes(self.volume_bytes())
    }

    /// The slots of one of a row's strips. Those of parity come after the data's.
    fn slots(&self, row: u64, strip: u64) -> Range<u64> {
        let (count, copies) = (self.count(), self.count() / self.width());
        if self.parities() == 0 {
            return strip * copies..(strip + 1) * copies;
        }
        let slot = (strip + count - row % count) % count;
        slot..slot + 1
    }

    /// The blocks that put some bytes into one strip of the volume: each slot, with an offset in its data and the bytes.
    fn blocks(&self, offset: u64, bytes: &[u8]) -> Vec<(u64, u64, Vec<u8>)> {
        let (row, own) = (offset / STRIP / self.width(), offset / STRIP % self.width());
        let at = row * STRIP + offset % STRIP;
        let mut sums = [vec![0; bytes.len()], vec![0; bytes.len()]];
        for strip in (0..self.width()).rev().filter(|_| self.parities() > 0) {
            let data = if strip == own {
                bytes.to_vec()
            } else {
                self.disk(self.slots(row, strip).start).peek(self.data_offset + at, bytes.len())
            };
            for (place, byte) in data.into_iter().enumerate() {
                (sums[0][place], sums[1][place]) = (sums[0][place] ^ byte, times_two(sums[1][place]) ^ byte);
            }
        }
        let parities = (self.width()..self.width() + self.parities())
            .zip(sums)
            .map(|(strip, sum)| (self.slots(row, strip).start, at, sum));
        self.slots(row, own).map(|slot| (slot, at, bytes.to_vec())).chain(parities).collect()
    }

    fn put(&self, offset: u64, bytes: &[u8]) {
        self.blocks(offset, bytes)
            .into_iter()
            .for_each(|(slot, at, bytes)| self.disk(slot).poke(self.data_offset + at, &bytes));
    }

    /// Has the model expect new data there. Returns that, and its offset in the volume.
    fn new_data(&self, range: Range<u64>) -> (u64, Vec<u8>) {
        let (sectors, model) = (range.start / 512..range.end / 512, &mut *self.rig.model.borrow_mut());
        let (version, mut bytes) =
            (model.begin_write(sectors.clone(), false), vec![0; (range.end - range.start) as usize]);
        sectors.clone().zip(bytes.chunks_mut(SECTOR)).for_each(|(sector, into)| content(sector, version, into));
        model.end_write(sectors, version, Ending::Durable);
        (self.volume_bytes() - self.rig.size_bytes + range.start, bytes)
    }

    /// Whole strips of the virtual disk.
    pub fn fill(&mut self, range: Range<u64>) {
        for start in range.step_by(STRIP as usize) {
            let (offset, bytes) = self.new_data(start..start + STRIP);
            self.put(offset, &bytes);
            self.written.push((offset - strip_map::area_bytes(self.volume_bytes())) / STRIP);
        }
    }

    fn member(&self, slot: usize) -> Value {
        let mut member = json!({"disk": Rig::disk_id(&self.rig.hdds[slot]), "dataOffsetBytes": self.data_offset, "dataBytes": self.data_bytes});
        self.states[slot].iter().for_each(|state| member["state"] = state.clone());
        member
    }

    /// With parity, and after [`FirstPool::label`]: a write of a page that has reached the log, and only its data's place.
    pub fn crash_in_write(&self, offset: u64) {
        let (offset, bytes) = self.new_data(offset..offset + PAGE as u64);
        let blocks = self.blocks(offset, &bytes);
        let layout: Member = serde_json::from_value(self.member(0)).expect("a member");
        for (slot, at, bytes) in &blocks {
            let members = blocks.iter().map(|(slot, ..)| *slot as usize).collect();
            let header =
                Header { batch: 1, members, blocks: vec![Extent::from(*at..at + PAGE as u64)], ..Header::default() };
            let place = raid_log::start_of(&layout, 1);
            self.disk(*slot).poke(place.offset, &header.encode(GroupId(Rig::POOL), place, [&bytes[..]].into_iter()).0);
        }
        self.disk(blocks[0].0).poke(self.data_offset + blocks[0].1, &bytes);
    }

    /// Writes its map and its labels. A deleted virtual disk has left the bits of the first MiB set.
    pub fn label(&self) {
        let (volume_bytes, mut words) =
            (self.volume_bytes(), vec![0; strip_map::WORDS_A_PAGE * strip_map::pages(self.volume_bytes()) as usize]);
        for strip in 0..4 {
            self.put(strip_map::area_bytes(volume_bytes) + strip * STRIP, &[7; STRIP as usize]);
        }
        (0..4).chain(self.written.iter().copied()).for_each(|strip| words[strip as usize / 64] |= 1 << (strip % 64));
        let mut copy = vec![0; strip_map::room_pages(volume_bytes) as usize * PAGE];
        for (number, page) in copy.chunks_mut(PAGE).enumerate() {
            strip_map::encode(
                PoolId(Rig::POOL),
                number as u64,
                9,
                words.chunks(strip_map::WORDS_A_PAGE).nth(number).unwrap_or_default(),
                page,
            );
        }
        (0..)
            .zip([&copy[..], &copy].concat().chunks(STRIP as usize))
            .for_each(|(strip, bytes)| self.put(strip * STRIP, bytes));

        let disk = |id, name, place: Range<u64>| json!({"id": id, "name": name, "sizeBytes": place.end - place.start, "extents": [Extent::from(place)], "cache": null});
        let start = self.capacity_bytes() - self.rig.size_bytes;
        let other = self.is_full.then(|| disk(uuid::Uuid::from_u128(3), "other", 0..start));
        let disks: Vec<_> =
            [disk(Rig::VIRTUAL_DISK, "vd", start..self.capacity_bytes())].into_iter().chain(other).collect();
        let members: Vec<_> = (0..self.rig.hdds.len()).map(|slot| self.member(slot)).collect();
        let pool = json!({"id": Rig::POOL, "name": "pool", "revision": 5, "raid": self.rig.raid, "stripBytes": STRIP, "members": members, "virtualDisks": disks});
        for (slot, path) in (0..).zip(&self.rig.hdds) {
            let body = json!({"disk": Rig::disk_id(path), "sizeBytes": self.data_offset + self.data_bytes, "role": {"pool": pool}});
            self.disk(slot).poke(MIB, &label::seal(1, 5, body.to_string().as_bytes()));
            if self.parities() == 0 {
                self.disk(slot)
                    .poke(intent::page_offset(1), &intent::encode(GroupId(Rig::POOL), 1, &[0; intent::WORDS]));
            }
        }
    }
}
