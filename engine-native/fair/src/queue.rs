//! A pool's entrance: start-time fair queueing, with a bounded depth beneath it.
//!
//! - A client's *tag* is the service that it has had. The waiting client with the lowest goes next.
//! - A client that has the pool to itself is never held back.
//! - What is in the pool must not wait for what is queued here. Where it must, it [clears the way](FairQueue::clear_way).
//! - A request that hangs, or was dropped, soon ceases to count, so it blocks nobody for good.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::rc::{Rc, Weak};
use std::time::Duration;

use hotblock_block::KIB;
use hotblock_rt::{BoxFuture, Signal, now, sleep, spawn};

use crate::cost::Cost;
use crate::depth::Depth;
use crate::{Recent, Spindles, Work};

/// The pool counts as contended for this long after a second client has used it.
const COMPANY_FOR: Duration = Duration::from_secs(3);
/// A client that asks again within this was waiting for its answer.
const PROMPT: Duration = Duration::from_millis(20);
const TIGHT_FOR: Duration = Duration::from_millis(100);
/// In seeks of each disk: how far a stream may run ahead, and so be spared seeks. A client can save up twice as much.
const QUANTUM_SEEKS: u64 = 4;
/// On quicker disks, a host's next request comes too late to be worth waiting for.
const SHORTEST_ANTICIPATION: Duration = Duration::from_micros(500);
const LONGEST_TIMED_BYTES: u64 = 64 * KIB;
/// If no request has ended for this long, all that wait are let in.
const STALL: Duration = Duration::from_millis(500);
/// A request counts during the generation in which it began, and the next.
const GENERATION: Duration = Duration::from_secs(2);

/// One virtual disk.
#[derive(Default)]
pub struct Client {
    tag: Cell<u64>,
    waiting: RefCell<VecDeque<Rc<Waiter>>>,
    /// Its place among the clients that wait.
    key: Cell<Option<(u64, u64)>>,
    in_flight: Cell<u32>,
    ended_at: Cell<Duration>,
    /// How long it last took to ask again, with nothing waiting.
    think_time: Cell<Duration>,
    /// Where its last request ended, and that one's number.
    last: Cell<(u64, u64)>,
    awaited_by: Cell<u32>,
    pub recent: Recent,
}

struct Waiter {
    work: Work,
    range: Range<u64>,
    came: Duration,
    place: Cell<Option<Place>>,
    placed: Signal,
}

/// A request that is in the pool.
#[derive(Clone, Copy)]
struct Place {
    cost: Cost,
    generation: u64,
    began: Duration,
    /// Its number, if it is small and found the pool empty.
    lone: Option<u64>,
}

/// A client whose turn it would be, and which is about to ask again. It keeps its place meanwhile.
struct Anticipation {
    client: Weak<Client>,
    load: u64,
    until: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Probe {
    Emptying,
    Timing,
}

struct State {
    spindles: Spindles,
    depth: Depth,
    /// By their tags, and then by age.
    waiting: BTreeMap<(u64, u64), Rc<Client>>,
    keys: u64,
    /// The highest tag with which a request has begun.
    virtual_time: u64,
    begun: u64,
    last_begun: Weak<Client>,
    /// In flight, of this generation and of the one before.
    loads: [u64; 2],
    generation: u64,
    next_generation_at: Duration,
    /// When a request last ended, or the pool ceased to be empty.
    progressed_at: Duration,
    last_seen: Option<(Weak<Client>, Duration)>,
    company_until: Duration,
    /// Until when, and for what work, a client with few requests needs the disks' queues short.
    tight: (Duration, Work),
    anticipation: Option<Anticipation>,
    probe: Option<Probe>,
    is_watched: bool,
}

pub struct FairQueue {
    state: RefCell<State>,
    spindles: Box<dyn Fn() -> Spindles>,
}

fn is(weak: &Weak<Client>, client: &Rc<Client>) -> bool {
    weak.as_ptr() == Rc::as_ptr(client)
}

impl FairQueue {
    /// It asks for the `spindles` now and then, while it is in use.
    pub fn new(spindles: impl Fn() -> Spindles + 'static) -> Rc<Self> {
        let state = State {
            spindles: spindles(),
            depth: Depth::default(),
            waiting: BTreeMap::new(),
            keys: 0,
            virtual_time: 0,
            begun: 0,
            last_begun: Weak::new(),
            loads: [0; 2],
            generation: 0,
            next_generation_at: Duration::ZERO,
            progressed_at: Duration::ZERO,
            last_seen: None,
            company_until: Duration::ZERO,
            tight: (Duration::ZERO, Work::Read),
            anticipation: None,
            probe: None,
            is_watched: false,
        };
        Rc::new(Self { state: RefCell::new(state), spindles: Box::new(spindles) })
    }

