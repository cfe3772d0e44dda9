//! Has the clones of one snapshot, in one shared cache, read what they have not overwritten from one cached copy.
//!
//! That copy is on the loop of the first of them. A lone clone does without it, and so does a read that the clone's own
//! cache holds. Whatever goes wrong with it, the clone reads for itself.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use hotblock_block::{Buffer, ErrorKind, Pages, Result};
use hotblock_cache::Cache;
use hotblock_format::VirtualDiskId;
use hotblock_rt::{join_all, lock};

use crate::loops::{Loops, Mailbox};
use crate::origin_cache::{OriginCache, OriginKey};
use crate::{Engine, VirtualDisk};

/// The clones that are open.
pub(crate) struct Siblings {
    key: OriginKey,
    tenant: VirtualDiskId,
    size_bytes: u64,
    home: Arc<Mailbox>,
    /// It changes under the lock of [`AllSiblings`].
    count: AtomicUsize,
}

pub(crate) type AllSiblings = Mutex<BTreeMap<OriginKey, Arc<Siblings>>>;

/// Those of one loop, by their tenants.
pub(crate) type OriginCaches = RefCell<BTreeMap<VirtualDiskId, Rc<OriginCache>>>;

/// One clone's way to the copy.
pub(crate) struct OriginLink {
    siblings: Arc<Siblings>,
    near: Option<Rc<OriginCache>>,
    here: Arc<Mailbox>,
    loops: Arc<Loops>,
}

impl OriginLink {
    /// Returns whether it was a hit.
    async fn read(&self, offset: u64, into: &mut Pages) -> Result<bool> {
        if let Some(near) = &self.near {
            return near.read(offset, into).await;
        }
        let (tenant, bytes) = (self.siblings.tenant, into.len());
        let read = self.siblings.home.ask(&self.here, async move |engine: Rc<Engine>| {
            let mut pages = Pages::new(bytes);
            let is_hit = engine.origin_cache(tenant)?.read(offset, &mut pages).await?;
            Ok((Buffer::copy_of(&pages), is_hit))
        });
        let (bytes, is_hit) = read.await?;
        into.copy_from_slice(&bytes);
        Ok(is_hit)
    }

    /// The last to leave takes the copy away.
    async fn leave(&self, clears: bool) {
        let Siblings { key, tenant, ref home, ref count, .. } = *self.siblings;
        {
            let all = &mut *lock(&self.loops.siblings);
            if count.fetch_sub(1, Ordering::Relaxed) > 1 {
                return;
            }
            all.remove(&key);
        }
        let close = async move |engine: Rc<Engine>| {
            engine.origin_cache(tenant)?.close(clears).await;
            engine.origin_caches.borrow_mut().remove(&tenant);
            Ok(())
        };
        // A loop that has stopped has closed it.
        let _ = home.ask(&self.here, close).await;
    }
}

impl VirtualDisk {
    /// The way to the shared copy, if that may serve this read. Whether the clone has overwritten it is yet to be seen.
    #[inline]
    pub(crate) fn origin_for(&self, cache: Option<&Cache>, range: &Range<u64>) -> Option<Rc<OriginLink>> {
        let origin = self.origin.borrow();
        let is_shared = |link: &&Rc<OriginLink>| {
            link.siblings.count.load(Ordering::Relaxed) > 1
                && range.end <= link.siblings.size_bytes
                && !self.overwritten.is_known_to_touch(range)
                && cache.is_some_and(|cache| !cache.holds(range))
        };
        origin.as_ref().filter(is_shared).cloned()
    }

