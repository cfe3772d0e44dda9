//! What befalls a cache's own SSDs, short of failing.

mod clearing;
mod copies;
mod hangs;