    /// If a request is too long to keep others waiting for, the multiples at which to cut it.
    #[inline]
    pub fn piece_bytes(&self, client: &Rc<Client>, bytes: usize) -> Option<u64> {
        let state = &mut *self.state.borrow_mut();
        state.see(client);
        Some(state.spindles.piece_bytes()).filter(|piece| bytes as u64 > *piece && state.has_company())
    }

    /// Runs the `request` in its turn.
    pub async fn serve<T>(
        self: &Rc<Self>,
        client: &Rc<Client>,
        work: Work,
        range: Range<u64>,
        request: impl Future<Output = T>,
    ) -> T {
        let place = match self.enter(client, work, range) {
            Ok(place) => place,
            Err(waiter) => BoxFuture::new(waiter.wait()).await,
        };
        let outcome = request.await;
        self.leave(client, work, place);
        outcome
    }

    /// Lets a client's requests pass at once, while `waiting` for some of them with a place in the pool.
    pub async fn clear_way<T>(&self, client: &Rc<Client>, waiting: impl Future<Output = T>) -> T {
        client.awaited_by.update(|count| count + 1);
        while self.state.borrow_mut().begin_first_of(client) {}
        let outcome = waiting.await;
        client.awaited_by.update(|count| count - 1);
        outcome
    }

    fn enter(self: &Rc<Self>, client: &Rc<Client>, work: Work, range: Range<u64>) -> Result<Place, Rc<Waiter>> {
        let state = &mut *self.state.borrow_mut();
        if now() >= state.next_generation_at {
            (state.loads, state.generation) = ([0, state.loads[0]], state.generation + 1);
            (state.spindles, state.next_generation_at) = ((self.spindles)(), now() + GENERATION);
        }
        state.see(client);
        if client.key.get().is_none() {
            state.note_return(client, work);
            // One who is behind may always have one request in the pool.
            let is_owed = client.in_flight.get() == 0
                && client.tag.get() <= state.virtual_time
                && state.stream_before(client.tag.get()).is_none();
            let has_room = || state.waiting.is_empty() && state.has_room(client, work, &range);
            if client.awaited_by.get() > 0 || (is_owed && state.probe.is_none()) || has_room() {
                return Ok(state.begin(client, work, &range, now()));
            }
        }
        let waiter = Rc::new(Waiter { work, range, came: now(), place: Cell::new(None), placed: Signal::default() });
        client.waiting.borrow_mut().push_back(Rc::clone(&waiter));
        if client.key.get().is_none() {
            state.line_up(client);
        }
        state.dispatch();
        if !std::mem::replace(&mut state.is_watched, true) {
            spawn(Self::watch_for_stalls(Rc::downgrade(self)));
        }
        Err(waiter)
    }

