//! An appliance with two loops, a pool on each, and a few virtual disks, driven as the service would drive it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use hotblock_engine::Engine;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::model::Model;
use crate::{Host, Rig, World};

pub(super) type Outcome = Result<Value, String>;

#[derive(Default)]
struct Slot {
    model: RefCell<Model>,
    /// Its loop and its handle.
    open_as: Cell<Option<(usize, u32)>>,
}

/// Pools and virtual disks are named by their numbers. Virtual disk *n* is cached on `ssd`*n*, if at all.
pub struct Site {
    pub world: Rc<World>,
    /// Every disk that each pool has had.
    pub paths: RefCell<[Vec<String>; 2]>,
    /// Whether a virtual disk is opened on any loop, and not on its pool's.
    pub(crate) spreads: Cell<bool>,
    slots: [Slot; 5],
    engines: RefCell<Vec<Rc<Engine>>>,
}

impl Site {
    pub fn new(world: &Rc<World>) -> Rc<Self> {
        Rc::new(Self {
            world: Rc::clone(world),
            paths: RefCell::default(),
            spreads: Cell::new(false),
            slots: Default::default(),
            engines: RefCell::default(),
        })
    }

    /// Its virtual disks are opened on any loop, and the loops are slow to wake each other now and then.
    pub fn spread(world: &Rc<World>) -> Rc<Self> {
        world.wake_delays.set(World::UNEVEN_WAKES);
        let site = Self::new(world);
        site.spreads.set(true);
        site
    }

    pub fn pool_id(pool: usize) -> Uuid {
        Uuid::from_u128(10 + pool as u128)
    }

    pub fn disk_id(disk: usize) -> Uuid {
        Uuid::from_u128(20 + disk as u128)
    }

