//! Two appliances, `a` and `b`, and one RBD image. Each test's data is one byte, repeated.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{ErrorKind, KIB, MIB, Pages};
use hotblock_engine::{Engine, Request};
use hotblock_rt::{BoxFuture, join_all, now, sleep};
use hotblock_sim::{Rig, World, seeds};
use serde_json::{Value, json};

use crate::fixture::{pause, settings};

const BYTES: usize = 16 * KIB as usize;

struct Appliance {
    world: Rc<World>,
    name: &'static str,
    is_exclusive: Cell<bool>,
    engine: RefCell<Rc<Engine>>,
    handle: Cell<u32>,
}

impl Appliance {
    fn new(world: &Rc<World>, name: &'static str) -> Rc<Self> {
        world.add_disk(&format!("ssd-{name}"), 32 * MIB, 4096);
        let engine = RefCell::new(Engine::new(Rc::clone(world) as _));
        Rc::new(Self { world: Rc::clone(world), name, is_exclusive: Cell::new(true), engine, handle: Cell::new(0) })
    }

    /// After the world has crashed.
    fn reboot(&self) {
        self.engine.replace(Engine::new(Rc::clone(&self.world) as _));
    }

    /// The reply, or the error as `code: detail`.
    async fn tell(&self, command: &str, id_field: &str, mut fields: Value) -> Result<Value, String> {
        (fields["command"], fields[id_field]) = (command.into(), json!(Rig::disk_id(self.name)));
        let engine = Rc::clone(&self.engine.borrow());
        let mut reply = engine.control(fields.to_string().as_bytes()).await;
        match reply["error"]["code"].as_str() {
            Some(code) => Err(format!("{code}: {}", reply["error"]["detail"].as_str().unwrap())),
            None => Ok(reply["ok"].take()),
        }
    }

    fn ssds(&self) -> Vec<Value> {
        Rig::refs(&[format!("ssd-{}", self.name)])
    }

    async fn open(&self, claim: &str) -> Result<Value, String> {
        let rbd = json!({
            "config": self.name, "user": "admin", "pool": "rbd", "image": "disk", "name": self.name, "claim": claim,
            "exclusive": self.is_exclusive.get(), "stateFile": format!("state-{}", self.name),
        });
        let opened = self.tell("openVirtualDisk", "id", json!({"backing": {"rbd": rbd}, "ssds": self.ssds()})).await;
        opened.inspect(|status| self.handle.set(status["handle"].as_u64().unwrap() as u32))
    }

    async fn close(&self) {
        self.tell("closeVirtualDisk", "id", json!({})).await.unwrap();
    }

    async fn set_cache(&self, mode: &str) -> Result<Value, String> {
        let fields = json!({"settings": settings(mode, false), "ssds": self.ssds(), "wipe": false});
        self.tell("setCache", "virtualDisk", fields).await
    }

    /// Takes the image, and leaves ones in it and, committed, in the cache.
    async fn begin_warm(&self) {
        self.open("take").await.unwrap();
        self.set_cache("write-through").await.unwrap();
        self.write(1).await.unwrap();
        pause(30).await;
        assert_eq!(self.read_and_hit().await, (1, true));
    }

    async fn serve(&self, request: Request<'_>) -> Result<(), ErrorKind> {
        let disk = self.engine.borrow().by_handle(self.handle.get()).ok_or(ErrorKind::Offline)?;
        disk.serve(request, false).await.map_err(|error| error.kind)
    }

    async fn write(&self, byte: u8) -> Result<(), ErrorKind> {
        self.serve(Request::Write { offset: 0, from: Pages::copy_of(&[byte; BYTES]).share() }).await
    }

    async fn read(&self) -> Result<u8, ErrorKind> {
        let mut data = Pages::copy_of(&[0xee; BYTES]);
        self.serve(Request::Read { offset: 0, into: &mut data }).await.map(|()| data[0])
    }

    async fn read_and_hit(&self) -> (u8, bool) {
        let hits = async || self.tell("statistics", "virtualDisk", json!({})).await.unwrap()["readHitBytes"].clone();
        let before = hits().await;
        (self.read().await.unwrap(), hits().await != before)
    }

    /// Opening an open virtual disk only replies.
    async fn status(&self) -> Value {
        self.open("resume").await.unwrap()
    }
}

