//! The C interface for replaying a trace through the cache's policy. It needs no loop, and any one thread at a time
//! may use a replay.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hotblock_block::{ErrorKind, Result};
use hotblock_engine::TraceReplay;
use serde_json::json;

pub struct HbReplay {
    replay: Result<TraceReplay>,
    /// Kept until more is fed, since advice takes seconds.
    report: Option<Vec<u8>>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct HbTraceRequest {
    pub offset_bytes: u64,
    pub length_bytes: u32,
    /// `HB_READ` or `HB_WRITE`.
    pub operation: u32,
}

const _: () = assert!(size_of::<HbTraceRequest>() == 16);

/// Takes `{"settings": {"ioType": ..., "sizeBytes": ...}, "advise": false}`, with the settings of `setCache`.
/// It never returns NULL: `hb_replay_report` tells of bad settings.
///
/// # Safety
/// `json` is not NULL, and holds `json_bytes` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hb_replay_open(json: *const u8, json_bytes: u32) -> Box<HbReplay> {
    // SAFETY: the caller's promise.
    let order = unsafe { std::slice::from_raw_parts(json, json_bytes as usize) };
    Box::new(HbReplay { replay: guarded(|| TraceReplay::new(order)).flatten(), report: None })
}

/// Returns how many requests it took. It stops at one that ends beyond 4 PiB, and takes none after an error.
///
/// # Safety
/// `requests` holds `count` elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hb_replay_feed(replay: &mut HbReplay, requests: *const HbTraceRequest, count: u32) -> u32 {
    let Ok(running) = &mut replay.replay else { return 0 };
    replay.report = None;
    // SAFETY: the caller vouches for the array.
    let each = (0..count as usize).map(|position| unsafe { requests.add(position).read_unaligned() });
    let is_write = |request: &HbTraceRequest| request.operation == u32::from(crate::HB_WRITE);
    let taken = guarded(|| {
        each.take_while(|each| running.request(is_write(each), each.offset_bytes, each.length_bytes.into())).count()
    });
    taken.map_err(|error| replay.replay = Err(error)).unwrap_or(0) as u32
}

/// Returns the length of the figures so far, as JSON in the shape of a command's reply. If that fits, it is copied.
///
/// # Safety
/// `into` is not NULL, and has room for `capacity` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hb_replay_report(replay: &mut HbReplay, into: *mut u8, capacity: u32) -> u32 {
    let report = replay.report.get_or_insert_with(|| {
        let reply = match replay.replay.as_ref().map_err(Clone::clone).and_then(|running| guarded(|| running.report()))
        {
            Ok(report) => json!({ "ok": report }),
            Err(error) => json!({ "error": { "code": error.kind.code(), "detail": error.to_string() } }),
        };
        reply.to_string().into_bytes()
    });
    // SAFETY: the caller's promise.
    let into = unsafe { std::slice::from_raw_parts_mut(into, capacity as usize) };
    into.get_mut(..report.len()).into_iter().for_each(|place| place.copy_from_slice(report));
    report.len() as u32
}

#[unsafe(no_mangle)]
pub extern "C" fn hb_replay_close(replay: Option<Box<HbReplay>>) {
    drop(replay);
}

fn guarded<T>(work: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| ErrorKind::Internal.because("the replay met a fault of its own"))
}
