//! One history's background work. None of it is recorded, since each step leaves the history whole.

use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Device, ErrorKind, Result};
use hotblock_format::WriteTag;
use hotblock_rt::{Tasks, next_turn, now};

use super::histories::Histories;
use super::{EVERYTHING, History};

const RETRY_AFTER: Duration = Duration::from_secs(60);
/// Pages go home once hosts have left the disks alone for this long.
const QUIET_FOR: Duration = Duration::from_secs(1);
/// If they never do, it rests this many times as long as it has worked.
const REST_FACTOR: u32 = 30;
const LOOK_EVERY: Duration = Duration::from_millis(250);

pub(super) struct Tidier {
    pub histories: Rc<Histories>,
    pub history: Rc<History>,
}

impl Tidier {
    fn tasks(&self) -> &Tasks {
        &self.history.home.store.labels.tasks
    }

    pub async fn run(self) {
        let (history, mut retry_at) = (&self.history, None::<Duration>);
        while match retry_at {
            None => self.tasks().answer(&history.has_work).await,
            Some(at) => self.tasks().answer_or_after(&history.has_work, at.saturating_sub(now())).await,
        } && !history.home.is_deleted.get()
        {
            if retry_at.take_if(|at| now() >= *at).is_some() {
                history.has_garbage.set(true);
                history.untidy.borrow_mut().insert(EVERYTHING);
            }
            let outcomes = [self.collect_garbage().await, self.rehome().await, self.compact().await];
            if outcomes.iter().any(Result::is_err) {
                retry_at.get_or_insert(now() + RETRY_AFTER);
            }
        }
    }

    fn go_on(&self, goes_on: bool) -> Result {
        if goes_on {
            self.history.home.check_running()
        } else {
            Err(ErrorKind::Cancelled.because("the pool was closed"))
        }
    }

    pub(super) async fn pause(&self, duration: Duration) -> Result {
        self.go_on(self.tasks().pause(duration).await)
    }

    pub(super) async fn rest(&self, began: Duration) -> Result {
        next_turn().await;
        self.go_on(self.history.home.store.pace.rest(self.tasks(), began).await)
    }

    async fn collect_garbage(&self) -> Result {
        let history = &self.history;
        if !history.has_garbage.take() {
            return Ok(());
        }
        let merged = self.merge_unneeded().await;
        let _turn = self.histories.tidying.acquire().await;
        if history.is_retired.get() {
            history.home.make_thin(0, |_| ()).await?;
            history.zero(WriteTag::NEWEST, 0..history.home.size_bytes()).await?;
        }
        history.heap.trim().await.and(merged)
    }

    /// One pass over what is untidy. Freeing space comes first.
    async fn rehome(&self) -> Result {
        let (history, mut outcome, mut rest) = (&self.history, Ok(()), QUIET_FOR);
        for mut pages in history.untidy.take().iter() {
            while !pages.is_empty() && history.redirects.size().pages > 0 {
                let due_at = now() + rest;
                let is_quiet = || now() >= due_at || history.home.store.pace.has_been_idle_for(QUIET_FOR);
                loop {
                    outcome = outcome.and(self.collect_garbage().await);
                    if is_quiet() && history.home.may_gain_chunks() {
                        break;
                    }
                    self.pause(LOOK_EVERY).await?;
                }
                let (turn, began) = (self.histories.tidying.acquire().await, now());
                let (end, rehomed) = history.rehome_some(pages.clone()).await;
                (pages.start, outcome) = (end, outcome.and(rehomed).and(history.heap.trim().await));
                rest = QUIET_FOR.max((now() - began) * REST_FACTOR);
                drop(turn);
                next_turn().await;
                self.go_on(!self.tasks().stopping())?;
            }
        }
        outcome
    }
}
