//! The grains of one open slice, by their positions in it.

use std::ops::Range;

const NONE: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct SliceMap {
    /// Few and far apart. In order.
    metadata: Vec<(u32, u32)>,
    /// Until this is known, all counts as metadata.
    data_start: Option<u32>,
    /// From `data_start` on. The last is never a hole.
    data: Vec<u32>,
    /// How much of that has no hole.
    provisioned: usize,
}

impl SliceMap {
    /// From positions in order, each with its grain.
    pub fn new(grains: Vec<(u32, u32)>) -> Self {
        Self { metadata: grains, ..Self::default() }
    }

    /// In the order of their positions.
    pub fn into_grains(self) -> Vec<u32> {
        self.metadata.iter().map(|(_, grain)| *grain).chain(self.data.into_iter().filter(|it| *it != NONE)).collect()
    }

    #[inline]
    pub fn grain(&self, position: u32) -> Option<u32> {
        match self.data_start.and_then(|start| position.checked_sub(start)) {
            Some(index) => self.data.get(index as usize).copied().filter(|grain| *grain != NONE),
            None => self.find(position).ok().map(|place| self.metadata[place].1),
        }
    }

    /// For a position that has none.
    pub fn insert(&mut self, position: u32, grain: u32) {
        let Some(index) = self.data_start.and_then(|start| position.checked_sub(start)) else {
            return self.metadata.insert(self.find(position).unwrap_or_else(|place| place), (position, grain));
        };
        self.data.resize(self.data.len().max(index as usize + 1), NONE);
        self.data[index as usize] = grain;
        self.provisioned += self.data[self.provisioned..].iter().take_while(|grain| **grain != NONE).count();
    }

    pub fn data_start(&self) -> Option<u32> {
        self.data_start
    }

    /// The first time, what lies from there on becomes the data. Later the data moves there, and no metadata is in its way.
    pub fn start_data_at(&mut self, start: u32) {
        if self.data_start.replace(start).is_none() {
            let data = self.metadata.split_off(self.find(start).unwrap_or_else(|place| place));
            self.metadata.shrink_to_fit();
            data.into_iter().for_each(|(position, grain)| self.insert(position, grain));
        }
    }

    /// Each with its position.
    pub fn data(&self) -> impl Iterator<Item = (u32, u32)> {
        (self.data_start.unwrap_or(0)..).zip(self.data.iter().copied()).filter(|(_, grain)| *grain != NONE)
    }

    pub fn data_end(&self) -> u32 {
        self.data.len() as u32
    }

    pub fn provisioned(&self) -> u32 {
        self.provisioned as u32
    }

    /// The positions of the first so many grains of data that have none.
    pub fn holes(&self, count: u32) -> Vec<u32> {
        let positions = self.data_start.map_or(0..0, |start| start + self.provisioned()..start + count);
        positions.filter(|position| self.grain(*position).is_none()).collect()
    }

    /// Takes up to `most` off the end of the data, but none of its first `kept`.
    pub fn take_data(&mut self, kept: u32, most: usize) -> Vec<u32> {
        let from = self.data.len().saturating_sub(most).max(kept as usize).min(self.data.len());
        let taken = self.data.drain(from..).filter(|grain| *grain != NONE).collect();
        self.data.truncate(self.data.iter().rposition(|grain| *grain != NONE).map_or(0, |last| last + 1));
        self.provisioned = self.provisioned.min(self.data.len());
        if self.data.len() < self.data.capacity() / 4 {
            self.data.shrink_to_fit();
        }
        taken
    }

    pub fn take_metadata(&mut self, positions: Range<u32>) -> Vec<u32> {
        let [start, end] = [positions.start, positions.end].map(|at| self.find(at).unwrap_or_else(|place| place));
        self.metadata.drain(start..end.max(start)).map(|(_, grain)| grain).collect()
    }

    fn find(&self, position: u32) -> Result<usize, usize> {
        self.metadata.binary_search_by_key(&position, |(own, _)| *own)
    }
}
