//! One cached sub-block.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// On its way to the SSD. The entry's place is the number of the fill that carries it.
    Filling,
    /// On the SSD, and equal to the hard disks. The entry's place is its slot.
    Clean,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, packed(2))]
pub struct Entry {
    place: u32,
    /// From the lowest: 10 bits of index, 2 of state.
    bits: u16,
}

const _: () = assert!(size_of::<Entry>() == 6);
const INDEX_BITS: u16 = 10;

impl Entry {
    pub fn new(index: u16, state: State, place: u32) -> Self {
        debug_assert!(index < 1 << INDEX_BITS);
        Self { place, bits: index | (state as u16) << INDEX_BITS }
    }

    /// Which sub-block of its block this is.
    pub fn index(self) -> u16 {
        self.bits & ((1 << INDEX_BITS) - 1)
    }

    pub fn state(self) -> State {
        match self.bits >> INDEX_BITS & 3 {
            0 => State::Filling,
            _ => State::Clean,
        }
    }

    pub fn place(self) -> u32 {
        self.place
    }
}
