//! One appliance with one virtual disk, driven as the service and a host would drive it.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use hotblock_block::{ErrorKind, MIB, Pages, Result, SECTOR_BYTES, ZeroMode, split_at_multiples};
use hotblock_engine::{Engine, Request, VirtualDisk};
use hotblock_rt::join_all;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::World;
use crate::model::{Ending, Model, SECTOR, content};

/// Disks are named `hdd…` and `ssd…`.
pub struct Rig {
    pub world: Rc<World>,
    pub model: RefCell<Model>,
    pub size_bytes: u64,
    pub raid: &'static str,
    pub hdds: Vec<String>,
    pub ssds: Vec<String>,
    /// Whether the first hard disk is adopted, instead of all being pooled.
    pub adopted: bool,
    pub exclusive: Cell<bool>,
    /// As an export by default: each write that a workload has acknowledged must outlast a crash.
    pub durable_writes: Cell<bool>,
    /// Whether starts take the cache from its SSDs, for want of a state file.
    pub imports: Cell<bool>,
    /// Whether starts open the virtual disk on another loop than its pool's.
    pub is_far: Cell<bool>,
    /// The pool's state file.
    state_file: Option<&'static str>,
    /// The pool is on the first.
    engines: RefCell<Option<[Rc<Engine>; 2]>>,
    handle: Cell<u32>,
}

impl Rig {
    pub const POOL: Uuid = Uuid::from_u128(1);
    pub const VIRTUAL_DISK: Uuid = Uuid::from_u128(2);

    /// Each disk is its size and its sector's. Makes the virtual disk; an adopted one is all of its disk.
    pub fn new(world: &Rc<World>, hdds: &[(u64, u64)], ssds: &[(u64, u64)], size_bytes: Option<u64>) -> Rc<Self> {
        Self::with_raid(world, "raid0", hdds, ssds, size_bytes)
    }

    pub fn with_raid(
        world: &Rc<World>,
        raid: &'static str,
        hdds: &[(u64, u64)],
        ssds: &[(u64, u64)],
        size_bytes: Option<u64>,
    ) -> Rc<Self> {
        let rig = Self::blank(world, raid, hdds, ssds, size_bytes);
        rig.run(async move |rig| {
            if rig.adopted {
                rig.world.disk("hdd0").poke(0, &vec![0; rig.size_bytes as usize]);
            } else {
                let disks = Self::refs(&rig.hdds);
                rig.ok(json!({"command": "createPool", "id": Self::POOL, "name": "pool", "raid": raid, "disks": disks, "wipe": false, "stateFile": rig.state_file})).await;
                rig.ok(json!({"command": "createVirtualDisk", "id": Self::VIRTUAL_DISK, "pool": Self::POOL, "name": "vd", "sizeBytes": rig.size_bytes})).await;
            }
            rig.start().await.expect("a new virtual disk opens");
        });
        rig
    }

    /// Has the disks, with nothing on them.
    pub fn blank(
        world: &Rc<World>,
        raid: &'static str,
        hdds: &[(u64, u64)],
        ssds: &[(u64, u64)],
        size_bytes: Option<u64>,
    ) -> Rc<Self> {
        let add = |kind: &str, disks: &[(u64, u64)], latency| {
            let add_one = |(number, &(bytes, sector)): (usize, &(u64, u64))| {
                let path = format!("{kind}{number}");
                world.add_disk(&path, bytes, sector).latency.set(Duration::from_micros(latency));
                path
            };
            disks.iter().enumerate().map(add_one).collect()
        };
        Rc::new(Self {
            world: Rc::clone(world),
            model: RefCell::default(),
            size_bytes: size_bytes.unwrap_or(hdds[0].0),
            raid,
            hdds: add("hdd", hdds, 2000),
            ssds: add("ssd", ssds, 200),
            adopted: size_bytes.is_none(),
            exclusive: Cell::new(false),
            durable_writes: Cell::new(false),
            imports: Cell::new(false),
            state_file: Some("witness"),
            is_far: Cell::new(false),
            engines: RefCell::new(None),
            handle: Cell::new(0),
        })
    }

    /// Where the members of a small pool that was made in format 2 have their data.
    pub fn data_offset(&self) -> u64 {
        data_offset(self.raid)
    }

    pub fn disk_id(path: &str) -> Uuid {
        Uuid::from_u128(path.bytes().fold(0, |id, byte| id << 8 | u128::from(byte)))
    }

    pub fn refs(paths: &[impl AsRef<str>]) -> Vec<Value> {
        paths.iter().map(|path| json!({"id": Self::disk_id(path.as_ref()), "path": path.as_ref()})).collect()
    }

