//! The C interface over real files, on both I/O paths.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use hotblock::*;
use hotblock_block::{Buffer, MIB};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde_json::{Value, json};

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises hold for the system's allocator too.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The tests share a process, in which a virtual disk is open only once.
static LAST_DISK: AtomicU32 = AtomicU32::new(0);

struct Client {
    event_loop: Box<HbLoop>,
    disk: String,
    handle: u32,
}

impl Client {
    /// A 16 MiB adopted file with a `database` cache.
    fn open(folder: &Path, flags: u32) -> Self {
        let file = |name: &str, number: u8, bytes| {
            std::fs::File::create(folder.join(name)).unwrap().set_len(bytes).unwrap();
            json!({"id": format!("00000000-0000-0000-0000-0000000001{number:02}"), "path": folder.join(name)})
        };
        let disk = format!("00000000-0000-0000-0001-{:012}", LAST_DISK.fetch_add(1, Ordering::Relaxed));
        let mut client = Self { event_loop: hb_loop_open(flags).unwrap(), disk: disk.clone(), handle: 0 };
        let adopted = json!({"disk": file("hdd", 1, 16 * MIB), "name": "vd", "exclusive": false, "stateFile": folder.join("state")});
        let opened = client
            .command(json!({"command": "openVirtualDisk", "id": disk, "backing": {"adopted": adopted}, "ssds": []}));
        client.handle = opened["ok"]["handle"].as_u64().unwrap() as u32;
        let ssds = [file("ssd", 2, 64 * MIB)];
        let set = json!({"command": "setCache", "virtualDisk": disk, "settings": {"ioType": "database"}, "ssds": ssds, "wipe": false});
        assert_eq!(client.command(set)["ok"]["cache"]["state"], "online");
        client
    }

    fn finish(&self, mut requests: &[HbRequest]) -> HbCompletion {
        let mut completion = HbCompletion::default();
        loop {
            let (batch, count) = (requests.as_ptr(), std::mem::take(&mut requests).len() as u32);
            // SAFETY: the arrays are as long as stated, and callers keep their buffers until this returns.
            match unsafe { hb_loop_turn(&self.event_loop, batch, count, &mut completion, 1) } {
                0 => {}
                HB_TURN_AGAIN => continue,
                _ => return completion,
            }
            let fds = [hb_loop_event_fd(&self.event_loop), hb_loop_timer_fd(&self.event_loop)];
            // SAFETY: the loop keeps both open.
            let fds = fds.map(|fd| unsafe { BorrowedFd::borrow_raw(fd) });
            let patience = Timespec { tv_sec: 60, tv_nsec: 0 };
            let ready = poll(&mut fds.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)), Some(&patience));
            assert_ne!(ready, Ok(0), "the loop never asked for its next turn");
            let _ = fds.map(|fd| rustix::io::read(fd, &mut [0; 8]));
        }
    }

    fn command(&self, command: Value) -> Value {
        let text = command.to_string();
        // SAFETY: the text is as long as stated.
        unsafe { hb_loop_control(&self.event_loop, 7, text.as_ptr(), text.len() as u32) };
        let mut reply = vec![0; self.finish(&[]).reply_bytes as usize];
        // SAFETY: so is the reply.
        unsafe { hb_loop_take_reply(&self.event_loop, 7, reply.as_mut_ptr(), reply.len() as u32) };
        serde_json::from_slice(&reply).unwrap()
    }

    fn request(&self, operation: u16, offset_bytes: u64, data: &mut [u8]) -> u32 {
        let (buffer, length_bytes) = (data.as_mut_ptr().cast(), data.len() as u64);
        self.finish(&[HbRequest {
            tag: 1,
            offset_bytes,
            length_bytes,
            buffer,
            virtual_disk: self.handle,
            operation,
            flags: 0,
        }])
        .status
    }

    fn statistic(&self, name: &str) -> u64 {
        self.command(json!({"command": "statistics", "virtualDisk": self.disk}))["ok"][name].as_u64().unwrap()
    }

    fn warm(&self, data: &mut [u8]) {
        assert_eq!([HB_READ; 2].map(|read| self.request(read, 0, data)), [0; 2]);
        while self.statistic("populatingBytes") > 0 {
            std::thread::yield_now();
        }
    }
}

#[test]
fn data_comes_back_from_the_ssd_on_both_paths_whatever_the_alignment() {
    for flags in [0, HB_OPEN_THREADS] {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let client = Client::open(folder.path(), flags);
        let path = client.command(json!({"command": "status"}))["ok"]["ioPath"].take();
        assert!(flags == 0 || path == "threads");
        if flags == 0 && path == "threads" {
            eprintln!("NOT TESTED: io_uring is refused here");
        }
        let mut expected: Vec<u8> = (0..3 * MIB).map(|at| (at / 509) as u8).collect();
        assert_eq!(client.request(HB_WRITE, 512, &mut expected[512..]), 0);
        assert_eq!(client.request(HB_WRITE_ZEROES, 1024, &mut expected[1024..65536]), 0);
        assert_eq!(client.request(HB_FLUSH, 0, &mut []), 0);
        expected[..512].fill(0);
        expected[1024..65536].fill(0);
        let mut got = Buffer::zeroed(expected.len() + 1);
        client.warm(&mut got[1..]);
        got.fill(9);
        assert_eq!(client.request(HB_READ, 0, &mut got[1..]), 0);
        assert!(got[1..] == expected && std::fs::read(folder.path().join("hdd")).unwrap().starts_with(&expected));
        assert_eq!(client.statistic("readHitBytes"), 3 * MIB);
        hb_loop_close(Some(client.event_loop));
    }
}