    fn leave(self: &Rc<Self>, client: &Rc<Client>, work: Work, place: Place) {
        let state = &mut *self.state.borrow_mut();
        state.end(client, work, place);
        let anticipated_for = (state.depth.latency(&state.spindles, work) / 2).min(PROMPT / 4);
        let would_be_next = state.waiting.keys().next().is_some_and(|(first, _)| client.tag.get() < *first);
        if would_be_next
            && client.key.get().is_none()
            && anticipated_for >= client.think_time.get().max(SHORTEST_ANTICIPATION)
        {
            let (client, until, this) = (Rc::downgrade(client), now() + anticipated_for, Rc::downgrade(self));
            state.anticipation = Some(Anticipation { client, load: place.cost.load(), until });
            spawn(async move {
                sleep(anticipated_for).await;
                this.upgrade().inspect(|this| this.state.borrow_mut().dispatch());
            });
        }
        state.dispatch();
    }

    /// It must not keep a closed pool's disks claimed.
    async fn watch_for_stalls(this: Weak<Self>) {
        while let Some(wait) = this.upgrade().and_then(|this| this.state.borrow_mut().look_for_stall()) {
            sleep(wait).await;
        }
    }
}

impl Waiter {
    async fn wait(self: Rc<Self>) -> Place {
        self.placed.until(|| self.place.get().is_some()).await;
        self.place.get().expect("it has been placed")
    }
}

impl State {
    fn load(&self) -> u64 {
        self.loads[0] + self.loads[1]
    }

    fn quantum(&self) -> u64 {
        QUANTUM_SEEKS * self.spindles.round_of_seeks()
    }

    fn has_company(&self) -> bool {
        now() < self.company_until || self.waiting.len() > 1
    }

    fn see(&mut self, client: &Rc<Client>) {
        match &mut self.last_seen {
            Some((last, at)) if is(last, client) => *at = now(),
            last => {
                let other = last.replace((Rc::downgrade(client), now()));
                self.company_until = other.map_or(Duration::ZERO, |(_, at)| at + COMPANY_FOR);
            }
        }
    }

    /// A client asks, and has nothing waiting. If it is owed service nonetheless, it has too few requests to take its
    /// share of long queues.
    fn note_return(&mut self, client: &Rc<Client>, work: Work) {
        self.anticipation.take_if(|anticipation| is(&anticipation.client, client));
        client.tag.update(|tag| tag.max(self.virtual_time.saturating_sub(2 * self.quantum())));
        client.think_time.set(now().saturating_sub(client.ended_at.get()));
        let is_owed = !self.waiting.is_empty() || client.tag.get() + self.quantum() < self.virtual_time;
        if is_owed && client.think_time.get() < PROMPT && self.has_company() {
            self.tight = (now() + TIGHT_FOR, work);
        }
    }

    fn cost(&self, client: &Client, work: Work, range: &Range<u64>) -> Cost {
        let (end, number) = client.last.get();
        self.spindles.cost(work, range, (range.start == end).then(|| self.begun - number))
    }

    fn has_room(&self, client: &Client, work: Work, range: &Range<u64>) -> bool {
        if !self.has_company() {
            return true;
        }
        let kept = self.anticipation.as_ref().filter(|it| now() < it.until).map_or(0, |it| it.load);
        let depth = match self.tight {
            _ if self.probe.is_some() => 0,
            (until, work) if now() < until => self.depth.tight(&self.spindles, work),
            _ => self.depth.loose(&self.spindles),
        };
        // A stream that crept in between others' requests would spend its share on seeks.
        let resumes = client.last.get().0 == range.start && client.last.get().1 != self.begun;
        let needed = self.cost(client, work, range).load() + u64::from(resumes) * self.spindles.seek();
        self.load() + kept == 0 || self.load() + kept + needed <= depth
    }

    /// Returns how soon to look again, while any request waits.
    fn look_for_stall(&mut self) -> Option<Duration> {
        if now() >= self.progressed_at + STALL && !self.waiting.is_empty() {
            while let Some(client) = self.waiting.values().next().cloned() {
                self.begin_first_of(&client);
            }
            (self.loads, self.generation, self.probe) = ([0; 2], self.generation + 2, None);
        }
        self.is_watched = !self.waiting.is_empty();
        self.is_watched.then(|| self.progressed_at + STALL - now())
    }

