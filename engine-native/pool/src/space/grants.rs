//! Lets a thin virtual disk's cache on another loop take dirty data without asking first.
//!
//! A grant names chunks that are sure to have room, and gives *credit*: chunks of the stored allowance that nothing else
//! takes. The cache spends one on any other chunk, and has it redeemed afterwards. So the allowance covers its dirty data at
//! every moment, also after a crash.

use hotblock_format::CHUNK_BYTES;

use crate::LayeredVolume;

pub const CHUNKS_A_GRANT: u64 = u64::BITS as u64;
/// It lasts a deep queue of first writes until more has come.
const MOST_CREDIT: u64 = 64;

/// It holds until the virtual disk's record changes, or a review ends that has found no use of it.
pub struct Grant {
    /// A bit for each chunk from a multiple of [`CHUNKS_A_GRANT`] on. A chunk that a review names is not sure any more.
    pub sure: u64,
    /// Beside what earlier grants gave.
    pub credit: u64,
    /// The most that is dirty now and becomes dirty later, together.
    pub dirty_bytes: u64,
}

/// What the holder of grants tells the pool before anything else.
#[derive(Clone, Copy, Default)]
pub struct GrantReport {
    pub is_used: bool,
    pub returned_credit: u64,
}

impl LayeredVolume {
    /// For the chunks around an offset. Nothing unless [`LayeredVolume::reserve`] has succeeded lately.
    pub fn grant(&self, offset: u64) -> Option<Grant> {
        let (home, promises, account) = (&self.home, &self.home.promises, &self.home.account);
        if !promises.is_thin.get() || !promises.are_relied_on.get() || !home.is_covered(0) {
            return None;
        }
        let is_sure = |chunk: u64| {
            chunk < account.in_extents.get()
                || matches!(home.maps().peek(account.map, chunk), Some(Some(_)))
                || (account.promised.borrow().contains(&chunk) && !promises.in_review.borrow().contains(&chunk))
        };
        let first = offset / CHUNK_BYTES / CHUNKS_A_GRANT * CHUNKS_A_GRANT;
        let sure = (0..CHUNKS_A_GRANT).filter(|bit| is_sure(first + bit)).fold(0, |sure, bit| sure | 1 << bit);
        // An allowance for the whole virtual disk covers any credit.
        let unused = match promises.stored.get() {
            stored if stored >= account.chunks.get() => MOST_CREDIT,
            stored => stored - home.needed_allowance(0),
        };
        let credit = MOST_CREDIT.saturating_sub(promises.credit.get()).min(unused);
        promises.credit.update(|before| before + credit);
        let dirty_bytes = self.history.get().map_or(u64::MAX, |history| history.sure_dirty_bytes());
        Some(Grant { sure, credit, dirty_bytes })
    }

    /// Turns a credit for each of these chunks into a promise, if it is a hole or may be one.
    pub async fn redeem(&self, chunks: &[u64]) {
        let (home, _turn) = (&self.home, self.home.claiming.acquire().await);
        for &chunk in chunks {
            let address = home.maps().address_of(home.account.map, chunk).await;
            if chunk >= home.account.in_extents.get() && !matches!(address, Ok(Some(_))) {
                home.note_hole(chunk);
            }
            home.promises.credit.update(|credit| credit.saturating_sub(1));
        }
    }

    pub fn take_report(&self, report: GrantReport) {
        let promises = &self.home.promises;
        promises.is_quiet.update(|is_quiet| is_quiet && !report.is_used);
        promises.credit.update(|credit| credit.saturating_sub(report.returned_credit));
    }
}
