//! Tells an SSD which slots are unused, once they have stayed so for a while.

use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Device, MIB};

use crate::Cache;
use crate::group::{BOTH_SIDES, Group};

/// A busy cache reuses what it frees well before this.
const TRIM_AFTER: Duration = Duration::from_secs(10);
/// Some SSDs serve nothing else during a trim, so trims are short and spaced. A longer one could hang unnoticed.
const STEP_BYTES: u64 = 64 * MIB;
const BETWEEN_STEPS: Duration = Duration::from_millis(5);

impl Cache {
    pub(crate) fn trim_later(&self, group: &Rc<Group>) {
        self.trim_after(group, TRIM_AFTER);
    }

    pub(crate) fn trim_after(&self, group: &Rc<Group>, delay: Duration) {
        if group.trim_is_due.replace(true) {
            return;
        }
        let group = Rc::clone(group);
        self.spawn(async move |cache| {
            let mut pause = delay;
            while cache.tasks.pause(pause).await && trim_step(&group).await {
                pause = BETWEEN_STEPS;
            }
            group.trim_is_due.set(false);
        });
    }
}

/// Returns whether there was anything to trim.
async fn trim_step(group: &Group) -> bool {
    let layout = group.layout;
    if group.is_out() {
        return false;
    }
    group.collect();
    let most = (STEP_BYTES / layout.sub_block_bytes) as u32;
    let Some(slots) = group.slots.borrow_mut().take_for_trim(most, layout.slots_for(0)) else { return false };
    // A trim is only a hint, so it cannot fail.
    let range = layout.slot_offset(slots.start)..layout.slot_offset(slots.end);
    group.change(BOTH_SIDES, async |disk| disk.trim(range.clone()).await.or(Ok(()))).await;
    group.slots.borrow_mut().give_back_trimmed(slots);
    group.changed.notify();
    true
}