    /// Returns nothing if the power was cut first.
    pub fn try_run<T: 'static>(self: &Rc<Self>, work: impl AsyncFnOnce(Rc<Self>) -> T + 'static) -> Option<T> {
        let site = Rc::clone(self);
        self.world.run(async move { work(site).await })
    }

    pub fn run<T: 'static>(self: &Rc<Self>, work: impl AsyncFnOnce(Rc<Self>) -> T + 'static) -> T {
        self.try_run(work).expect("no cut is planned")
    }

    pub(super) fn engine(&self, number: usize) -> Rc<Engine> {
        let engines = &mut *self.engines.borrow_mut();
        if engines.is_empty() {
            let loops = Arc::default();
            engines.extend([(); 2].map(|()| Engine::among(Rc::clone(&self.world) as _, Arc::clone(&loops))));
        }
        Rc::clone(&engines[number])
    }

    pub async fn command(&self, engine: usize, command: Value) -> Outcome {
        crate::rig::send(&self.engine(engine), command).await
    }

    /// It goes to the pool's loop.
    pub async fn on_pool(&self, pool: usize, command: &str, field: &str, mut fields: Value) -> Outcome {
        (fields["command"], fields[field]) = (command.into(), json!(Self::pool_id(pool)));
        self.command(pool, fields).await
    }

    /// It goes to the loop where the virtual disk is open.
    pub async fn on_disk(&self, disk: usize, command: &str, field: &str, mut fields: Value) -> Outcome {
        (fields["command"], fields[field]) = (command.into(), json!(Self::disk_id(disk)));
        self.command(self.loop_of(disk), fields).await
    }

    /// Makes disks for a pool, and returns them as a command names them.
    pub fn new_disks(&self, pool: usize, name: &str, count: usize, size_bytes: u64) -> Vec<Value> {
        let paths: Vec<_> = (0..count).map(|number| format!("hdd{name}{number}")).collect();
        for path in &paths {
            self.world
                .add_disk(path, size_bytes, self.world.pick(&[512, 4096]))
                .latency
                .set(std::time::Duration::from_millis(2));
            let known = &mut self.paths.borrow_mut()[pool];
            known.extend((!known.contains(path)).then(|| path.clone()));
        }
        refs(&paths)
    }

    pub async fn create_pool(&self, pool: usize, raid: &str, count: usize, size_bytes: u64) {
        let disks = self.new_disks(pool, ["a", "z"][pool], count, size_bytes);
        let fields = json!({"name": format!("pool{pool}"), "raid": raid, "disks": disks, "wipe": false, "stateFile": format!("witness{pool}")});
        self.on_pool(pool, "createPool", "id", fields).await.expect("a pool can be made");
    }

    pub async fn create_disk(&self, disk: usize, pool: usize, size_bytes: u64, thin: bool) -> Outcome {
        let fields =
            json!({"id": Self::disk_id(disk), "name": format!("vd{disk}"), "sizeBytes": size_bytes, "thin": thin});
        self.slots[disk].model.take();
        self.on_pool(pool, "createVirtualDisk", "pool", fields).await?;
        self.open(disk, json!({"pool": Self::pool_id(pool)}), pool).await
    }

    /// From here on the labels of its pool, which is the first, are packed and amended.
    pub async fn lengthen_catalog(&self, disk: usize) {
        let fields = json!({"virtualDisk": Self::disk_id(disk), "text": self.world.long_text()});
        self.on_pool(0, "setExport", "pool", fields).await.expect("it fits");
    }

    pub async fn delete_disk(&self, disk: usize) -> Outcome {
        let (engine, pool) = (self.loop_of(disk), self.status_of(disk).await["pool"].take());
        self.slots[disk].open_as.take();
        self.command(engine, json!({"command": "deleteVirtualDisk", "id": Self::disk_id(disk), "pool": pool})).await
    }

    pub async fn open(&self, disk: usize, backing: Value, engine: usize) -> Outcome {
        let engine = if self.spreads.get() { self.world.below(2) as usize } else { engine };
        let ssds = Rig::refs(&[format!("ssd{disk}")]);
        let status = self
            .command(
                engine,
                json!({"command": "openVirtualDisk", "id": Self::disk_id(disk), "backing": backing, "ssds": ssds}),
            )
            .await?;
        self.slots[disk].open_as.set(Some((engine, status["handle"].as_u64().expect("a handle") as u32)));
        Ok(status)
    }

    /// To the other loop. Its hosts must be waiting.
    pub async fn hand_over(&self, disk: usize) -> Outcome {
        let (from, handle) = self.slots[disk].open_as.get().expect("it is open");
        let ssds = Rig::refs(&[format!("ssd{disk}")]);
        let command = json!({"command": "handOverVirtualDisk", "id": Self::disk_id(disk), "ssds": ssds});
        self.command(1 - from, command).await.inspect(|_| self.slots[disk].open_as.set(Some((1 - from, handle))))
    }

    pub fn loop_of(&self, disk: usize) -> usize {
        self.slots[disk].open_as.get().expect("it is open").0
    }

    pub fn model(&self, disk: usize) -> &RefCell<Model> {
        &self.slots[disk].model
    }

    pub fn is_open(&self, disk: usize) -> bool {
        self.slots[disk].open_as.get().is_some()
    }

    pub async fn pool_status(&self, pool: usize) -> Value {
        self.command(pool, json!({"command": "status"})).await.expect("a status")["pools"][0].clone()
    }

    pub async fn status_of(&self, disk: usize) -> Value {
        let status = self.command(self.loop_of(disk), json!({"command": "status"})).await;
        find(&status.expect("a status")["virtualDisks"], disk)
    }

    /// As its pool lists it, or null.
    pub async fn summary_of(&self, disk: usize, pool: usize) -> Value {
        find(&self.pool_status(pool).await["virtualDisks"], disk)
    }

    pub async fn open_pools(&self) -> Result<(), String> {
        for (pool, paths) in self.paths.clone().into_inner().iter().enumerate().filter(|(_, paths)| !paths.is_empty()) {
            self.on_pool(pool, "openPool", "id", json!({"disks": refs(paths), "stateFile": format!("witness{pool}")}))
                .await?;
        }
        Ok(())
    }

    /// Opens everything, and finishes or undoes the moves that were cut short.
    pub async fn start(&self) -> Result<(), String> {
        self.open_pools().await?;
        for disk in 0..self.slots.len() {
            let listed = [self.summary_of(disk, 0).await, self.summary_of(disk, 1).await];
            let counts = |pool: &usize| listed[*pool]["isArriving"] == false && listed[*pool]["movedTo"].is_null();
            assert!((0..2).filter(counts).count() < 2, "wrong data: two pools have virtual disk {disk}");
            let Some(pool) = (0..2).find(counts).or_else(|| (0..2).find(|pool| !listed[1 - pool]["movedTo"].is_null()))
            else {
                continue;
            };
            if listed[pool]["isArriving"] == true {
                self.on_pool(pool, "completeMove", "pool", json!({"id": Self::disk_id(disk)})).await?;
            }
            if !listed[1 - pool].is_null() {
                self.on_pool(1 - pool, "dropMoveRemains", "pool", json!({"id": Self::disk_id(disk)})).await?;
            }
            let status = self.open(disk, json!({"pool": Self::pool_id(pool)}), pool).await?;
            if status["state"] != "online" && status["rollbackProgress"].is_null() {
                return Err(status.to_string());
            }
        }
        Ok(())
    }

    /// A clean stop, which keeps every completed write.
    pub async fn stop(&self) {
        let began = self.slots.each_ref().map(|slot| slot.model.borrow_mut().tick());
        let engines = [self.engine(1), self.engine(0)];
        if self.spreads.get() && self.world.one_in(2) {
            hotblock_rt::join_all(engines.iter().map(|engine| engine.close())).await;
        } else {
            for engine in engines {
                engine.close().await;
            }
        }
        self.engines.take();
        for (slot, began) in self.slots.iter().zip(began) {
            slot.model.borrow_mut().end_flush(began);
            slot.open_as.take();
        }
    }

    pub fn crash(&self, power_too: bool) {
        self.world.crash(power_too);
        self.engines.take();
        for slot in &self.slots {
            slot.model.borrow_mut().crash();
            slot.open_as.take();
        }
    }

    pub fn host(&self, disk: usize) -> Host<'_> {
        let (engine, handle) = self.slots[disk].open_as.get().expect("it is open");
        Host::new(&self.slots[disk].model, self.engine(engine).by_handle(handle).expect("it is open"))
    }

    /// Panics unless the pool's maps agree, nothing leaks, and it can keep its promises.
    pub async fn verify(&self, pool: usize) {
        let report = self.on_pool(pool, "verifyPool", "id", json!({})).await.expect("a pool can be verified");
        assert_eq!(report["faults"], json!([]), "lost data: the maps are unsound");
    }
}

/// All count as SSDs, so that what is freed is trimmed.
fn refs(paths: &[String]) -> Vec<Value> {
    paths.iter().map(|path| json!({"id": Rig::disk_id(path), "path": path, "ssd": true})).collect()
}

fn find(list: &Value, disk: usize) -> Value {
    list.as_array().into_iter().flatten().find(|it| it["id"] == json!(Site::disk_id(disk))).cloned().unwrap_or_default()
}
