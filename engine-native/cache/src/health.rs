//! What follows when an SSD goes out, or dirty data cannot be read.
//!
//! | What is lost | Then |
//! | --- | --- |
//! | One side of a mirror | It is ejected; the cache drains and runs write-through. |
//! | A group without dirty data | It is ejected; the rest carries on. |
//! | A group with dirty data | The cache stops, and the label keeps trusting what may come back. |
//! | Single dirty sub-blocks | Reading them fails, and so does a drain, until they are overwritten or given up. |

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Activity, Error, ErrorKind, Result};
use hotblock_format::{DirtyMap, DiskId, GroupId};
use hotblock_policy::State;
use hotblock_rt::next_turn;

use crate::group::Group;
use crate::warm::join_ranges;
use crate::{Cache, Ssd};

const BUCKETS_A_TURN: u32 = 4096;

pub struct SsdHealth {
    pub id: DiskId,
    pub error: Option<Error>,
    pub error_count: u64,
    pub activity: Activity,
}

/// Why a cache has stopped serving.
pub(crate) struct Loss {
    pub error: Error,
    pub groups: Vec<GroupId>,
}

impl Cache {
    pub fn ssds(&self) -> Vec<Ssd> {
        self.all_groups().iter().flat_map(|group| group.ssds()).flatten().collect()
    }

    /// A list for each group.
    pub fn health(&self) -> Vec<Vec<SsdHealth>> {
        let of_group = |group: &Rc<Group>| {
            let sides = group.sides.borrow();
            let each = sides.iter().flatten();
            each.map(|side| SsdHealth {
                id: side.ssd.id,
                error: side.ssd.disk.clone().err(),
                error_count: side.error_count,
                activity: side.ssd.disk.as_ref().map(|ssd| ssd.disk.activity()).unwrap_or_default(),
            })
            .collect()
        };
        self.all_groups().iter().map(of_group).collect()
    }

    /// Fails for good once dirty data is out of reach, or after a panic. Nothing more is committed then.
    #[inline]
    pub fn check_running(&self) -> Result {
        let panic = || self.tasks.panic().map(|panic| ErrorKind::panicked(&panic));
        self.loss.borrow().as_ref().map(|loss| loss.error.clone()).or_else(panic).map_or(Ok(()), Err)
    }

    /// For a panic in a request, after which the index cannot be trusted.
    pub fn halt(&self, error: Error) {
        self.loss.borrow_mut().get_or_insert(Loss { error, groups: Vec::new() });
    }

    /// For an SSD that is known to have failed, although no request of this cache may have met that yet.
    pub fn fail_ssd(&self, id: DiskId, error: &Error) {
        for group in self.all_groups() {
            let side = group.ssds().iter().position(|ssd| ssd.as_ref().is_some_and(|ssd| ssd.id == id));
            side.into_iter().for_each(|side| group.put_out(side, error.clone()));
        }
    }

    /// Whether there is anything for [`Cache::accept_loss`] to give up.
    pub fn has_loss(&self) -> bool {
        self.loss.borrow().as_ref().map_or_else(|| self.has_damaged(), |loss| !loss.groups.is_empty())
    }

    /// Where [`Cache::accept_loss`] may bring older data back, in order.
    pub fn lost_ranges(&self) -> Vec<Range<u64>> {
        let mut ranges: Vec<_> = match &*self.loss.borrow() {
            Some(loss) => self
                .all_groups()
                .iter()
                .filter(|group| loss.groups.contains(&group.id))
                .flat_map(|group| group.dirty_map.get().ranges())
                .collect(),
            None => self.damaged().into_iter().map(|offset| offset..offset + self.geometry.sub_block_bytes).collect(),
        };
        join_ranges(&mut ranges);
        let size_bytes = self.setting.backing.size_bytes();
        ranges
            .into_iter()
            .map(|range| range.start..range.end.min(size_bytes))
            .filter(|range| !range.is_empty())
            .collect()
    }

