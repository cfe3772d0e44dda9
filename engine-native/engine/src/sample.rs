//! A virtual disk's sample of its workload, and the file that carries it over a restart.
//!
//! The file has the sample's length and its CRC-32C, as little-endian words of 4 bytes, and then the sample. Only advice
//! depends on it, so no host waits for it, and one that is torn or cannot be read counts as empty.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Access, Device, Disk, PAGE_BYTES, Pages, Platform, Result};
use hotblock_format::{checksum, take};
use hotblock_policy::Sampler;
use hotblock_rt::{Signal, Tasks};

/// The pause between saves doubles from the first of these to the second, to spare the data folder.
const FIRST_PAUSE: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);
const TIMEOUT: Duration = Duration::from_secs(3);
/// No sample is as long.
const LARGEST_FILE_BYTES: u64 = 8 << 20;

#[derive(Default)]
pub(crate) struct Sample {
    pub sampler: RefCell<Sampler>,
    tasks: Rc<Tasks>,
    is_loading: Cell<bool>,
    is_kept: Cell<bool>,
    done: Signal,
}

async fn open(platform: &dyn Platform, path: &str, size_bytes: u64) -> Result<Disk> {
    Ok(Disk::new(path, platform.open(path, Access::StateFile { size_bytes }).await?))
}

async fn load(platform: &dyn Platform, path: &str) -> Option<Sampler> {
    let file = open(platform, path, PAGE_BYTES).await.ok()?;
    let mut pages = Pages::new(file.size_bytes().min(LARGEST_FILE_BYTES) as usize);
    file.read(0, &mut pages).await.ok()?;
    let mut rest = &pages[..];
    let (length, sum) = (u32::from_le_bytes(take(&mut rest)?), u32::from_le_bytes(take(&mut rest)?));
    Sampler::load(rest.get(..length as usize).filter(|saved| checksum(saved) == sum)?, hotblock_rt::now())
}

async fn save(platform: &dyn Platform, path: &str, saved: &[u8]) -> Result {
    let mut bytes = [&(saved.len() as u32).to_le_bytes(), &checksum(saved).to_le_bytes(), saved].concat();
    bytes.resize(bytes.len().next_multiple_of(PAGE_BYTES as usize), 0);
    let file = open(platform, path, bytes.len() as u64).await?;
    file.write(0, &Pages::copy_of(&bytes)).await?;
    file.flush().await
}

impl Sample {
    /// What hosts ask for while the file is read gives way to what it holds.
    pub fn keep_in(self: &Rc<Self>, platform: Rc<dyn Platform>, path: String) {
        let this = Rc::clone(self);
        [&self.is_loading, &self.is_kept].iter().for_each(|flag| flag.set(true));
        self.tasks.spawn(async move {
            let (mut kept, mut pause) = (0, FIRST_PAUSE);
            if let Some(sampler) = load(&*platform, &path).await {
                kept = sampler.progress();
                this.sampler.replace(sampler);
            }
            this.end(&this.is_loading);
            loop {
                let goes_on = this.tasks.pause(pause).await;
                let progress = this.sampler.borrow().progress();
                if progress != kept {
                    let saved = this.sampler.borrow().save(hotblock_rt::now());
                    kept = save(&*platform, &path, &saved).await.map_or(kept, |()| progress);
                    pause = LONGEST_PAUSE.min(2 * pause);
                }
                if !goes_on {
                    return this.end(&this.is_kept);
                }
            }
        });
    }

    pub async fn loaded(&self) -> Sampler {
        self.done.until_or_after(TIMEOUT, || !self.is_loading.get()).await;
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
