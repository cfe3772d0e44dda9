//! Virtual disks side by side in one pool, and hosts that keep them busy. All rates are in simulated time.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use hotblock_block::{KIB, MIB, Pages, Result};
use hotblock_engine::{Engine, Request, VirtualDisk};
use hotblock_rt::{join_all, now, sleep, spawn};
use hotblock_sim::{Rig, World};
use serde_json::{Value, json};
use uuid::Uuid;

pub const DISK_BYTES: u64 = 16 * MIB;
const ROUND_TRIP: Duration = Duration::from_micros(50);

#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub depth: usize,
    pub bytes: u64,
    pub writes: bool,
    pub is_stream: bool,
    /// Between a reply and the next request.
    pub pause: Duration,
}

pub fn reads(depth: usize) -> Load {
    Load { depth, bytes: 4 * KIB, writes: false, is_stream: false, pause: ROUND_TRIP }
}

pub fn stream(depth: usize, bytes: u64) -> Load {
    Load { bytes, is_stream: true, ..reads(depth) }
}

pub fn writing(load: Load) -> Load {
    Load { writes: true, ..load }
}

pub fn id(disk: usize) -> Uuid {
    Uuid::from_u128(20 + 2 * disk as u128)
}

pub struct Street {
    pub world: Rc<World>,
    /// The pool is on the first, and its virtual disks on each in turn.
    loops: [Rc<Engine>; 2],
    pub disks: RefCell<Vec<Rc<VirtualDisk>>>,
    /// How long rates are measured for, after a third as long.
    pub span: Cell<Duration>,
}

impl Street {
    /// Members whose names begin with `hdd` seek. Every virtual disk has been written whole.
    pub fn run(raid: &'static str, members: &[&str], disks: usize, work: impl AsyncFnOnce(Rc<Self>) + 'static) {
        let (world, shared) = (World::new(1), Arc::default());
        world.paces_hard_disks.set(true);
        let mut refs = Rig::refs(members);
        for (path, member) in members.iter().zip(&mut refs) {
            world.add_disk(path, 256 * MIB, 512).latency.set(Duration::ZERO);
            member["ssd"] = path.starts_with("ssd").into();
        }
        let loops = [(); 2].map(|()| Engine::among(Rc::clone(&world) as _, Arc::clone(&shared)));
        let span = Cell::new(Duration::from_secs(3));
        let street = Rc::new(Self { world: Rc::clone(&world), loops, disks: RefCell::default(), span });
        let all = async move {
            street.ok(json!({"command": "createPool", "id": Rig::POOL, "name": "pool", "raid": raid, "disks": refs, "wipe": false})).await;
            for disk in 0..disks {
                street.add(json!({})).await;
                street.write(disk, 0, DISK_BYTES).await.unwrap();
            }
            work(street).await;
        };
        world.run(all).expect("no cut is planned");
    }

    pub async fn ok(&self, command: Value) -> Value {
        self.ok_on(0, command).await
    }

    async fn ok_on(&self, engine: usize, command: Value) -> Value {
        let mut reply = self.loops[engine].control(command.to_string().as_bytes()).await;
        assert!(reply["error"].is_null(), "{command}: {reply}");
        reply["ok"].take()
    }

    pub async fn add(&self, fields: Value) {
        let number = self.disks.borrow().len();
        let mut create = json!({"command": "createVirtualDisk", "id": id(number), "pool": Rig::POOL, "name": format!("vd{number}"), "sizeBytes": DISK_BYTES});
        fields.as_object().unwrap().iter().for_each(|(name, value)| create[name] = value.clone());
        self.ok(create).await;
        let (engine, id, backing) = (number % 2, id(number), json!({"pool": Rig::POOL}));
        let status =
            self.ok_on(engine, json!({"command": "openVirtualDisk", "id": id, "backing": backing, "ssds": []})).await;
        self.disks.borrow_mut().push(self.loops[engine].by_handle(status["handle"].as_u64().unwrap() as u32).unwrap());
    }

    fn disk(&self, disk: usize) -> Rc<VirtualDisk> {
        Rc::clone(&self.disks.borrow()[disk])
    }

    pub async fn read(&self, disk: usize, offset: u64, bytes: u64) -> Result {
        self.disk(disk).serve(Request::Read { offset, into: &mut Pages::new(bytes as usize) }, false).await
    }

    pub async fn write(&self, disk: usize, offset: u64, bytes: u64) -> Result {
        let mut data = Pages::new(bytes as usize);
        data.fill(7);
        self.disk(disk).serve(Request::Write { offset, from: data.share() }, true).await
    }

    /// Runs a load on each of the first virtual disks, once earlier ones are forgotten. Returns their requests a second.
    pub async fn rates(self: &Rc<Self>, loads: &[Load]) -> Vec<f64> {
        sleep(Duration::from_secs(5)).await;
        let (span, mut hosts) = (self.span.get(), Vec::new());
        let measured = now() + span / 3..now() + span / 3 + span;
        let counts: Vec<_> = loads.iter().map(|_| Rc::new(Cell::new(0u64))).collect();
        // The later ones are the noisy ones, and get their queues in first.
        for (disk, load) in loads.iter().copied().enumerate().rev() {
            let next = Rc::new(Cell::new(0));
            for _ in 0..load.depth {
                let (street, next, count, measured) =
                    (Rc::clone(self), Rc::clone(&next), Rc::clone(&counts[disk]), measured.clone());
                let ended = Rc::new(hotblock_rt::Signal::default());
                hosts.push(Rc::clone(&ended));
                spawn(async move {
                    while now() < measured.end {
                        let places = DISK_BYTES / load.bytes;
                        let place =
                            if load.is_stream { next.replace(next.get() + 1) } else { street.world.below(places) };
                        let offset = place % places * load.bytes;
                        match load.writes {
                            true => street.write(disk, offset, load.bytes).await.unwrap(),
                            false => street.read(disk, offset, load.bytes).await.unwrap(),
                        }
                        count.update(|count| count + u64::from(measured.contains(&now())));
                        sleep(load.pause).await;
                    }
                    ended.notify();
                });
            }
        }
        join_all(hosts.iter().map(|ended| ended.until(|| Rc::strong_count(ended) == 1))).await;
        counts.iter().map(|count| count.get() as f64 / span.as_secs_f64()).collect()
    }

    /// The part of its rate alone that each load keeps beside the others. `--nocapture` shows them.
    pub async fn kept<const N: usize>(self: &Rc<Self>, name: &str, loads: [Load; N]) -> [f64; N] {
        let (together, mut kept) = (self.rates(&loads).await, [0.0; N]);
        for (disk, kept) in kept.iter_mut().enumerate() {
            let mut alone = [reads(0); N];
            alone[disk] = loads[disk];
            *kept = together[disk] / self.rates(&alone).await[disk];
        }
        println!("{name}: {together:.0?} a second, {kept:.2?} of the rates alone");
        kept
    }

    pub async fn contention(&self, kind: &str) -> Vec<Value> {
        let replies = join_all([0, 1].map(|engine| self.ok_on(engine, json!({"command": "contention"})))).await;
        replies.iter().flat_map(|all| all.as_array().unwrap()).filter(|it| it["kind"] == kind).cloned().collect()
    }
}

#[track_caller]
pub fn assert_at_least<const N: usize>(kept: [f64; N], least: [f64; N]) {
    assert!(kept.iter().zip(least).all(|(kept, least)| *kept >= least), "{kept:.2?} is less than {least:?}");
}