    fn line_up(&mut self, client: &Rc<Client>) {
        self.keys += 1;
        client.key.set(Some((client.tag.get(), self.keys)));
        self.waiting.insert((client.tag.get(), self.keys), Rc::clone(client));
    }

    fn dispatch(&mut self) {
        while let Some(client) = self.next() {
            let Some(first) = client.waiting.borrow().front().cloned() else { return };
            if !self.has_room(&client, first.work, &first.range) {
                return;
            }
            self.begin_first_of(&client);
        }
    }

    fn next(&self) -> Option<Rc<Client>> {
        let ((lowest, _), first) = self.waiting.first_key_value()?;
        self.stream_before(*lowest).or_else(|| Some(Rc::clone(first)))
    }

    /// The client that began the last request, if it may go on from there ahead of one with this tag.
    fn stream_before(&self, tag: u64) -> Option<Rc<Client>> {
        self.last_begun.upgrade().filter(|client| {
            let follows = client.waiting.borrow().front().is_some_and(|next| next.range.start == client.last.get().0);
            follows && client.tag.get() < tag + self.quantum()
        })
    }

    /// Returns whether any was waiting.
    fn begin_first_of(&mut self, client: &Rc<Client>) -> bool {
        let Some(waiter) = client.waiting.borrow_mut().pop_front() else { return false };
        client.key.take().and_then(|key| self.waiting.remove(&key));
        waiter.place.set(Some(self.begin(client, waiter.work, &waiter.range, waiter.came)));
        waiter.placed.notify();
        if !client.waiting.borrow().is_empty() {
            self.line_up(client);
        }
        true
    }

    fn begin(&mut self, client: &Rc<Client>, work: Work, range: &Range<u64>, came: Duration) -> Place {
        let (cost, is_empty) = (self.cost(client, work, range), self.load() == 0);
        // One that follows the last is spared its seek.
        let is_timed = is_empty && range.end - range.start <= LONGEST_TIMED_BYTES && range.start != client.last.get().0;
        if is_empty {
            (self.progressed_at, self.probe) = (now(), self.probe.filter(|_| is_timed).and(Some(Probe::Timing)));
        }
        if self.has_company() {
            client.recent.record(cost.service, now() - came);
        }
        self.virtual_time = self.virtual_time.max(client.tag.replace(client.tag.get() + cost.service));
        (self.begun, self.loads[0]) = (self.begun + 1, self.loads[0] + cost.load());
        self.last_begun = Rc::downgrade(client);
        client.last.set((range.end, self.begun));
        client.in_flight.update(|count| count + 1);
        Place { cost, generation: self.generation, began: now(), lone: is_timed.then_some(self.begun) }
    }

    fn end(&mut self, client: &Rc<Client>, work: Work, place: Place) {
        let Place { cost, generation, began, lone } = place;
        self.loads.get_mut((self.generation - generation) as usize).into_iter().for_each(|load| *load -= cost.load());
        self.probe.take_if(|probe| *probe == Probe::Timing);
        self.see(client);
        client.in_flight.update(|count| count - 1);
        client.ended_at.set(now());
        if now() == began {
            // It has not reached the disks: a hole, perhaps.
            return client.tag.update(|tag| tag - cost.service);
        }
        self.depth.note_progress(cost.load(), now().saturating_sub(std::mem::replace(&mut self.progressed_at, now())));
        if lone == Some(self.begun) {
            self.depth.note_lone_request(&self.spindles, work, (now() - began) / cost.steps as u32, now());
        }
        let is_short = now() < self.tight.0 && self.load() <= self.depth.tight(&self.spindles, self.tight.1);
        if is_short && self.depth.begins_probe(&self.spindles, now()) {
            self.probe = Some(Probe::Emptying);
        }
    }
}
