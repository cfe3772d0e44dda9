//! What a thin virtual disk may reserve without waiting for its pool on another loop.
//!
//! - Credit that the pool has given is here, is being redeemed, or waits to be returned with the next report.
//! - The pool ends promises only in reviews, and changes their terms only with the record. Both begin here, and first
//!   revoke what they may end. A grant that was asked for before that is void.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::Result;
use hotblock_format::{CHUNK_BYTES, VirtualDiskId};
use hotblock_pool::{CHUNKS_A_GRANT, Grant, GrantReport, LayeredVolume};
use hotblock_rt::Tasks;

use crate::pooled::PoolLink;

pub(crate) struct Grants {
    link: PoolLink,
    id: VirtualDiskId,
    /// As [`Grant::sure`], by the number of the first chunk.
    sure: RefCell<BTreeMap<u64, u64>>,
    credit: Cell<u64>,
    void_credit: Cell<u64>,
    /// All that was ever reserved, how far that may go, and from where on more is asked for.
    reserved_bytes: Cell<u64>,
    limit_bytes: Cell<u64>,
    renew_at_bytes: Cell<u64>,
    /// Since the last review ended.
    is_used: Cell<bool>,
    revocations: Cell<u64>,
    suspensions: Cell<usize>,
    renewals: Rc<Tasks>,
}

/// How things stood when a grant was asked for.
#[derive(Clone, Copy)]
struct Application {
    offset: u64,
    dirty_bytes: u64,
    reserved_bytes: u64,
    revocations: u64,
}

pub(crate) struct Suspension<'a>(&'a Grants);

impl Drop for Suspension<'_> {
    fn drop(&mut self) {
        self.0.suspensions.update(|count| count - 1);
        self.0.revoke();
    }
}

/// Its key and its bit among those that are sure.
#[inline]
fn place_of(chunk: u64) -> (u64, u64) {
    (chunk - chunk % CHUNKS_A_GRANT, 1 << (chunk % CHUNKS_A_GRANT))
}

impl Grants {
    pub fn new(link: PoolLink, id: VirtualDiskId) -> Rc<Self> {
        let (sure, credit, void_credit, reserved_bytes, limit_bytes, renew_at_bytes) = Default::default();
        let (is_used, revocations, suspensions, renewals) = Default::default();
        Rc::new(Self {
            link,
            id,
            sure,
            credit,
            void_credit,
            reserved_bytes,
            limit_bytes,
            renew_at_bytes,
            is_used,
            revocations,
            suspensions,
            renewals,
        })
    }

    /// As [`LayeredVolume::reserve`], if the grants are enough. Otherwise the caller must [ask](Grants::ask).
    #[inline]
    pub fn try_reserve(self: &Rc<Self>, range: &Range<u64>, dirty_bytes: u64) -> bool {
        let reserved_bytes = self.reserved_bytes.get() + (range.end - range.start);
        let is_sure = |(key, bit)| self.sure.borrow().get(&key).is_some_and(|sure| sure & bit != 0);
        let chunks = range.start / CHUNK_BYTES..range.end.div_ceil(CHUNK_BYTES);
        let bought: Vec<_> = chunks.filter(|&chunk| !is_sure(place_of(chunk))).collect();
        if (dirty_bytes > 0 && reserved_bytes > self.limit_bytes.get()) || bought.len() as u64 > self.credit.get() {
            return false;
        }
        self.is_used.set(true);
        self.reserved_bytes.set(reserved_bytes);
        if !bought.is_empty() || (dirty_bytes > 0 && reserved_bytes >= self.renew_at_bytes.get()) {
            self.renew(bought, self.application(range.start, dirty_bytes));
        }
        true
    }

    /// Spends credit on these chunks, and has that and the limit topped up behind the write.
    fn renew(self: &Rc<Self>, bought: Vec<u64>, application: Application) {
        self.credit.update(|credit| credit - bought.len() as u64);
        for (key, bit) in bought.iter().copied().map(place_of) {
            *self.sure.borrow_mut().entry(key).or_default() |= bit;
        }
        self.renew_at_bytes.set(u64::MAX);
        let this = Rc::clone(self);
        self.renewals.spawn(async move {
            let renew = async move |volume: &LayeredVolume| {
                volume.redeem(&bought).await;
                Ok(volume.grant(application.offset))
            };
            // A pool that has closed keeps the allowance.
            this.accept(this.call(renew).await.ok().flatten(), application);
        });
    }