type Pair = [Rc<Appliance>; 2];

fn pair(seed: u64) -> Pair {
    let world = World::new(seed);
    world.ceph.data.replace(vec![0; 4 * MIB as usize]);
    ["a", "b"].map(|name| Appliance::new(&world, name))
}

/// Returns whether it ran to its end before a planned cut.
fn run(pair: &Pair, work: impl AsyncFnOnce(&World, &Appliance, &Appliance) + 'static) -> bool {
    let [a, b] = pair.clone();
    pair[0].world.run(async move { work(&a.world, &a, &b).await }).is_some()
}

fn crash(pair: &Pair) {
    pair[0].world.crash(true);
    pair.iter().for_each(|appliance| appliance.reboot());
}

async fn both(first: impl Future<Output = ()>, second: impl Future<Output = ()>) {
    join_all([BoxFuture::new(first), BoxFuture::new(second)]).await;
}

fn assert_refused(outcome: Result<Value, String>, code: &str, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.starts_with(code) && error.contains(words), "{error}");
}

#[test]
fn a_held_image_is_refused_naming_its_holder_and_write_back_always() {
    run(&pair(1), async |_, a, b| {
        a.begin_warm().await;
        assert_refused(b.open("take").await, "disk-in-use", "virtual disk \"a\" (client.1");
        assert_refused(a.set_cache("write-back").await, "not-supported", "write-through");
        pause(10).await;
        assert_eq!(a.read_and_hit().await, (1, true));
    });
}

#[test]
fn only_an_exclusive_image_starts_warm() {
    for is_exclusive in [true, false] {
        let pair = pair(1);
        pair[0].is_exclusive.set(is_exclusive);
        run(&pair, async move |_, a, _| {
            a.begin_warm().await;
            a.close().await;
            let began = now();
            a.open("resume").await.unwrap();
            assert!(now() - began < Duration::from_secs(1), "a released image has no lease to wait out");
            assert_eq!(a.read_and_hit().await, (1, is_exclusive));
            pause(30).await;
        });
        crash(&pair);
        run(&pair, async move |_, a, _| {
            a.open("resume").await.unwrap();
            assert_eq!(a.read_and_hit().await, (1, is_exclusive));
        });
    }
}

#[test]
fn a_cache_is_void_after_a_move_wherever_the_power_fails_on_the_way_back() {
    for (cut, deletes) in (1..).flat_map(|cut| [(cut, false), (cut, true)]) {
        let pair = pair(cut);
        let finished = run(&pair, async move |world, a, b| {
            a.begin_warm().await;
            a.close().await;
            b.open("take").await.unwrap();
            b.write(2).await.unwrap();
            if deletes {
                b.tell("deleteVirtualDisk", "id", json!({"pool": null})).await.unwrap();
                assert!(world.ceph.stamp.borrow().is_empty());
            }
            b.close().await;
            assert!(world.ceph.holder.borrow().is_none());
            assert_refused(a.open("resume").await, "disk-in-use", "used elsewhere");
            world.cut_after(cut);
            a.open("take").await.unwrap();
        });
        crash(&pair);
        run(&pair, async move |_, a, _| {
            if a.open("resume").await.is_err() {
                a.open("take").await.unwrap();
            }
            assert_eq!(a.read_and_hit().await, (2, false), "cut at step {cut}");
        });
        if finished {
            return;
        }
    }
}

#[test]
fn a_lock_that_was_broken_while_its_owner_was_dead_voids_the_cache() {
    let pair = pair(1);
    run(&pair, async |_, a, _| a.begin_warm().await);
    crash(&pair);
    run(&pair, async |world, a, _| {
        world.ceph.holder.take();
        world.ceph.data.borrow_mut().fill(2);
        a.open("resume").await.unwrap();
        assert_eq!(a.read_and_hit().await, (2, false));
    });
}

