//! One cached sub-block.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// On its way to the SSD. The entry's place is the number of the fill that carries it.
    Filling,
    /// On the SSD, and equal to the hard disks. From here on, the entry's place is its slot.
    Clean,
    /// Newer than the hard disks, and on every side of its group.
    Dirty,
    /// Dirty, and picked to be written back. A newer write replaces the entry, and so calls that off.
    Cleaning,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, packed(2))]
pub struct Entry {
    /// From the lowest: 30 bits of place, 2 of sides.
    place: u32,
    /// From the lowest: 10 bits of index, 2 of state, then the flags.
    bits: u16,
}

const _: () = assert!(size_of::<Entry>() == 6);
const INDEX_BITS: u16 = 10;
const PLACE_BITS: u32 = 30;
const LOGGED: u16 = 1 << 12;
const TRANSIENT: u16 = 1 << 13;
const REFERENCED: u16 = 1 << 14;
const PREFETCHED: u16 = 1 << 15;

impl Entry {
    pub fn new(index: u16, state: State, place: u32) -> Self {
        debug_assert!(index < 1 << INDEX_BITS && place < 1 << PLACE_BITS);
        Self { place, bits: index | (state as u16) << INDEX_BITS }
    }

    #[must_use]
    pub(crate) fn at(self, index: u16) -> Self {
        Self { bits: self.bits & !((1 << INDEX_BITS) - 1) | index, ..self }
    }

    /// Which sub-block of its block this is.
    pub fn index(self) -> u16 {
        self.bits & ((1 << INDEX_BITS) - 1)
    }

    pub fn state(self) -> State {
        [State::Filling, State::Clean, State::Dirty, State::Cleaning][usize::from(self.bits >> INDEX_BITS & 3)]
    }

    pub fn is_dirty(self) -> bool {
        matches!(self.state(), State::Dirty | State::Cleaning)
    }

    pub fn place(self) -> u32 {
        self.place & ((1 << PLACE_BITS) - 1)
    }

    /// A bit for each side of its group that was given the data.
    pub fn sides(self) -> u8 {
        (self.place >> PLACE_BITS) as u8
    }

    /// Whether a journal or the write log may point to its slot.
    pub fn is_logged(self) -> bool {
        self.bits & LOGGED != 0
    }

    /// Whether it has been read since the clock's hand last passed it.
    pub fn is_referenced(self) -> bool {
        self.bits & REFERENCED != 0
    }

    /// Whether it came in as a neighbour, and has not been read yet.
    pub fn is_prefetched(self) -> bool {
        self.bits & PREFETCHED != 0
    }

    #[must_use]
    pub(crate) fn as_neighbour(self) -> Self {
        Self { bits: self.bits | PREFETCHED, ..self }
    }

    #[must_use]
    pub(crate) fn after_read(self) -> Self {
        Self { bits: self.bits & !(TRANSIENT | PREFETCHED) | REFERENCED, ..self }
    }

    #[must_use]
    pub(crate) fn after_hand(self) -> Self {
        Self { bits: self.bits & !REFERENCED, ..self }
    }

    /// A clean entry that a fill is to take to another slot.
    #[must_use]
    pub(crate) fn refilled(self, fill: u32) -> Self {
        Self { place: fill, bits: self.bits & !LOGGED }.with_state(State::Filling)
    }

    /// A filling entry whose data is on these sides now.
    #[must_use]
    pub fn landed(self, slot: u32, sides: u8) -> Self {
        Self { place: slot, ..self }.with_state(State::Clean).with_sides(sides)
    }

    /// Whether it was written, and has not earned its place since. It then leaves the cache when it turns
    /// clean, or when a write passes it by.
    pub fn is_transient(self) -> bool {
        self.bits & TRANSIENT != 0
    }

    #[must_use]
    pub fn with_state(self, state: State) -> Self {
        Self { bits: self.bits & !(3 << INDEX_BITS) | (state as u16) << INDEX_BITS, ..self }
    }

    #[must_use]
    pub fn with_sides(self, sides: u8) -> Self {
        Self { place: self.place() | u32::from(sides) << PLACE_BITS, ..self }
    }

    #[must_use]
    pub fn logged(self) -> Self {
        Self { bits: self.bits | LOGGED, ..self }
    }

    #[must_use]
    pub fn with_transient(self, transient: bool) -> Self {
        Self { bits: if transient { self.bits | TRANSIENT } else { self.bits & !TRANSIENT }, ..self }
    }
}
