//! When an SSD that hangs is given up. It is then out like any that has failed, and stays claimed until the writes that
//! it was given have ended, so none of them lands on what a later owner trusts.

use std::rc::Rc;

use hotblock_pool::Labelled;

use crate::group::Group;

impl Group {
    /// For whenever it has a new side.
    pub fn watch_for_hangs(self: &Rc<Self>) {
        for (side, ssd) in (0..2).filter_map(|side| Some((side, self.disk(side)?))) {
            let (group, own) = (Rc::downgrade(self), Rc::downgrade(&ssd));
            ssd.disk.give_up_hanging_if(move || {
                group.upgrade().zip(own.upgrade()).is_none_or(|(group, own)| !group.waits_for(side, &own))
            });
        }
    }

    /// Hosts wait only for the last copy of dirty data. A start, a drain or a stop does not: giving it up loses
    /// nothing that is durable, and lets the admin choose between waiting and the loss.
    fn waits_for(&self, side: usize, ssd: &Rc<Labelled>) -> bool {
        let is_trusted = |side: usize| self.trusted() >> side & 1 == 1;
        let is_serving = is_trusted(side) && self.disk(side).is_some_and(|own| Rc::ptr_eq(&own, ssd));
        let has_stand_in = is_trusted(1 - side) && self.disk(1 - side).is_some_and(|other| other.disk.is_responsive());
        let is_needed = self.cache.borrow().upgrade().is_some_and(|cache| {
            cache.has_dirty(self.number) && cache.cleaning.holds.get() == 0 && cache.check_running().is_ok()
        });
        is_serving && is_needed && !has_stand_in
    }
}