#[test]
fn an_owner_that_is_cut_off_never_serves_what_its_successor_has_overwritten() {
    for seed in seeds(60) {
        run(&pair(seed), async move |world, a, b| {
            a.begin_warm().await;
            // Slow answers show a lease that counts from their arrival, and slow hits a check only at a read's start.
            world.ceph.latency.set(Duration::from_millis(world.pick(&[2, 300, 2000])));
            world.disk("ssd-a").latency.set(Duration::from_millis(world.pick(&[1, 9000])));
            let (is_overwritten, breaks_by_hand) = (Cell::new(false), world.one_in(3));
            let host = async {
                while let Ok(byte) = a.read().await {
                    assert!(byte == 2 || !is_overwritten.get(), "seed {seed}: a stale read");
                    sleep(Duration::from_millis(50)).await;
                }
            };
            let takeover = async {
                sleep(Duration::from_millis(world.below(8000))).await;
                world.ceph.cut_off("a");
                world.ceph.latency.set(Duration::from_millis(2));
                let late_write = async { assert!(a.write(3).await.is_err(), "seed {seed}") };
                let succession = async {
                    if breaks_by_hand {
                        world.ceph.holder.take();
                    }
                    b.open(if breaks_by_hand { "take" } else { "takeOver" }).await.unwrap();
                    b.write(2).await.unwrap();
                    is_overwritten.set(true);
                    sleep(Duration::from_millis(world.below(8000))).await;
                    world.ceph.mend("a");
                };
                both(late_write, succession).await;
            };
            both(host, takeover).await;
            assert_eq!((b.read().await, a.status().await["needsReopening"].as_bool()), (Ok(2), Some(true)));
        });
    }
}

#[test]
fn a_lost_lock_is_not_taken_back_unasked() {
    run(&pair(1), async |world, a, _| {
        a.begin_warm().await;
        world.ceph.holder.take();
        pause(2).await;
        assert_eq!(a.read().await, Err(ErrorKind::Offline));
        a.close().await;
        assert_refused(a.open("resume").await, "disk-in-use", "broken from outside");
        assert!(world.ceph.holder.borrow().is_none());
        a.open("take").await.unwrap();
        assert_eq!(a.read_and_hit().await, (1, false));
    });
}

#[test]
fn hits_wait_for_a_cluster_that_is_away_also_after_a_suspension() {
    for is_suspended in [false, true] {
        run(&pair(1), async move |world, a, _| {
            a.begin_warm().await;
            world.ceph.cut_off("a");
            if is_suspended {
                world.suspended_for.set(Duration::from_secs(5));
            } else {
                pause(5).await;
            }
            assert_eq!(a.status().await["state"], "offline");
            let is_back = Cell::new(false);
            let outage = async {
                pause(600).await;
                is_back.set(true);
                world.ceph.mend("a");
            };
            both(outage, async { assert_eq!((a.read_and_hit().await, is_back.get()), ((1, true), true)) }).await;
            assert_eq!(a.status().await["state"], "online");
        });
    }
}

#[test]
fn a_close_does_not_wait_for_a_cluster_that_is_away() {
    run(&pair(1), async |world, a, _| {
        a.begin_warm().await;
        world.ceph.cut_off("a");
        let began = now();
        let close = async {
            pause(1).await;
            a.close().await;
        };
        both(async { assert_eq!(a.write(2).await, Err(ErrorKind::Offline)) }, close).await;
        assert!(now() - began < Duration::from_secs(8));
        assert_refused(a.open("resume").await, "offline", "did not answer");
        world.ceph.mend("a");
        pause(1).await;
        // As if the write that was given up on had landed.
        world.ceph.data.borrow_mut().fill(2);
        a.open("resume").await.unwrap();
        assert_eq!(a.read().await, Ok(2));
    });
}

#[test]
fn the_image_grows_with_the_virtual_disk_and_must_not_shrink() {
    run(&pair(1), async |world, a, _| {
        a.begin_warm().await;
        a.tell("growVirtualDisk", "id", json!({"sizeBytes": 6 * MIB})).await.unwrap();
        a.serve(Request::Write { offset: 5 * MIB, from: Pages::copy_of(&[7; BYTES]).share() }).await.unwrap();
        assert_eq!(world.ceph.data.borrow()[5 * MIB as usize], 7);
        world.ceph.data.borrow_mut().truncate(5 * MIB as usize);
        pause(2).await;
        assert_eq!(a.read().await, Err(ErrorKind::Offline));
        a.close().await;
        assert_refused(a.open("take").await, "disk-resized", "old size");
    });
}
