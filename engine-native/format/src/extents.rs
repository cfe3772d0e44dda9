//! Runs of bytes, and lists of them that are read as one.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Extent {
    pub offset_bytes: u64,
    pub length_bytes: u64,
}

impl Extent {
    pub fn end(&self) -> u64 {
        self.offset_bytes + self.length_bytes
    }

    pub fn range(&self) -> Range<u64> {
        self.offset_bytes..self.end()
    }
}

impl From<Range<u64>> for Extent {
    fn from(range: Range<u64>) -> Self {
        Self { offset_bytes: range.start, length_bytes: range.end - range.start }
    }
}

pub fn total_bytes(list: &[Extent]) -> u64 {
    list.iter().fold(0, |total, extent| total.saturating_add(extent.length_bytes))
}

/// Where a range of the list's bytes lies, as far as the list reaches.
pub fn locate(list: &[Extent], range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let mut base = 0;
    list.iter().filter_map(move |extent| {
        let [start, end] = [range.start, range.end].map(|at| at.saturating_sub(base).min(extent.length_bytes));
        base += extent.length_bytes;
        (start < end).then(|| extent.offset_bytes + start..extent.offset_bytes + end)
    })
}

/// Joins what follows the last one to it.
pub fn append(list: &mut Vec<Extent>, more: impl IntoIterator<Item = Extent>) {
    for extent in more {
        match list.last_mut() {
            Some(last) if last.end() == extent.offset_bytes => last.length_bytes += extent.length_bytes,
            _ => list.push(extent),
        }
    }
}
