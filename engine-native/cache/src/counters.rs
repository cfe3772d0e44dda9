//! A virtual disk's totals, which outlast its caches.

use hotblock_block::Counter;

#[derive(Clone, Default)]
pub struct Counters {
    pub read_hit_bytes: Counter,
    pub prefetch_hit_bytes: Counter,
    pub warmed_bytes: Counter,
    pub ssd_write_bytes: Counter,
    pub checksum_errors: Counter,
}
