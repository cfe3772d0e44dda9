//! Sorts a new list of SSDs into groups, keeping as many of the present groups as it can.

use std::cmp::Reverse;
use std::rc::Rc;

use crate::Ssd;
use crate::group::Group;

pub(crate) struct Draft {
    pub kept: Option<Rc<Group>>,
    pub ssds: [Option<Ssd>; 2],
    /// The size that its layout follows.
    pub ssd_bytes: u64,
}

/// With `mirror`, the number of SSDs is even.
pub(crate) fn pair(mut old: Vec<Rc<Group>>, mut free: Vec<Ssd>, mirror: bool) -> Vec<Draft> {
    let width = 1 + usize::from(mirror);
    let count = free.len() / width;
    free.sort_by_key(|ssd| (ssd.disk.is_err(), ssd.size_bytes));
    let staying = |group: &Group, free: &[Ssd]| {
        let mut ssds = group.ssds().map(|own| own.filter(|own| free.iter().any(|ssd| own.is(ssd))));
        if let (false, [Some(first), Some(_)]) = (mirror, &ssds) {
            ssds[usize::from(first.disk.is_ok())] = None;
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
                rest.iter().position(|ssd| ssd.size_bytes >= group.ssd_bytes).map(|place| rest.remove(place));
        }
        let all_out = ssds.iter().flatten().all(|ssd| ssd.disk.is_err());
        if ssds.iter().flatten().count() == width
            && (has_trusted || (all_out && group.is_out()))
            && drafts.len() < count
        {
            drafts.push(Draft { ssd_bytes: group.ssd_bytes, kept: Some(group), ssds });
            free = rest;
        }
    }
    drafts.extend(free.chunks(width).map(|ssds| Draft {
        kept: None,
        ssds: [ssds.first().cloned(), ssds.get(1).cloned()],
        ssd_bytes: ssds.iter().map(|ssd| ssd.size_bytes).min().unwrap_or(0),
    }));
    drafts
}
