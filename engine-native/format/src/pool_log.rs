//! A pool's log: the changes to its strip maps and tables that their pages may lack, and its marks.

use std::ops::Range;

use hotblock_block::PAGE_BYTES;
use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout};

use crate::table::{PageId, WORDS, seal};
use crate::{PoolId, take};

pub const BODY_BYTES: usize = 4044;
/// As many as fit one page, after the record that ends the earlier ones.
pub const MOST_MARKS: usize = (BODY_BYTES - 1) / 17;
const VERSION: u16 = 1;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Stored {
    /// Of the rest of the page.
    checksum: U32,
    version: U16,
    body_bytes: U16,
    pool: [u8; 16],
    number: U64,
    epoch: U64,
    batch: U64,
    previous: U32,
    body: [u8; BODY_BYTES],
}

const _: () = assert!(size_of::<Stored>() as u64 == PAGE_BYTES);

#[derive(Clone, Copy, Debug, Default)]
pub struct Page<'a> {
    pub number: u64,
    pub epoch: u64,
    /// All pages before this one were durable when it was written.
    pub batch: u64,
    /// The checksum of the page before.
    pub previous: u32,
    pub body: &'a [u8],
}

impl<'a> Page<'a> {
    /// Returns its checksum.
    pub fn encode(&self, pool: PoolId, into: &mut [u8]) -> u32 {
        let mut page = Stored::new_zeroed();
        page.version = VERSION.into();
        page.body_bytes = (self.body.len() as u16).into();
        page.pool = pool.0.into_bytes();
        (page.number, page.epoch, page.batch) = (self.number.into(), self.epoch.into(), self.batch.into());
        page.previous = self.previous.into();
        page.body[..self.body.len()].copy_from_slice(self.body);
        page.checksum = seal(page.as_bytes()).into();
        into.copy_from_slice(page.as_bytes());
        page.checksum.get()
    }

    /// The page and its checksum, if this is that page of that pool's log, undamaged. No appliance has the epoch 0, which
    /// marks the pages that an empty log is filled with.
    pub fn decode(pool: PoolId, number: u64, bytes: &'a [u8]) -> Option<(Self, u32)> {
        let page = Stored::ref_from_bytes(bytes).ok()?;
        let (epoch, batch, previous) = (page.epoch.get(), page.batch.get(), page.previous.get());
        let body = page.body.get(..page.body_bytes.get().into())?;
        let intact = page.number.get() == number
            && epoch > 0
            && page.version.get() == VERSION
            && page.pool == pool.0.into_bytes()
            && page.checksum.get() == seal(bytes);
        intact.then(|| (Self { number, epoch, batch, previous, body }, page.checksum.get()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Record {
    Words { page: PageId, first: usize, words: Vec<u32> },
    Strips { addresses: Range<u64>, are_written: bool },
    Mark(Range<u64>),
    EndMarks,
}

impl Record {
    pub fn encode(&self, into: &mut Vec<u8>) {
        let mut put_range = |kind: u8, range: &Range<u64>| {
            into.push(kind);
            into.extend([range.start, range.end].iter().flat_map(|edge| edge.to_le_bytes()));
        };
        match self {
            Self::Strips { addresses, are_written } => put_range(if *are_written { 2 } else { 3 }, addresses),
            Self::Mark(range) => put_range(4, range),
            Self::EndMarks => into.push(5),
            Self::Words { page, first, words } => {
                into.push(1);
                into.extend(page.encode().to_le_bytes());
                into.extend([*first as u16, words.len() as u16].iter().flat_map(|number| number.to_le_bytes()));
                into.extend(words.iter().flat_map(|word| word.to_le_bytes()));
            }
        }
    }

    /// Takes the first record off a body, if it is one.
    pub fn decode(body: &mut &[u8]) -> Option<Self> {
        let take_range = |body: &mut &[u8]| {
            let range = u64::from_le_bytes(take(body)?)..u64::from_le_bytes(take(body)?);
            (!range.is_empty() && range.end <= u64::MAX / 2).then_some(range)
        };
        match take(body)? {
            [1] => {
                let page = PageId::decode(u64::from_le_bytes(take(body)?));
                let (first, count) = (u16::from_le_bytes(take(body)?).into(), u16::from_le_bytes(take(body)?));
                let words: Vec<_> = (0..count).map(|_| take(body).map(u32::from_le_bytes)).collect::<Option<_>>()?;
                (first + words.len() <= WORDS).then_some(Self::Words { page, first, words })
            }
            [kind @ (2 | 3)] => Some(Self::Strips { addresses: take_range(body)?, are_written: kind == 2 }),
            [4] => take_range(body).map(Self::Mark),
            [5] => Some(Self::EndMarks),
            _ => None,
        }
    }
}