    /// Returns nothing if the power was cut first.
    pub fn try_run<T: 'static>(self: &Rc<Self>, work: impl AsyncFnOnce(Rc<Self>) -> T + 'static) -> Option<T> {
        let rig = Rc::clone(self);
        self.world.run(async move { work(rig).await })
    }

    pub fn run<T: 'static>(self: &Rc<Self>, work: impl AsyncFnOnce(Rc<Self>) -> T + 'static) -> T {
        self.try_run(work).expect("no cut is planned")
    }

    fn engines(&self) -> [Rc<Engine>; 2] {
        let both = || {
            let loops = Arc::default();
            [(); 2].map(|()| Engine::among(Rc::clone(&self.world) as _, Arc::clone(&loops)))
        };
        self.engines.borrow_mut().get_or_insert_with(both).clone()
    }

    /// That of the virtual disk.
    fn engine(&self) -> Rc<Engine> {
        Rc::clone(&self.engines()[usize::from(self.is_far.get())])
    }

    /// The reply, or the error as `code: detail`.
    pub async fn command(&self, command: Value) -> std::result::Result<Value, String> {
        send(&self.engines()[0], command).await
    }

    pub async fn ok(&self, command: Value) -> Value {
        self.command(command.clone()).await.unwrap_or_else(|error| panic!("{command}: {error}"))
    }

    /// A command on the virtual disk.
    pub async fn about(&self, command: &str, mut fields: Value) -> std::result::Result<Value, String> {
        (fields["command"], fields["virtualDisk"]) = (command.into(), json!(Self::VIRTUAL_DISK));
        self.command(fields).await
    }

    pub async fn start(&self) -> std::result::Result<Value, String> {
        let backing = if self.adopted {
            json!({"adopted": {"disk": Self::refs(&self.hdds)[0], "name": "vd", "exclusive": self.exclusive.get(), "stateFile": "state", "import": self.imports.get()}})
        } else {
            self.command(json!({"command": "openPool", "id": Self::POOL, "disks": Self::refs(&self.hdds), "stateFile": self.state_file})).await?;
            json!({"pool": Self::POOL})
        };
        self.open(backing).await
    }

    pub async fn open(&self, backing: Value) -> std::result::Result<Value, String> {
        let open = json!({"command": "openVirtualDisk", "id": Self::VIRTUAL_DISK, "backing": backing, "ssds": Self::refs(&self.ssds), "sampleFile": "sample"});
        send(&self.engine(), open)
            .await
            .inspect(|status| self.handle.set(status["handle"].as_u64().expect("a handle") as u32))
    }

    /// A clean stop, which keeps every completed write.
    pub async fn stop(&self) {
        let began = self.model.borrow_mut().tick();
        join_all(self.engines().iter().map(|engine| engine.close())).await;
        self.engines.take();
        self.model.borrow_mut().end_flush(began);
    }

    /// A clean stop and a start.
    pub async fn restart(&self) -> Value {
        self.stop().await;
        self.start().await.expect("the virtual disk opens")
    }

    pub fn crash(&self, power_too: bool) {
        self.world.crash(power_too);
        self.engines.take();
        self.model.borrow_mut().crash();
    }

    pub async fn set_cache(&self, settings: Value, ssds: &[impl AsRef<str>]) -> std::result::Result<Value, String> {
        self.about("setCache", json!({"settings": settings, "ssds": Self::refs(ssds), "wipe": false})).await
    }

    pub async fn status(&self) -> Value {
        send(&self.engine(), json!({"command": "status"})).await.expect("a status")["virtualDisks"][0].take()
    }

    pub async fn pool_status(&self) -> Value {
        self.ok(json!({"command": "status"})).await["pools"][0].take()
    }

    pub async fn replace(&self, old: &str, new: &str) -> std::result::Result<Value, String> {
        let (old, new) = (Self::disk_id(old), &Self::refs(&[new])[0]);
        self.command(json!({"command": "replacePoolDisk", "pool": Self::POOL, "old": old, "new": new, "wipe": false}))
            .await
    }

    pub async fn statistic(&self, name: &str) -> u64 {
        self.about("statistics", json!({})).await.expect("the virtual disk is open")[name].as_u64().expect("a number")
    }

    /// Waits until nothing is on its way to the SSDs.
    pub async fn settle(&self) {
        while self.statistic("populatingBytes").await > 0 {
            hotblock_rt::sleep(Duration::from_millis(5)).await;
        }
    }

    pub fn host(&self) -> Host<'_> {
        self.host_of(self.handle.get())
    }

    /// The model knows only the rig's own virtual disk.
    pub fn host_of(&self, handle: u32) -> Host<'_> {
        Host { model: &self.model, disk: self.engine().by_handle(handle).expect("the virtual disk is open") }
    }

    /// From here on the pool's labels are packed and amended.
    pub async fn lengthen_catalog(&self) {
        self.about("setExport", json!({"pool": Self::POOL, "text": self.world.long_text()})).await.expect("it fits");
    }
}

