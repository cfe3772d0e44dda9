//! Which era each dirty slot was written in. It takes half a byte a slot, from the first snapshot on.

use hotblock_format::ERA_TAGS;

#[derive(Default)]
pub(crate) struct Eras {
    /// Two to a byte. Those beyond the end are 0.
    tags: Vec<u8>,
    /// How many dirty entries have each.
    counts: [u64; ERA_TAGS as usize],
}

impl Eras {
    #[inline]
    pub fn tag(&self, slot: u32) -> u8 {
        self.tags.get(slot as usize / 2).map_or(0, |pair| pair >> (slot % 2 * 4) & 15)
    }

    /// For a slot that is not counted as dirty.
    #[inline]
    pub fn set(&mut self, slot: u32, era: u32) {
        let (tag, place) = ((era % ERA_TAGS) as u8, slot as usize / 2);
        if tag != self.tag(slot) {
            self.tags.resize(self.tags.len().max(place + 1), 0);
            self.tags[place] ^= (tag ^ self.tag(slot)) << (slot % 2 * 4);
        }
    }

    #[inline]
    pub fn count_dirty(&mut self, slot: u32, is_dirty: bool) {
        let count = &mut self.counts[usize::from(self.tag(slot))];
        *count = if is_dirty { *count + 1 } else { *count - 1 };
    }

    /// Of a dirty slot.
    pub fn era_of(&self, slot: u32, present: u32) -> u32 {
        present.saturating_sub(present.wrapping_sub(self.tag(slot).into()) % ERA_TAGS)
    }

    /// The first of which anything is dirty, or else the present.
    #[inline]
    pub fn earliest(&self, present: u32) -> u32 {
        let mut earlier = present.saturating_sub(ERA_TAGS - 1)..present;
        earlier.find(|era| self.counts[(era % ERA_TAGS) as usize] > 0).unwrap_or(present)
    }
}
