//! An appliance with two loops and three tenants: one in a pool on each loop, and an adopted disk.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use hotblock_block::{KIB, MIB, align_down, split_at_multiples};
use hotblock_engine::{Engine, VirtualDisk};
use hotblock_rt::join_all;
use hotblock_sim::model::Model;
use hotblock_sim::{Host, Rig, World};
use serde_json::{Value, json};
use uuid::Uuid;

pub const TENANTS: Range<usize> = 0..3;
pub const ADOPTED: usize = 2;
pub const SHARED: Uuid = Uuid::from_u128(9);
pub const DISK_BYTES: u64 = 128 * MIB;
pub const SSDS: [&str; 4] = ["ssd0", "ssd1", "ssd2", "ssd3"];

pub type Reply = Result<Value, String>;

pub struct Site {
    pub world: Rc<World>,
    pub mirror: Cell<bool>,
    pub imports: Cell<bool>,
    loops: RefCell<Vec<Rc<Engine>>>,
    pub models: [RefCell<Model>; 3],
    handles: [Cell<u32>; 3],
}

pub fn id(tenant: usize) -> Uuid {
    Uuid::from_u128(20 + 2 * tenant as u128)
}

/// It populates at once. The bounds are in MiB.
pub fn settings(mode: &str, min: Option<u64>, max: Option<u64>) -> Value {
    let custom = json!({"blockBytes": MIB, "subBlockBytes": 16 * KIB, "populateOnRead": 1, "populateOnWrite": 1});
    let [min, max] = [min, max].map(|bound| bound.map(|bound| bound * MIB));
    let share = json!({"sharedCache": SHARED, "minBytes": min, "maxBytes": max});
    json!({"ioType": "custom", "custom": custom, "mode": mode, "share": share})
}

pub fn code(reply: Reply) -> String {
    reply.expect_err("it is refused").split(':').next().unwrap().into()
}

impl Site {
    /// The shared cache has the first SSD, or the first two as a mirror, and no tenants yet.
    pub fn new(seed: u64, ssd_bytes: u64, mirror: bool) -> Rc<Self> {
        let site = Self::without_shared_cache(seed, ssd_bytes, mirror);
        site.run(async move |site| {
            site.set_ssds(&SSDS[..1 + usize::from(mirror)]).await.unwrap();
            site.start().await;
        });
        site
    }

    /// Its virtual disks are not open.
    pub fn without_shared_cache(seed: u64, ssd_bytes: u64, mirror: bool) -> Rc<Self> {
        let world = World::new(seed);
        let (imports, loops, models, handles) = Default::default();
        let site =
            Rc::new(Self { world: Rc::clone(&world), mirror: Cell::new(mirror), imports, loops, models, handles });
        // On the others, space that changes hands is overwritten, which takes time.
        let ssds = SSDS.map(|path| world.add_disk(path, ssd_bytes, 4096));
        ssds.iter().filter(|_| seed % 8 != 2).for_each(|ssd| ssd.clear_by_discards());
        for tenant in TENANTS {
            let bytes = DISK_BYTES + if tenant == ADOPTED { 0 } else { 1024 * MIB };
            world.add_disk(&format!("hdd{tenant}"), bytes, 512).latency.set(Duration::from_millis(2));
            // No two tenants ever write the same bytes, so each one's model would notice another's.
            (0..tenant << 20).for_each(|_| _ = site.models[tenant].borrow_mut().tick());
        }
        world.disk("hdd2").poke(0, &vec![0; 4 * MIB as usize]);
        site.run(async move |site| {
            for tenant in 0..ADOPTED {
                let (pool, disks) = (Self::pool(tenant), Self::hdds(tenant));
                let create = json!({"command": "createPool", "id": pool, "name": "pool", "raid": "raid0", "disks": disks, "wipe": false});
                site.command(tenant, create).await.unwrap();
                let create = json!({"command": "createVirtualDisk", "id": id(tenant), "pool": pool, "name": format!("vd{tenant}"), "sizeBytes": DISK_BYTES});
                site.command(tenant, create).await.unwrap();
            }
        });
        site
    }

    pub fn pool(tenant: usize) -> Uuid {
        Uuid::from_u128(40 + 2 * tenant as u128)
    }

