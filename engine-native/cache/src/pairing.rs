//! Sorts a new list of SSDs into groups, keeping as many of the present groups as it can.

use std::cmp::Reverse;
use std::rc::Rc;

use hotblock_format::DiskId;

use crate::group::Group;
use crate::{Cache, Ssd};

/// An SSD, or in a dry run what is known of one.
pub(crate) trait Candidate: Clone + From<Ssd> {
    fn size_bytes(&self) -> u64;

    fn is_out(&self) -> bool;

    fn is(&self, other: &Self) -> bool;
}

impl Candidate for Ssd {
    fn size_bytes(&self) -> u64 {
        self.size_bytes
    }

    fn is_out(&self) -> bool {
        self.disk.is_err()
    }

    fn is(&self, other: &Self) -> bool {
        Ssd::is(self, other)
    }
}

#[derive(Clone, PartialEq)]
struct Unopened {
    id: DiskId,
    size_bytes: u64,
    is_out: bool,
}

impl From<Ssd> for Unopened {
    fn from(ssd: Ssd) -> Self {
        Self { id: ssd.id, size_bytes: ssd.size_bytes, is_out: ssd.disk.is_err() }
    }
}

impl Candidate for Unopened {
    fn size_bytes(&self) -> u64 {
        self.size_bytes
    }

    fn is_out(&self) -> bool {
        self.is_out
    }

    fn is(&self, other: &Self) -> bool {
        (self.id, self.is_out) == (other.id, other.is_out)
    }
}

/// The order in which a change of `cache`, or a new one, would group SSDs of these sizes if all of them work.
pub fn foresee_pairs(cache: Option<&Cache>, ssds: impl Iterator<Item = (DiskId, u64)>, mirror: bool) -> Vec<DiskId> {
    let free = ssds.map(|(id, size_bytes)| Unopened { id, size_bytes, is_out: false }).collect();
    let drafts = pair(cache.map(|cache| cache.index.all_groups()).unwrap_or_default(), free, mirror);
    drafts.into_iter().flat_map(|draft| draft.ssds).flatten().map(|ssd| ssd.id).collect()
}

pub(crate) struct GroupDraft<T = Ssd> {
    pub kept: Option<Rc<Group>>,
    pub ssds: [Option<T>; 2],
    /// The size that its layout follows.
    pub ssd_bytes: u64,
}

/// With `mirror`, the number of SSDs is even.
pub(crate) fn pair<T: Candidate>(mut old: Vec<Rc<Group>>, mut free: Vec<T>, mirror: bool) -> Vec<GroupDraft<T>> {
    let width = 1 + usize::from(mirror);
    let count = free.len() / width;
    free.sort_by_key(|ssd| (ssd.is_out(), ssd.size_bytes()));
    let staying = |group: &Group, free: &[T]| {
        let mut ssds = group.ssds().map(|own| own.map(T::from).filter(|own| free.iter().any(|ssd| own.is(ssd))));
        if let (false, [Some(first), Some(_)]) = (mirror, &ssds) {
            ssds[usize::from(!first.is_out())] = None;
        }
        ssds
    };
    // Whole groups choose first, so that no other takes one of their sides as a partner.
    old.sort_by_key(|group| Reverse(staying(group, &free).iter().flatten().count()));
    let mut drafts = Vec::new();
    for group in old {
        let mut ssds = staying(&group, &free);
        let mut rest: Vec<_> =
            free.iter().filter(|ssd| !ssds.iter().flatten().any(|own| own.is(ssd))).cloned().collect();
        let has_trusted = (0..2).any(|side| ssds[side].is_some() && group.trusts(side));
        if let Some(vacant) = ssds.iter().position(Option::is_none).filter(|_| mirror && has_trusted) {
            ssds[vacant] =
                rest.iter().position(|ssd| ssd.size_bytes() >= group.ssd_bytes).map(|place| rest.remove(place));
        }
        let all_out = ssds.iter().flatten().all(|ssd| ssd.is_out());
        if ssds.iter().flatten().count() == width
            && (has_trusted || (all_out && group.is_out()))
            && drafts.len() < count
        {
            drafts.push(GroupDraft { ssd_bytes: group.ssd_bytes, kept: Some(group), ssds });
            free = rest;
        }
    }
    drafts.extend(free.chunks(width).map(|ssds| GroupDraft {
        kept: None,
        ssds: [ssds.first().cloned(), ssds.get(1).cloned()],
        ssd_bytes: ssds.iter().map(T::size_bytes).min().unwrap_or(0),
    }));
    drafts
}
