//! A virtual disk's sample of its workload, and the file that carries it over a restart.
//!
//! The file has the sample's length and its CRC-32C, as little-endian words of 4 bytes, and then the sample. Only advice
//! depends on it, so no host waits for it, and one that is torn or cannot be read counts as empty.
//!
//! A sample takes megabytes, so it is in RAM only from a request on, and until hosts have been idle for a whole pause.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Access, Device, Disk, PAGE_BYTES, Pages, Platform, Result};
use hotblock_format::{checksum, take};
use hotblock_policy::Sampler;
use hotblock_rt::{Doorbell, Signal, Tasks, now};

/// The pause between saves doubles from the first of these to the second, to spare the data folder.
const FIRST_PAUSE: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);
const TIMEOUT: Duration = Duration::from_secs(3);
/// No sample is as long.
const LARGEST_FILE_BYTES: u64 = 8 << 20;
/// Of the requests that come while the file is read.
const MOST_WAITING: usize = 4096;

#[derive(Default)]
pub(crate) struct Sample {
    sampler: RefCell<Sampler>,
    tasks: Rc<Tasks>,
    /// The file has the sample, and `sampler` only the requests that are `waiting` to join it.
    is_away: Cell<bool>,
    waiting: RefCell<Vec<(hotblock_policy::Access, Range<u64>)>>,
    is_wanted: Doorbell,
    is_kept: Cell<bool>,
    done: Signal,
}

async fn open(platform: &dyn Platform, path: &str, size_bytes: u64) -> Result<Disk> {
    Ok(Disk::new(path, platform.open(path, Access::StateFile { size_bytes }).await?))
}

async fn load(platform: &dyn Platform, path: &str, as_of: Duration) -> Option<Sampler> {
    let file = open(platform, path, PAGE_BYTES).await.ok()?;
    let mut pages = Pages::new(file.size_bytes().min(LARGEST_FILE_BYTES) as usize);
    file.read(0, &mut pages).await.ok()?;
    let mut rest = &pages[..];
    let (length, sum) = (u32::from_le_bytes(take(&mut rest)?), u32::from_le_bytes(take(&mut rest)?));
    Sampler::load(rest.get(..length as usize).filter(|saved| checksum(saved) == sum)?, as_of)
}

async fn save(platform: &dyn Platform, path: &str, saved: &[u8]) -> Result {
    let mut bytes = [&(saved.len() as u32).to_le_bytes(), &checksum(saved).to_le_bytes(), saved].concat();
    bytes.resize(bytes.len().next_multiple_of(PAGE_BYTES as usize), 0);
    let file = open(platform, path, bytes.len() as u64).await?;
    file.write(0, &Pages::copy_of(&bytes)).await?;
    file.flush().await
}

impl Sample {
    #[inline]
    pub fn record(&self, access: hotblock_policy::Access, request: &Range<u64>, now: Duration) {
        self.sampler.borrow_mut().record(access, request, now);
        if self.is_away.get() {
            self.queue(access, request);
        }
    }

    #[cold]
    fn queue(&self, access: hotblock_policy::Access, request: &Range<u64>) {
        if self.waiting.borrow().len() < MOST_WAITING {
            self.waiting.borrow_mut().push((access, request.clone()));
        }
        self.is_wanted.ring();
    }

    pub fn keep_in(self: &Rc<Self>, platform: Rc<dyn Platform>, path: String) {
        let this = Rc::clone(self);
        [&self.is_away, &self.is_kept].iter().for_each(|flag| flag.set(true));
        self.tasks.spawn(async move {
            let (mut as_of, mut pause) = (now(), FIRST_PAUSE);
            while this.tasks.answer(&this.is_wanted).await || !this.waiting.borrow().is_empty() {
                let mut kept = this.fetch(&*platform, &path, as_of).await;
                loop {
                    let goes_on = this.tasks.pause(pause).await;
                    let progress = this.sampler.borrow().progress();
                    if progress == kept {
                        break;
                    }
                    as_of = now();
                    let saved = this.sampler.borrow().save(as_of);
                    kept = save(&*platform, &path, &saved).await.map_or(kept, |()| progress);
                    pause = LONGEST_PAUSE.min(2 * pause);
                    if !goes_on {
                        break;
                    }
                }
                this.sampler.take();
                this.is_wanted.clear();
                this.is_away.set(true);
            }
            this.end(&this.is_kept);
        });
    }

    /// Returns the progress that the file has.
    async fn fetch(&self, platform: &dyn Platform, path: &str, as_of: Duration) -> u64 {
        let (found, waiting) = (load(platform, path, as_of).await, self.waiting.take());
        let kept = found.as_ref().map_or(0, Sampler::progress);
        if let Some(mut sampler) = found {
            waiting.iter().for_each(|(access, request)| sampler.record(*access, request, now()));
            self.sampler.replace(sampler);
        }
        self.end(&self.is_away);
        kept
    }

    pub async fn loaded(&self) -> Sampler {
        self.is_wanted.ring();
        self.done.until_or_after(TIMEOUT, || !self.is_away.get()).await;
        self.sampler.borrow().clone()
    }

    /// The last save goes on beside the rest of a stop.
    pub fn begin_closing(&self) {
        self.tasks.begin_stop();
    }

    pub async fn closed(&self) {
        self.done.until_or_after(TIMEOUT, || !self.is_kept.get()).await;
    }

    fn end(&self, flag: &Cell<bool>) {
        flag.set(false);
        self.done.notify();
    }
}