#[test]
fn loops_share_an_ssd_and_keep_it_claimed_until_the_last_has_closed() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let id = |number: u8| format!("00000000-0000-0000-0000-0000000002{number:02}");
    let file = |number: u8, bytes| {
        let path = folder.path().join(id(number));
        std::fs::File::create(&path).unwrap().set_len(bytes).unwrap();
        json!({"id": id(number), "path": path})
    };
    let ssd = file(0, 64 * MIB);
    let join = |client: &mut Client, number: u8, min_bytes: u64| {
        let state = folder.path().join(format!("state{number}"));
        let adopted = json!({"disk": file(number, 16 * MIB), "name": "vd", "exclusive": true, "stateFile": state});
        client.command(
            json!({"command": "openVirtualDisk", "id": id(number), "backing": {"adopted": adopted}, "ssds": []}),
        );
        let share = json!({"sharedCache": id(9), "minBytes": min_bytes});
        let settings = json!({"ioType": "database", "mode": "write-back", "share": share});
        let set = client.command(
            json!({"command": "setCache", "virtualDisk": id(number), "settings": settings, "ssds": [], "wipe": false}),
        );
        assert_eq!(set["ok"]["cache"]["state"], "online", "{set}");
        client.handle = set["ok"]["handle"].as_u64().unwrap() as u32;
        assert_eq!(client.request(HB_WRITE, 0, &mut vec![number; MIB as usize]), 0);
        assert_eq!(client.request(HB_FLUSH, 0, &mut []), 0);
    };
    let holds = |client: &Client, number: u8| {
        let mut data = vec![0; MIB as usize];
        client.request(HB_READ, 0, &mut data) == 0 && data.iter().all(|byte| *byte == number)
    };
    let new_client = || Client { event_loop: hb_loop_open(0).unwrap(), disk: String::new(), handle: 0 };
    let is_busy =
        |client: &Client| client.command(json!({"command": "probeDisk", "path": ssd["path"]}))["ok"]["busy"] == true;

    let mut first = new_client();
    first.command(
        json!({"command": "setSharedCache", "id": id(9), "name": "s", "disks": [ssd], "mirror": false, "wipe": false}),
    );
    join(&mut first, 1, 0);
    let ((joined, has_joined), (closed, has_closed)) = (mpsc::channel(), mpsc::channel());
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut second = new_client();
            join(&mut second, 2, 24 * MIB);
            joined.send(()).unwrap();
            has_closed.recv().unwrap();
            assert!(holds(&second, 2) && is_busy(&second));
            hb_loop_close(Some(second.event_loop));
        });
        // Only its own loop can make the first tenant shrink.
        let closed = closed;
        while has_joined.recv_timeout(Duration::from_millis(10)) == Err(mpsc::RecvTimeoutError::Timeout) {
            assert!(holds(&first, 1));
        }
        hb_loop_close(Some(first.event_loop));
        closed.send(()).unwrap();
    });
    let last = new_client();
    assert!(!is_busy(&last));
    hb_loop_close(Some(last.event_loop));
}

#[test]
fn bad_requests_and_commands_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let mut client = Client::open(folder.path(), 0);
    assert!(hb_loop_open(0).is_none(), "a thread has one loop");
    assert_eq!(client.request(HB_READ, 1, &mut [0; 512]), 2);
    assert_eq!(client.request(99, 0, &mut [0; 512]), 2);
    assert_eq!(client.request(HB_WRITE, 16 * MIB, &mut [0; 512]), 3);
    assert_eq!(client.request(HB_DISCARD, u64::MAX - 511, &mut [0; 512]), 3);
    assert_eq!(client.command(json!({"command": "dance"}))["error"]["code"], "invalid-request");
    let probe = |path: &Path| client.command(json!({"command": "probeDisk", "path": path}));
    assert_eq!(probe(&folder.path().join("ssd"))["ok"]["busy"], true);
    assert_eq!(probe(&folder.path().join("none"))["error"]["code"], "disk-missing");
    assert_eq!(probe(folder.path())["error"]["code"], "not-supported");
    client.handle += 1;
    assert_eq!(client.request(HB_FLUSH, 0, &mut []), 5);
    hb_loop_close(Some(client.event_loop));
}

#[test]
fn a_hit_allocates_nothing() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let client = Client::open(folder.path(), 0);
    if client.command(json!({"command": "status"}))["ok"]["ioPath"] == "threads" {
        return eprintln!("NOT TESTED: io_uring is refused here, and the thread path does allocate");
    }
    let mut data = Buffer::zeroed(8192);
    client.warm(&mut data);
    let mut allocations = || {
        let before = ALLOCATIONS.get();
        assert_eq!(client.request(HB_READ, 0, &mut data), 0);
        ALLOCATIONS.get() - before
    };
    // Background work may fall into a turn here and there.
    assert!((0..1000).filter(|_| allocations() > 0).count() < 20);
    hb_loop_close(Some(client.event_loop));
}