    fn hdds(tenant: usize) -> Vec<Value> {
        Rig::refs(&[format!("hdd{tenant}")])
    }

    /// Returns nothing if the power was cut first.
    pub fn try_run<T: 'static>(self: &Rc<Self>, work: impl AsyncFnOnce(Rc<Self>) -> T + 'static) -> Option<T> {
        let site = Rc::clone(self);
        self.world.run(async move { work(site).await })
    }

    pub fn run<T: 'static>(self: &Rc<Self>, work: impl AsyncFnOnce(Rc<Self>) -> T + 'static) -> T {
        self.try_run(work).expect("no cut is planned")
    }

    pub fn engine(&self, tenant: usize) -> Rc<Engine> {
        let (mut loops, shared) = (self.loops.borrow_mut(), Arc::default());
        if loops.is_empty() {
            loops.extend([(); 2].map(|()| Engine::among(Rc::clone(&self.world) as _, Arc::clone(&shared))));
        }
        Rc::clone(&loops[tenant.min(1)])
    }

    /// On the tenant's loop. The first tenant's also keeps the shared cache.
    pub async fn command(&self, tenant: usize, command: Value) -> Reply {
        let mut reply = self.engine(tenant).control(command.to_string().as_bytes()).await;
        assert_ne!(reply["error"]["code"], "internal-error", "{command}: {reply}");
        match reply["error"]["code"].as_str() {
            Some(code) => Err(format!("{code}: {}", reply["error"]["detail"])),
            None => Ok(reply["ok"].take()),
        }
    }

    pub async fn tell(&self, tenant: usize, command: &str) -> Reply {
        self.command(tenant, json!({"command": command, "virtualDisk": id(tenant)})).await
    }

    pub async fn set_ssds(&self, ssds: &[&str]) -> Reply {
        self.resize(ssds, None).await
    }

    pub async fn resize(&self, ssds: &[&str], size_bytes: Option<u64>) -> Reply {
        let set = json!({"command": "setSharedCache", "id": SHARED, "name": "shared", "disks": Rig::refs(ssds), "mirror": self.mirror.get(), "sizeBytes": size_bytes, "wipe": false});
        self.command(0, set).await
    }

    pub async fn set_cache(&self, tenant: usize, settings: Value) -> Reply {
        let set =
            json!({"command": "setCache", "virtualDisk": id(tenant), "settings": settings, "ssds": [], "wipe": false});
        self.command(tenant, set).await
    }

    /// As the service does it. Returns the shared cache's status.
    pub async fn change_ssds(&self, ssds: &[&str]) -> Reply {
        self.set_ssds(ssds).await?;
        for tenant in TENANTS {
            let settings = self.cache(tenant).await["settings"].take();
            if !settings.is_null() {
                self.set_cache(tenant, settings).await?;
            }
        }
        self.set_ssds(ssds).await
    }

    pub async fn open_shared(&self) -> Value {
        self.command(0, json!({"command": "openSharedCache", "id": SHARED, "disks": Rig::refs(&SSDS)})).await.unwrap()
    }

    pub async fn open(&self, tenant: usize) -> Reply {
        let (pool, hdds) = (Self::pool(tenant), Self::hdds(tenant));
        let backing = if tenant == ADOPTED {
            json!({"adopted": {"disk": hdds[0], "name": "vd2", "exclusive": true, "stateFile": "state", "import": self.imports.get()}})
        } else {
            self.command(tenant, json!({"command": "openPool", "id": pool, "disks": hdds})).await?;
            json!({"pool": pool})
        };
        let open =
            json!({"command": "openVirtualDisk", "id": id(tenant), "backing": backing, "ssds": Rig::refs(&SSDS)});
        let status = self.command(tenant, open).await?;
        self.handles[tenant].set(status["handle"].as_u64().unwrap() as u32);
        Ok(status)
    }

    pub async fn close(&self, tenant: usize) {
        self.command(tenant, json!({"command": "closeVirtualDisk", "id": id(tenant)})).await.unwrap();
    }

    /// Returns each tenant's status.
    pub async fn start(&self) -> Vec<Value> {
        self.open_shared().await;
        let mut statuses = Vec::new();
        // Two that claimed an unused SSD at once would wait for each other.
        for tenant in TENANTS {
            statuses.push(self.open(tenant).await.unwrap());
        }
        statuses
    }

    pub async fn stop(&self) {
        let began = self.models.each_ref().map(|model| model.borrow_mut().tick());
        join_all(self.loops.take().iter().map(|engine| engine.close())).await;
        self.models.iter().zip(began).for_each(|(model, began)| model.borrow_mut().end_flush(began));
    }

    pub fn crash(&self, power_too: bool) {
        self.world.crash(power_too);
        self.loops.take();
        self.models.iter().for_each(|model| model.borrow_mut().crash());
    }

    pub async fn shared(&self) -> Value {
        self.command(0, json!({"command": "status"})).await.unwrap()["sharedCaches"][0].take()
    }

    pub async fn status(&self, tenant: usize) -> Value {
        let status = self.command(tenant, json!({"command": "status"})).await.unwrap();
        status["virtualDisks"].as_array().unwrap().iter().find(|disk| disk["id"] == json!(id(tenant))).unwrap().clone()
    }

    pub async fn cache(&self, tenant: usize) -> Value {
        self.status(tenant).await["cache"].take()
    }

    pub async fn statistic(&self, tenant: usize, name: &str) -> u64 {
        self.tell(tenant, "statistics").await.unwrap()[name].as_u64().unwrap()
    }

    pub async fn share(&self, tenant: usize) -> u64 {
        self.statistic(tenant, "capacityBytes").await
    }

    /// What it takes of the SSDs.
    pub async fn held(&self, tenant: Uuid) -> u64 {
        let tenants = self.shared().await["tenants"].take();
        tenants.as_array().unwrap().iter().find(|it| it["id"] == json!(tenant)).unwrap()["heldBytes"].as_u64().unwrap()
    }

    /// Makes a further thin virtual disk in the first pool.
    pub async fn create(&self, id: Uuid, size_bytes: u64, clone_of: Value) {
        let create = json!({"command": "createVirtualDisk", "id": id, "pool": Self::pool(0), "name": id, "sizeBytes": size_bytes, "thin": true, "cloneOf": clone_of});
        self.command(0, create).await.unwrap();
    }

    /// Opens one of those on a loop, and gives it a cache if there are `settings`.
    pub async fn open_further(&self, id: Uuid, on_loop: usize, settings: Option<Value>) -> Rc<VirtualDisk> {
        let open = json!({"command": "openVirtualDisk", "id": id, "backing": {"pool": Self::pool(0)}, "ssds": Rig::refs(&SSDS)});
        let handle = self.command(on_loop, open).await.unwrap()["handle"].as_u64().unwrap();
        if let Some(settings) = settings {
            let set =
                json!({"command": "setCache", "virtualDisk": id, "settings": settings, "ssds": [], "wipe": false});
            self.command(on_loop, set).await.unwrap();
        }
        self.engine(on_loop).by_handle(handle as u32).unwrap()
    }

    /// Of the adopted disk, only the first 4 MiB hold zeros at first.
    pub fn host(&self, tenant: usize) -> Host<'_> {
        Host::new(&self.models[tenant], self.engine(tenant).by_handle(self.handles[tenant].get()).unwrap())
    }

    pub async fn write(&self, tenant: usize, range: Range<u64>) {
        for piece in split_at_multiples(range, 256 * KIB) {
            self.host(tenant).write(piece, false).await.unwrap();
        }
        self.host(tenant).flush().await.unwrap();
    }

    /// Reads 64 KiB at a time, anywhere in the first `bytes`. Returns the share of hits.
    pub async fn read_at_random(&self, tenant: usize, bytes: u64, requests: u64) -> f64 {
        let before = self.statistic(tenant, "readHitBytes").await;
        for _ in 0..requests {
            let offset = align_down(self.world.below(bytes), 64 * KIB);
            self.host(tenant).read(offset..offset + 64 * KIB).await.unwrap();
            hotblock_rt::sleep(Duration::from_millis(5)).await;
        }
        (self.statistic(tenant, "readHitBytes").await - before) as f64 / (requests * 64 * KIB) as f64
    }

    pub async fn check_everything(&self) {
        for tenant in TENANTS {
            self.host(tenant).read_everything().await.unwrap();
        }
    }
}
