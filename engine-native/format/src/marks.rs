//! The regions of a virtual disk whose clean entries a crash would leave unproven.

use std::ops::Range;

use hotblock_block::split_at_multiples;

const REGIONS: u64 = 1 << 14;
const WORDS: usize = REGIONS as usize / 64;

/// A set of 16,384 regions. Those beyond share their bits, which is safe: it only marks too much.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Marks {
    /// A region has two to this power of bytes, and is at least a block.
    shift: u8,
    words: Box<[u64; WORDS]>,
}

impl Marks {
    pub fn empty(disk_bytes: u64, block_bytes: u64) -> Self {
        let region_bytes = disk_bytes.div_ceil(REGIONS).next_power_of_two().max(block_bytes);
        Self { shift: region_bytes.ilog2() as u8, words: Box::new([0; WORDS]) }
    }

    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|word| *word == 0)
    }

    pub fn clear(&mut self) {
        self.words.fill(0);
    }

    /// Returns whether that changed it.
    #[inline]
    pub fn insert(&mut self, range: &Range<u64>) -> bool {
        self.bits(range).fold(false, |changed, (word, bit)| {
            let was_clear = self.words[word] & bit == 0;
            self.words[word] |= bit;
            changed | was_clear
        })
    }

    pub fn covers(&self, range: &Range<u64>) -> bool {
        self.bits(range).all(|(word, bit)| self.words[word] & bit != 0)
    }

    pub fn touches(&self, range: &Range<u64>) -> bool {
        self.bits(range).any(|(word, bit)| self.words[word] & bit != 0)
    }

    /// Both have regions of one size, as for `remove`.
    pub fn add(&mut self, other: &Self) {
        self.words.iter_mut().zip(other.words.iter()).for_each(|(word, other)| *word |= other);
    }

    /// Takes in the regions of a set that may have been made for a smaller disk.
    pub fn add_resized(&mut self, other: &Self, disk_bytes: u64) {
        if self.shift == other.shift {
            return self.add(other);
        }
        let regions = split_at_multiples(0..disk_bytes, 1 << self.shift);
        regions.filter(|region| other.touches(region)).for_each(|region| _ = self.insert(&region));
    }

    pub fn remove(&mut self, other: &Self) {
        self.words.iter_mut().zip(other.words.iter()).for_each(|(word, other)| *word &= !other);
    }

    pub fn marked_bytes(&self) -> u64 {
        self.words.iter().map(|word| u64::from(word.count_ones())).sum::<u64>() << self.shift
    }

    /// The shift, a count, and each word that is not zero after its number: at most 2,307 bytes.
    pub(crate) fn encode(&self, into: &mut Vec<u8>) {
        let set = || self.words.iter().enumerate().filter(|(_, word)| **word != 0);
        into.push(self.shift);
        into.extend((set().count() as u16).to_le_bytes());
        for (number, word) in set() {
            into.push(number as u8);
            into.extend(word.to_le_bytes());
        }
    }

    pub(crate) fn decode(bytes: &mut &[u8]) -> Option<Self> {
        let [shift, count @ ..]: [u8; 3] = crate::take(bytes)?;
        let mut marks = Self { shift, words: Box::new([0; WORDS]) };
        for _ in 0..u16::from_le_bytes(count) {
            let [number, word @ ..]: [u8; 9] = crate::take(bytes)?;
            marks.words[usize::from(number)] = u64::from_le_bytes(word);
        }
        (20..=38).contains(&shift).then_some(marks)
    }

    fn bits(&self, range: &Range<u64>) -> impl Iterator<Item = (usize, u64)> + use<> {
        let regions = (range.start >> self.shift..=(range.end - 1) >> self.shift).take(REGIONS as usize);
        regions.map(|region| ((region % REGIONS / 64) as usize, 1 << (region % 64)))
    }
}