pub(crate) async fn send(engine: &Engine, command: Value) -> std::result::Result<Value, String> {
    let mut reply = engine.control(command.to_string().as_bytes()).await;
    assert_ne!(reply["error"]["code"], "internal-error", "{command}: {reply}");
    let text = |field: &str| reply["error"][field].as_str().map(str::to_owned);
    match text("code").zip(text("detail")) {
        Some((code, detail)) => Err(format!("{code}: {detail}")),
        None => Ok(reply["ok"].take()),
    }
}

pub(crate) fn data_offset(raid: &str) -> u64 {
    if matches!(raid, "raid5" | "raid6") { 12 * MIB } else { 5 * MIB }
}

/// Requests whose outcomes are checked against the model. Ranges are in bytes.
pub struct Host<'a> {
    model: &'a RefCell<Model>,
    disk: Rc<VirtualDisk>,
}

fn sectors(range: &Range<u64>) -> Range<u64> {
    range.start / SECTOR_BYTES..range.end / SECTOR_BYTES
}

impl<'a> Host<'a> {
    pub fn new(model: &'a RefCell<Model>, disk: Rc<VirtualDisk>) -> Self {
        Self { model, disk }
    }

    /// Passes the model by.
    pub async fn serve(&self, request: Request<'_>, durable: bool) -> Result {
        let result = self.disk.serve(request, durable).await;
        result.inspect_err(|error| assert_ne!(error.kind, ErrorKind::Internal, "{error}"))
    }

    pub async fn read(&self, range: Range<u64>) -> Result<Pages> {
        let began = self.model.borrow_mut().begin_read();
        let (result, data) = loop {
            let mut data = Pages::new((range.end - range.start) as usize);
            data.fill(0xee);
            let result = self.serve(Request::Read { offset: range.start, into: &mut data }, false).await;
            if !data.is_lost() {
                break (result, data);
            }
            assert!(result.is_err(), "a read has succeeded without its pages");
        };
        self.model.borrow_mut().end_read(sectors(&range).start, result.is_ok().then_some(&data), began);
        result.map(|()| data)
    }

    pub async fn write(&self, range: Range<u64>, durable: bool) -> Result {
        let version = self.model.borrow_mut().begin_write(sectors(&range), false);
        let mut data = Pages::new((range.end - range.start) as usize);
        sectors(&range).zip(data.chunks_mut(SECTOR)).for_each(|(sector, into)| content(sector, version, into));
        let result = self.serve(Request::Write { offset: range.start, from: data.share() }, durable).await;
        self.end(&range, version, result.is_ok(), durable);
        result
    }

    pub async fn zero(&self, range: Range<u64>, durable: bool) -> Result {
        let began = self.model.borrow_mut().begin_write(sectors(&range), true);
        let result = self
            .serve(
                Request::Zero { offset: range.start, bytes: range.end - range.start, zero_mode: ZeroMode::Full },
                durable,
            )
            .await;
        self.end(&range, began, result.is_ok(), durable);
        result
    }

    pub async fn discard(&self, range: Range<u64>) -> Result {
        let began = self.model.borrow_mut().begin_write(sectors(&range), true);
        let result = self.serve(Request::Discard { offset: range.start, bytes: range.end - range.start }, false).await;
        self.end(&range, began, false, false);
        result
    }

    pub async fn flush(&self) -> Result {
        let began = self.model.borrow_mut().tick();
        self.serve(Request::Flush, false).await.inspect(|()| self.model.borrow_mut().end_flush(began))
    }

    /// Reads every sector that was ever written.
    pub async fn read_everything(&self) -> Result {
        let runs = self.model.borrow().touched();
        for piece in runs.into_iter().flat_map(|run| split_at_multiples(run, 2048)) {
            self.read(piece.start * SECTOR_BYTES..piece.end * SECTOR_BYTES).await?;
        }
        Ok(())
    }

    fn end(&self, range: &Range<u64>, began: u64, done: bool, durable: bool) {
        let ending = match (done, durable) {
            (false, _) => Ending::Failed,
            (true, false) => Ending::Done,
            (true, true) => Ending::Durable,
        };
        self.model.borrow_mut().end_write(sectors(range), began, ending);
    }
}