    /// Returns whether it has served the read.
    pub(crate) async fn read_origin(
        &self,
        link: &OriginLink,
        cache: &Cache,
        offset: u64,
        into: &mut Pages,
    ) -> Result<bool> {
        let (range, key) = (offset..offset + into.len() as u64, link.siblings.key);
        let Some(pooled) = self.store.pooled().filter(|pooled| pooled.pool == key.pool) else { return Ok(false) };
        if pooled.peek().origin() != Some(key.origin) || self.overwritten.touches(&range, cache, &pooled).await {
            return Ok(false);
        }
        match link.read(offset, into).await {
            Ok(true) => self.env.counters.read_hit_bytes.add(range.end - range.start),
            Ok(false) => self.store.read_bytes.add(range.end - range.start),
            Err(error) if into.is_lost() => return Err(ErrorKind::Cancelled.because(error)),
            Err(_) => return Ok(false),
        }
        Ok(true)
    }

    /// Unless it `clears` the copy's space, a stop need not wait for that.
    pub(crate) async fn leave_origin(&self, clears: bool) {
        if let Some(link) = self.origin.take() {
            link.leave(clears).await;
        }
    }
}

impl Engine {
    /// Has a virtual disk share its origin if it is a clone in a shared cache, and the copy follow that cache's SSDs. The
    /// caller has its turn.
    pub(crate) async fn share_origin(&self, disk: &VirtualDisk) {
        let wanted = disk.store.pooled().zip(disk.cache().and(disk.tenancy())).and_then(|(pooled, tenancy)| {
            let key = OriginKey { shared: tenancy.shared.id, pool: pooled.pool, origin: pooled.peek().origin()? };
            Some((key, pooled))
        });
        let present = disk.origin.borrow().clone();
        if let Some(link) = present.filter(|link| wanted.as_ref().is_some_and(|(key, _)| *key == link.siblings.key)) {
            let tenant = link.siblings.tenant;
            let follow = async move |engine: Rc<Self>| {
                let _: () = engine.origin_cache(tenant)?.follow().await;
                Ok(())
            };
            let _ = link.siblings.home.ask(self.mailbox(), follow).await;
            return;
        }
        disk.leave_origin(true).await;
        let Some((key, pooled)) = wanted.filter(|_| !self.is_closing.get()) else { return };
        let Ok(size_bytes) = pooled.link.call(async move |pool| pool.origin_bytes(key.origin)).await else { return };
        let (here, loops) = (Arc::clone(self.mailbox()), Arc::clone(&self.loops));
        let first = || {
            let tenant = VirtualDiskId::from_random(self.platform.random_bytes());
            let cache = OriginCache::new(self.this.clone(), key, tenant, size_bytes, Rc::clone(&disk.env.disk_profile));
            self.origin_caches.borrow_mut().insert(tenant, Rc::new(cache));
            Arc::new(Siblings { key, tenant, size_bytes, home: Arc::clone(&here), count: AtomicUsize::new(0) })
        };
        let siblings = {
            let all = &mut *lock(&self.loops.siblings);
            let siblings = all.entry(key).or_insert_with(first);
            siblings.count.fetch_add(1, Ordering::Relaxed);
            Arc::clone(siblings)
        };
        let near = self.origin_cache(siblings.tenant).ok();
        disk.origin.replace(Some(Rc::new(OriginLink { siblings, near, here, loops })));
    }

    /// For when a pool has corrected data.
    pub(crate) async fn forget_origins_in(&self, pool: hotblock_format::PoolId) {
        let all: Vec<_> = lock(&self.loops.siblings).values().filter(|it| it.key.pool == pool).cloned().collect();
        let forget = |siblings: &Arc<Siblings>| {
            let tenant = siblings.tenant;
            siblings.home.ask(self.mailbox(), async move |engine: Rc<Self>| {
                let _: () = engine.origin_cache(tenant)?.forget().await;
                Ok(())
            })
        };
        join_all(all.iter().map(forget)).await;
    }

    /// Clones on other loops read for themselves from then on.
    pub(crate) async fn close_origin_caches(&self) {
        join_all(self.origin_caches.take().values().map(|cache| cache.close(false))).await;
    }

    fn origin_cache(&self, tenant: VirtualDiskId) -> Result<Rc<OriginCache>> {
        let found = self.origin_caches.borrow().get(&tenant).cloned();
        found.ok_or_else(|| ErrorKind::Offline.because("the clones' cache is closed"))
    }
}
