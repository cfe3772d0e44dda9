//! Where things are that pass from one loop to another.
//!
//! A thing has one place at most. It is never visited and in transit at the same time: a visit waits for a transit, and a
//! transit is refused during a visit.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::sync::{Mutex, lock};
use crate::{Answer, WakeLoop};

struct Entry<P> {
    place: Option<Arc<P>>,
    visitors: usize,
    /// Present during a transit.
    waiting: Option<Vec<Answer<()>>>,
}

pub struct Directory<K, P>(Mutex<BTreeMap<K, Entry<P>>>);

/// Keeps a thing from being taken to another place. It may still leave, or enter.
pub struct Visit<'a, K: Copy + Ord, P> {
    directory: &'a Directory<K, P>,
    key: K,
    /// When the visit began.
    pub place: Option<Arc<P>>,
}

/// Keeps visitors waiting while a thing leaves one place and enters another.
pub struct Transit<'a, K: Copy + Ord, P> {
    directory: &'a Directory<K, P>,
    key: K,
    pub from: Arc<P>,
}

impl<K, P> Default for Directory<K, P> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<P> Entry<P> {
    fn is_at(&self, place: &Arc<P>) -> bool {
        self.place.as_ref().is_some_and(|own| Arc::ptr_eq(own, place))
    }
}

impl<K: Copy + Ord, P> Directory<K, P> {
    fn edit<T>(&self, key: K, edit: impl FnOnce(&mut Entry<P>) -> T) -> T {
        let entries = &mut *lock(&self.0);
        let entry = entries.entry(key).or_insert(Entry { place: None, visitors: 0, waiting: None });
        let outcome = edit(entry);
        if entry.place.is_none() && entry.visitors == 0 && entry.waiting.is_none() {
            entries.remove(&key);
        }
        outcome
    }

    /// Returns false if it has another place.
    pub fn enter(&self, key: K, place: &Arc<P>) -> bool {
        self.edit(key, |entry| Arc::ptr_eq(entry.place.get_or_insert_with(|| Arc::clone(place)), place))
    }

    pub fn leave(&self, key: K, place: &Arc<P>) {
        self.edit(key, |entry| entry.place.take_if(|own| Arc::ptr_eq(own, place)));
    }

    pub fn all_at(&self, place: &Arc<P>) -> Vec<K> {
        lock(&self.0).iter().filter(|(_, entry)| entry.is_at(place)).map(|(key, _)| *key).collect()
    }

    /// `wake` is that of the caller's loop.
    pub async fn visit(&self, key: K, wake: &WakeLoop) -> Visit<'_, K, P> {
        loop {
            let admission = self.edit(key, |entry| {
                let Some(waiting) = &mut entry.waiting else {
                    entry.visitors += 1;
                    return Ok(entry.place.clone());
                };
                let (answer, arrival) = Answer::expect(wake);
                waiting.push(answer);
                Err(arrival)
            });
            match admission {
                Ok(place) => return Visit { directory: self, key, place },
                Err(arrival) => arrival.await,
            }
        }
    }

    /// Nothing if it has no place, has a visitor, or is in transit.
    pub fn begin_transit(&self, key: K) -> Option<Transit<'_, K, P>> {
        let from = self.edit(key, |entry| {
            let from = entry.place.clone().filter(|_| entry.visitors == 0 && entry.waiting.is_none())?;
            entry.waiting = Some(Vec::new());
            Some(from)
        })?;
        Some(Transit { directory: self, key, from })
    }
}

impl<K: Copy + Ord, P> Drop for Visit<'_, K, P> {
    fn drop(&mut self) {
        self.directory.edit(self.key, |entry| entry.visitors -= 1);
    }
}

impl<K: Copy + Ord, P> Drop for Transit<'_, K, P> {
    fn drop(&mut self) {
        let waiting = self.directory.edit(self.key, |entry| entry.waiting.take());
        waiting.into_iter().flatten().for_each(|answer| answer.give(()));
    }
}
