//! Carries the order of use and the counts over a clean stop. The pages lie in the groups' usage areas, one group after
//! another, and have the stop's nonce, so a start after a crash finds none.

use std::time::Duration;

use hotblock_block::{PAGE_BYTES, Pages};
use hotblock_format::journal::{BODY_BYTES, Kind, Page};
use hotblock_policy::{UsageReader, UsageWriter};
use hotblock_rt::next_turn;

use super::scan::{Chunk, scan};
use crate::group::Group;
use crate::index::Index;

const PAGE: usize = PAGE_BYTES as usize;
const PAGES_A_WRITE: u64 = 256;
/// A stop must not take long. What is left out then is what was used longest ago.
const LONGEST_SAVE: Duration = Duration::from_secs(5);

/// Nothing may change the index meanwhile. The caller flushes.
pub(crate) async fn save(index: &Index) {
    let (mut writer, mut body, ends_at) = (UsageWriter::default(), Vec::new(), hotblock_rt::now() + LONGEST_SAVE);
    for group in index.all_groups().iter().filter(|group| !group.is_out()) {
        let (ring, mut sequence, mut has_more) = (group.ring(Kind::Usage), 0, true);
        while sequence < ring.log_pages() && has_more && hotblock_rt::now() < ends_at && !group.is_short_of_space() {
            let (first, most) = (sequence, PAGES_A_WRITE.min(ring.log_pages() - sequence));
            let mut bytes = Pages::new(most as usize * PAGE);
            for _ in 0..most {
                has_more = writer.next(&index.policy(), &mut body, BODY_BYTES);
                if has_more && !body.is_empty() {
                    let page = Page { sequence, nonce: group.log.nonce(), body: &body, ..Page::default() };
                    ring.encode(sequence, &page, &mut bytes[(sequence - first) as usize * PAGE..][..PAGE]);
                    sequence += 1;
                }
            }
            if sequence > first {
                group
                    .write_area(&ring.area, &[(first, bytes.split_off((sequence - first) as usize * PAGE).share())])
                    .await;
            }
            next_turn().await;
        }
    }
}

/// `nonce` is that of the group's last checkpoint.
pub(crate) async fn restore(
    index: &Index,
    group: &Group,
    nonce: u64,
    reader: &mut UsageReader,
    goes_on: impl Fn() -> bool,
) {
    let ring = group.ring(Kind::Usage);
    let visit = async |chunk: &Chunk, sequence: u64| {
        let page = chunk.pages(sequence).find(|(page, ..)| page.nonce == nonce);
        Ok(goes_on() && page.and_then(|(page, ..)| index.edit(|policy| reader.apply(policy, page.body))).is_some())
    };
    // A visit cannot fail.
    let _ = scan(group, &ring, 0..ring.log_pages(), 0, visit).await;
}
