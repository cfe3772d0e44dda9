//! The policy's entries and the groups that hold them. Whatever leaves the index has its slot and its journal seen to here.

use std::cell::{Ref, RefCell};
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Barrier, split_at_multiples};
use hotblock_policy::{BlockId, Entry, GROUPS, Policy, Released, State};
use hotblock_rt::next_turn;

use crate::backlog::CommitBacklog;
use crate::context::Context;
use crate::group::Group;
use crate::mark_table::MarkTable;

const MOST_WAITING_CHANGES: usize = 16_384;
const EVICTIONS_A_TURN: usize = 64;
const BLOCKS_FORGOTTEN_A_TURN: u64 = 4096;
pub(crate) const BLOCKS_VISITED_A_TURN: u64 = 256;

pub(crate) struct Index {
    context: Rc<Context>,
    marks: Rc<MarkTable>,
    policy: RefCell<Policy>,
    groups: RefCell<[Option<Rc<Group>>; GROUPS]>,
    pub backlog: CommitBacklog,
}

impl Index {
    pub fn new(context: &Rc<Context>, marks: &Rc<MarkTable>) -> Self {
        let settings = context.settings();
        let mut policy = Policy::new(context.geometry, settings.is_adaptive());
        if context.is_tenant() {
            policy.make_elastic();
        }
        let (groups, backlog) = Default::default();
        Self { context: Rc::clone(context), marks: Rc::clone(marks), policy: RefCell::new(policy), groups, backlog }
    }

    #[inline]
    pub fn policy(&self) -> Ref<'_, Policy> {
        self.policy.borrow()
    }

    /// The only way to change the policy.
    #[inline]
    pub fn edit<T>(&self, change: impl FnOnce(&mut Policy) -> T) -> T {
        let policy = &mut *self.policy.borrow_mut();
        let outcome = change(policy);
        if policy.has_released() {
            self.free_released(policy);
        }
        outcome
    }

    pub fn all_groups(&self) -> Vec<Rc<Group>> {
        self.groups().iter().flatten().cloned().collect()
    }

    /// By their numbers.
    #[inline]
    pub fn groups(&self) -> Ref<'_, [Option<Rc<Group>>; GROUPS]> {
        self.groups.borrow()
    }

    #[inline]
    pub fn group(&self, number: usize) -> Rc<Group> {
        self.groups()[number].clone().expect("a group stays until it has no entries")
    }

    pub fn is_current(&self, group: &Rc<Group>) -> bool {
        self.groups()[group.number].as_ref().is_some_and(|other| Rc::ptr_eq(other, group))
    }

    pub fn add_group(&self, group: &Rc<Group>) {
        self.groups.borrow_mut()[group.number] = Some(Rc::clone(group));
    }

    /// It has no entries.
    pub fn remove_group(&self, group: &Group) {
        self.groups.borrow_mut()[group.number] = None;
    }

    pub fn has_dirty(&self, group: &Group) -> bool {
        self.policy().dirty(group.number) > 0
    }

    /// The first of which anything is dirty, or else the present.
    #[inline]
    pub fn earliest_era(&self) -> u32 {
        let present = self.context.era();
        self.groups().iter().flatten().map(|group| group.eras.borrow().earliest(present)).fold(present, u32::min)
    }

    /// The entries that a range within one block touches.
    #[inline]
    pub fn entries_in<'a>(&self, policy: &'a Policy, piece: &Range<u64>) -> &'a [Entry] {
        let geometry = &self.context.geometry;
        policy
            .find(geometry.block_number(piece.start))
            .map_or(&[], |block| policy.entries(block, geometry.indexes(piece)))
    }

    /// Has the dirty entries of a range recorded soon.
    #[inline]
    pub fn note_dirty(&self, group: &Group, block: u32, indexes: Range<u16>) {
        let waiting = group.journals.borrow_mut().note_dirty(block, indexes);
        self.backlog.commit_later(waiting >= MOST_WAITING_CHANGES);
    }

    /// Has the clean entries of a range recorded soon.
    #[inline]
    pub fn note_clean(&self, group: &Group, block: u32, indexes: Range<u16>) {
        if self.context.is_persistent() {
            let waiting = group.journals.borrow_mut().note_clean(block, indexes);
            self.backlog.commit_later(waiting >= MOST_WAITING_CHANGES);
        }
    }

    /// Drops the entries that the range touches and `unwanted` picks.
    pub async fn forget(&self, range: Range<u64>, unwanted: impl Fn(Entry) -> bool) {
        let geometry = &self.context.geometry;
        for step in split_at_multiples(range.clone(), BLOCKS_FORGOTTEN_A_TURN * geometry.block_bytes) {
            if step.start > range.start {
                next_turn().await;
            }
            self.edit(|policy| {
                for piece in split_at_multiples(step, geometry.block_bytes) {
                    if let Some(block) = policy.find(geometry.block_number(piece.start)) {
                        policy.release(block, geometry.indexes(&piece), &unwanted);
                    }
                }
            });
        }
    }

    /// Visits each of the group's blocks, a few to a turn, for as long as it `goes_on`.
    pub async fn visit_blocks(
        &self,
        group: &Group,
        goes_on: impl Fn() -> bool,
        mut visit: impl FnMut(&mut Policy, BlockId),
    ) {
        let mut next = 0;
        while next < self.policy().known_blocks() && goes_on() {
            self.edit(|policy| {
                for position in next..next + BLOCKS_VISITED_A_TURN {
                    policy.block_at(position, group.number).into_iter().for_each(|block| visit(policy, block));
                }
            });
            next += BLOCKS_VISITED_A_TURN;
            next_turn().await;
        }
    }

    /// Evicts until the group is within its capacity, which is none if it is out.
    pub async fn shrink(&self, group: &Rc<Group>) {
        while self.is_current(group) && self.edit(|policy| (0..EVICTIONS_A_TURN).all(|_| policy.shed(group.number))) {
            next_turn().await;
        }
    }

    fn free_released(&self, policy: &mut Policy) {
        let groups = self.groups();
        for Released { group, block_number, entry } in policy.take_released() {
            if entry.state() != State::Filling {
                let group = groups[group].as_ref().expect("a group stays until it has no entries");
                self.free_slot(group, block_number, entry);
            }
        }
    }

    #[inline]
    fn free_slot(&self, group: &Group, block: u32, entry: Entry) {
        let indexes = entry.index()..entry.index() + 1;
        // An entry that was never logged may stand for an older one that was: that one's release has seen to it.
        match (entry.is_logged(), entry.is_dirty()) {
            (true, true) => self.note_dirty(group, block, indexes),
            (true, false) => {
                self.note_clean(group, block, indexes);
                self.marks.note_release(self.context.geometry.offset_of(block, 0));
            }
            (false, _) => {}
        }
        if entry.is_dirty() {
            self.backlog.retired.request();
            group.count_dirty(entry.place(), false);
        }
        group.space.release(entry.place(), entry.is_logged() && Barrier::Reuse.stands());
    }
}
