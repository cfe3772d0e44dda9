//! Takes what a journal has said into the index.

use std::ops::Range;

use hotblock_block::{ErrorKind, Result};
use hotblock_policy::{Entry, Policy};

use crate::group::Group;

/// Takes one block's entries and their slots, but for clean ones that no trusted side holds, that are `stale`, or that
/// the index has dirty. Returns whether it took all.
pub(crate) fn restore(
    policy: &mut Policy,
    group: &Group,
    number: u32,
    entries: &mut Vec<Entry>,
    stale: &[Range<u16>],
) -> Result<bool> {
    entries.iter().for_each(|entry| group.space.anticipate(entry.place()));
    let (block, trusted, offered) = (policy.find(number), group.trusted(), entries.len());
    // A block moves only after a commit that has found nothing dirty in it, and dirty entries load first. So if two
    // groups claim it, either this claim is an old clean one, or no host has been promised the move.
    if block.is_some_and(|block| !policy.may_live_in(block, group.number)) {
        return Ok(false);
    }
    let (present, mut is_sound) = (block.map_or(&[][..], |block| policy.all_entries(block)), true);
    entries.retain_mut(|entry| {
        let is_stale = || {
            stale.iter().any(|indexes| indexes.contains(&entry.index()))
                || present.binary_search_by_key(&entry.index(), |entry| entry.index()).is_ok()
        };
        let sides = if entry.is_dirty() { trusted } else { u8::from(!is_stale()) * (entry.sides() & trusted) };
        *entry = entry.with_sides(sides);
        let is_kept = sides != 0 && group.space.occupy(entry.place(), entry.is_dirty());
        if is_kept && entry.is_dirty() {
            group.eras.borrow_mut().count_dirty(entry.place(), true);
        }
        is_sound &= is_kept || !entry.is_dirty();
        is_kept
    });
    let took_all = entries.len() == offered;
    if !present.is_empty() {
        entries.extend_from_slice(present);
        entries.sort_unstable_by_key(|entry| entry.index());
    }
    policy.restore(group.number, number, 0..policy.sub_blocks_a_block(), entries);
    match is_sound {
        true => Ok(took_all),
        false if group.is_out() => Err(group.error()),
        false => Err(ErrorKind::DamagedMetadata.because("the cache's journal gives a slot away twice")),
    }
}
