//! The C interface. `include/hotblock.h` is generated from this file; a test keeps the two alike.

mod event_loop;
mod replay;

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use event_loop::HbLoop;
pub use replay::*;

/// The service and the engine must agree on it.
pub const HB_ABI_VERSION: u32 = 2;

/// For `hb_loop_open`: use threads even where io_uring works.
pub const HB_OPEN_THREADS: u32 = 1;

pub const HB_READ: u16 = 0;
pub const HB_WRITE: u16 = 1;
/// Covers every write completed before it on that virtual disk.
pub const HB_FLUSH: u16 = 2;
/// The range reads as zeros afterwards, or, where that would be slow, stays as it is.
pub const HB_DISCARD: u16 = 3;
pub const HB_WRITE_ZEROES: u16 = 4;
/// The buffer holds `length_bytes` to compare, then as many to write. No other change comes between the two.
/// On a mismatch the status is 21, nothing is written, and the second half of the buffer gets what the disk holds.
pub const HB_COMPARE_AND_WRITE: u16 = 5;
/// The buffer gets two `uint64_t`: the length of the range's first stretch, which may be cut short,
/// and 1 if that is a hole, which takes no space and reads as zeros.
pub const HB_MAP: u16 = 6;

/// The change is durable when it completes.
pub const HB_FLAG_FUA: u16 = 1;
/// `HB_WRITE_ZEROES` fails with status 7, changing nothing, where it would be slow.
pub const HB_FLAG_FAST_ZERO: u16 = 2;

/// Added to a status if an SSD that hangs still has the buffer. It then stays the engine's, and so does the tag, until
/// a second completion, whose status is `HB_RETURNED`. Such a read has failed, and is to be made again with another buffer.
pub const HB_KEPT: u32 = 1 << 30;
pub const HB_RETURNED: u32 = 1 << 29;

/// Added to the result of `hb_loop_turn` when more can be done at once.
pub const HB_TURN_AGAIN: u32 = 1 << 30;

/// Offsets and lengths are multiples of 512. A read or a write is at most 32 MiB.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct HbRequest {
    /// Comes back in the completion.
    pub tag: u64,
    pub offset_bytes: u64,
    pub length_bytes: u64,
    /// For an operation with data; the engine's until the completion. One aligned to 4096 is not copied.
    pub buffer: *mut c_void,
    /// The `handle` that `openVirtualDisk` replied with.
    pub virtual_disk: u32,
    pub operation: u16,
    pub flags: u16,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct HbCompletion {
    pub tag: u64,
    /// 0 success, 1 I/O error, 2 invalid, 3 out of range, 4 no space, 5 offline, 7 not supported, 25 read-only;
    /// any other is an error too. A command's is always 0: its reply tells.
    pub status: u32,
    /// The length of a command's reply; 0 for a request.
    pub reply_bytes: u32,
}

const _: () = assert!(size_of::<HbRequest>() == 40 && size_of::<HbCompletion>() == 16);

#[unsafe(no_mangle)]
pub extern "C" fn hb_abi_version() -> u32 {
    HB_ABI_VERSION
}

/// Opens this thread's loop, or returns NULL. Every later call on it must come from this thread.
#[unsafe(no_mangle)]
pub extern "C" fn hb_loop_open(flags: u32) -> Option<Box<HbLoop>> {
    catch_unwind(|| HbLoop::open(flags & HB_OPEN_THREADS == 0)).ok().flatten().map(Box::new)
}

/// Poll this for input, edge-triggered, and call `hb_loop_turn` when it fires. Never read or close it.
#[unsafe(no_mangle)]
pub extern "C" fn hb_loop_event_fd(event_loop: &HbLoop) -> i32 {
    event_loop.fds()[0]
}

/// To be polled like `hb_loop_event_fd`.
#[unsafe(no_mangle)]
pub extern "C" fn hb_loop_timer_fd(event_loop: &HbLoop) -> i32 {
    event_loop.fds()[1]
}

/// Takes all the requests, does what can be done without blocking, and returns how many completions
/// it has stored. With `HB_TURN_AGAIN`, answer those and call again without waiting for a descriptor.
/// The caller bounds the requests in flight.
///
/// # Safety
/// The arrays are aligned, and hold `count` and `capacity` elements. Each buffer stays valid, and untouched by the
/// caller, until its request's last completion has been returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hb_loop_turn(
    event_loop: &HbLoop,
    requests: *const HbRequest,
    count: u32,
    completions: *mut HbCompletion,
    capacity: u32,
) -> u32 {
    if count > 0 {
        // SAFETY: the caller vouches for the array and for the buffers.
        unsafe { event_loop.submit(std::slice::from_raw_parts(requests, count as usize)) };
    }
    let (stored, again) = event_loop.turn(capacity.min(HB_TURN_AGAIN - 1) as usize, |position, done| {
        // SAFETY: `position` stays below `capacity`, which the caller vouches for.
        unsafe { completions.add(position).write_unaligned(done) }
    });
    stored as u32 + if again { HB_TURN_AGAIN } else { 0 }
}

/// Starts a command, given as JSON. Call `hb_loop_turn` next; a completion with this tag ends it.
///
/// # Safety
/// `json` is not NULL, and holds `json_bytes` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hb_loop_control(event_loop: &HbLoop, tag: u64, json: *const u8, json_bytes: u32) {
    // SAFETY: the caller's promise.
    event_loop.control(tag, unsafe { std::slice::from_raw_parts(json, json_bytes as usize) }.to_vec());
}

/// Returns the length of a completed command's reply. If that fits, it is copied and forgotten.
///
/// # Safety
/// `into` is not NULL, and has room for `capacity` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hb_loop_take_reply(event_loop: &HbLoop, tag: u64, into: *mut u8, capacity: u32) -> u32 {
    // SAFETY: the caller's promise.
    event_loop.take_reply(tag, unsafe { std::slice::from_raw_parts_mut(into, capacity as usize) })
}

/// Closes and flushes what is open, and frees the loop. It gives up on silent disks after 20 seconds;
/// buffers of requests that never completed must then stay valid until the process ends.
#[unsafe(no_mangle)]
pub extern "C" fn hb_loop_close(event_loop: Option<Box<HbLoop>>) {
    // There is nobody left to tell of a panic.
    let _ = catch_unwind(AssertUnwindSafe(|| event_loop.map(|event_loop| event_loop.close())));
}