    /// Gives up what [`Cache::lost_ranges`] lists. A cache that has stopped must then be opened anew.
    pub async fn accept_loss(&self) -> Result {
        let Some(lost) = self.loss.borrow().as_ref().map(|loss| loss.groups.clone()) else {
            return self.drop_damaged().await;
        };
        let _turn = self.recording.saving.acquire().await;
        let Some(mut record) = self.recording.saved.borrow().clone() else { return Ok(()) };
        record.revision += 1;
        for group in record.groups.iter_mut().filter(|group| lost.contains(&group.id)) {
            group.dirty = DirtyMap::default();
            group.sides.iter_mut().flatten().for_each(|side| side.trusted = false);
        }
        self.setting.anchor.save(Some(record.clone())).await?;
        self.recording.saved.replace(Some(record));
        self.loss.borrow_mut().iter_mut().for_each(|loss| loss.groups.clear());
        Ok(())
    }

    pub(crate) fn has_dirty(&self, group: usize) -> bool {
        self.policy.borrow().dirty(group) > 0
    }

    pub(crate) fn side_went_out(&self, number: usize, side: usize) {
        let group = self.group(number);
        if group.is_out() && self.has_dirty(number) {
            self.tidy_dirty_maps(false);
            self.stop_for(&group, &group.error());
            return self.spawn(async |cache| cache.record_loss().await);
        }
        if group.is_out() {
            self.policy.borrow_mut().set_capacity(number, 0);
            group.dirty_map.take();
            group.lately_dirty.take();
        }
        // The journal's last batch has one copy now, and only a later one would show that it was whole.
        group.journal.borrow_mut().restates_start = true;
        group.journal.borrow_mut().want_batch(false);
        self.recording.changes.ask();
        self.recording.ejections.ask();
        self.commit_later(true);
        self.wake_cleaner();
        self.spawn(async move |cache| cache.forget_side(&group, side).await);
    }

    pub(crate) fn stop_for(&self, group: &Group, cause: &Error) {
        let error = ErrorKind::DirtyDataUnreachable.because(if cause.kind == ErrorKind::NotEnoughSpace {
            format!("the file system that holds the cache's SSDs is full ({cause}); the data is safe, so make room there")
        } else {
            format!(
                "the cache holds data that is not on the hard disks, and cannot be read ({cause}); put its SSDs back, or accept the loss"
            )
        });
        self.loss.borrow_mut().get_or_insert(Loss { error, groups: Vec::new() }).groups.push(group.id);
        self.wake_cleaner();
    }

    /// Writes that no commit has covered should be asked about too, so the label gets the dirty maps, and only those.
    async fn record_loss(&self) {
        let _turn = self.recording.saving.acquire().await;
        let Some(mut record) = self.recording.saved.borrow().clone() else { return };
        for group in self.all_groups() {
            record
                .groups
                .iter_mut()
                .filter(|saved| saved.id == group.id)
                .for_each(|saved| saved.dirty = group.dirty_map.get());
        }
        if self.setting.anchor.save(Some(record.clone())).await.is_ok() {
            self.recording.saved.replace(Some(record));
        }
    }

    /// Takes a side off every entry, and drops the clean ones that it alone held.
    pub(crate) async fn forget_side(&self, group: &Rc<Group>, side: usize) {
        let (mut cursor, mut blocks) = (0, Vec::new());
        while cursor < hotblock_format::journal::LAP && self.is_current(group) && !self.tasks.stopping() {
            {
                let policy = &mut *self.policy.borrow_mut();
                for _ in 0..BUCKETS_A_TURN.min(policy.known_blocks() as u32 + 1) {
                    cursor = policy.sweep(cursor, group.number, &mut blocks);
                    for &block in &blocks {
                        policy.update(block, 0..policy.sub_blocks_a_block(), |entry| {
                            let entry =
                                entry.with_sides(entry.sides() & !(1 << side) | entry.sides() & group.trusted());
                            (entry.state() != State::Clean || entry.sides() != 0).then_some(entry)
                        });
                    }
                }
                self.free_released(policy);
            }
            next_turn().await;
        }
    }
}