    /// Waits for the pool to reserve the range.
    pub async fn ask(&self, range: Range<u64>, dirty_bytes: u64) -> Result {
        self.is_used.set(true);
        self.reserved_bytes.update(|bytes| bytes + (range.end - range.start));
        let (application, wants_grant) = (self.application(range.start, dirty_bytes), self.suspensions.get() == 0);
        let reserve = async move |volume: &LayeredVolume| {
            if let Some(reserving) = volume.reserve(range, dirty_bytes) {
                reserving.await?;
            }
            Ok(wants_grant.then(|| volume.grant(application.offset)).flatten())
        };
        self.call(reserve).await.map(|grant| self.accept(grant, application))
    }

    fn application(&self, offset: u64, dirty_bytes: u64) -> Application {
        let (reserved_bytes, revocations) = (self.reserved_bytes.get(), self.revocations.get());
        Application { offset, dirty_bytes, reserved_bytes, revocations }
    }

    fn accept(&self, grant: Option<Grant>, application: Application) {
        let Some(grant) = grant else { return };
        if application.revocations != self.revocations.get() {
            return self.void_credit.update(|credit| credit + grant.credit);
        }
        self.credit.update(|credit| credit + grant.credit);
        *self.sure.borrow_mut().entry(place_of(application.offset / CHUNK_BYTES).0).or_default() |= grant.sure;
        // With none, the caller did not say how much is dirty.
        if application.dirty_bytes > 0 {
            let room_bytes = grant.dirty_bytes.saturating_sub(application.dirty_bytes);
            self.limit_bytes.update(|limit| limit.max(application.reserved_bytes.saturating_add(room_bytes)));
        }
        self.renew_at_bytes.set(self.reserved_bytes.get().midpoint(self.limit_bytes.get()));
    }

    fn revoke(&self) {
        self.revocations.update(|count| count + 1);
        self.sure.take();
        self.limit_bytes.set(0);
        self.void_credit.update(|credit| credit + self.credit.take());
    }

    /// Every write asks for as long as this is held.
    pub fn suspend(&self) -> Suspension<'_> {
        self.suspensions.update(|count| count + 1);
        self.revoke();
        Suspension(self)
    }

    /// The caller must have the pool take it.
    pub fn report(&self) -> GrantReport {
        GrantReport { is_used: self.is_used.get(), returned_credit: self.void_credit.take() }
    }

    async fn call<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(&LayeredVolume) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (id, report) = (self.id, self.report());
        self.link.call(async move |pool| work(&*pool.volume(id).inspect(|it| it.take_report(report))?).await).await
    }

    /// See [`LayeredVolume::begin_review`].
    pub async fn begin_review(&self, thorough: bool) -> Result<Vec<u64>> {
        let promised = self.call(async move |volume| Ok(volume.begin_review(thorough))).await?;
        self.revocations.update(|count| count + u64::from(!promised.is_empty()));
        for (key, bit) in promised.iter().map(|offset| place_of(offset / CHUNK_BYTES)) {
            self.sure.borrow_mut().entry(key).and_modify(|sure| *sure &= !bit);
        }
        Ok(promised)
    }

    /// See [`LayeredVolume::end_review`].
    pub async fn end_review(&self, unneeded: Vec<u64>, is_clean: bool) -> Result<bool> {
        let is_used = self.is_used.take();
        if !is_used {
            self.revoke();
        }
        self.call(async move |volume| {
            volume.take_report(GrantReport { is_used, returned_credit: 0 });
            volume.end_review(&unneeded, is_clean).await
        })
        .await
    }

    /// Before the virtual disk is detached, which ends all its credit.
    pub async fn close(&self) {
        self.renewals.stop().await;
        self.revoke();
        self.void_credit.set(0);
    }
}
