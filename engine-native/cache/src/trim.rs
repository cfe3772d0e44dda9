//! Tells the SSDs which slots are unused, once they have stayed so for a while.

use std::rc::Rc;
use std::time::Duration;

use hotblock_block::MIB;
use hotblock_rt::{Doorbell, Permit, Semaphore, join_all};

use crate::context::Context;
use crate::group::{Doorbells, Group};
use crate::index::Index;

/// A busy cache reuses what it frees well before this. A trimmed place is slower to write again, in a file most of all.
const TRIM_AFTER: Duration = Duration::from_secs(600);
/// Some SSDs serve nothing else during a trim, so trims are short and spaced. A longer one could hang unnoticed.
const STEP_BYTES: u64 = 64 * MIB;
const BETWEEN_STEPS: Duration = Duration::from_millis(5);

pub(crate) struct Trimmer {
    context: Rc<Context>,
    index: Rc<Index>,
    doorbells: Rc<Doorbells>,
    is_urgent: Doorbell,
    stepping: Semaphore,
}

impl Trimmer {
    pub fn new(context: &Rc<Context>, index: &Rc<Index>, doorbells: &Rc<Doorbells>) -> Self {
        Self {
            context: Rc::clone(context),
            index: Rc::clone(index),
            doorbells: Rc::clone(doorbells),
            is_urgent: Doorbell::default(),
            stepping: Semaphore::default(),
        }
    }

    pub fn trim_now(&self) {
        self.doorbells.trim.ring();
        self.is_urgent.ring();
    }

    /// No trim is under way while this is held.
    pub async fn hold(&self) -> Permit<'_> {
        self.stepping.acquire().await
    }

    pub async fn run(self: Rc<Self>) {
        let (context, tasks) = (&self.context, &self.context.tasks);
        while tasks.answer(&self.doorbells.trim).await && tasks.answer_or_after(&self.is_urgent, TRIM_AFTER).await {
            while !context.is_loading() && context.is_running() && self.step().await && tasks.pause(BETWEEN_STEPS).await
            {
            }
        }
    }

    async fn step(&self) -> bool {
        let _turn = self.hold().await;
        join_all(self.index.all_groups().iter().map(|group| trim_step(group))).await.contains(&true)
    }
}

/// Returns whether there was anything to trim.
async fn trim_step(group: &Group) -> bool {
    let most = (STEP_BYTES / group.layout.sub_block_bytes) as u32;
    let taken = (!group.is_out()).then(|| group.space.take_for_trim(most, group.spare_slots()));
    let Some(slots) = taken.flatten() else { return false };
    group.trim(slots.clone()).await;
    group.space.give_back_trimmed(slots);
    true
}
