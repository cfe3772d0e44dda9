//! The sources of `rt` that threads share, built on loom's locks and atomics. A wake-up that is lost ends in a deadlock,
//! which loom reports. `../break-hand-offs` shows that the tests notice.

#[path = "../../rt/src/answer.rs"]
mod answer;
#[path = "../../rt/src/arrivals.rs"]
mod arrivals;
#[path = "../../rt/src/directory.rs"]
mod directory;
#[path = "../../rt/src/inbox.rs"]
mod inbox;
#[path = "../../rt/src/rendezvous.rs"]
mod rendezvous;
#[path = "../../rt/src/turns.rs"]
mod turns;

mod sync {
    pub use loom::sync::atomic::AtomicBool;
    pub use loom::sync::{Mutex, MutexGuard};

    pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
        mutex.lock().unwrap()
    }
}

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Wake, Waker};

use answer::{Answer, WakeLoop};
use arrivals::Arrivals;
use directory::Directory;
use inbox::Inbox;
use loom::sync::Condvar;
use loom::sync::atomic::AtomicUsize;
use loom::thread::{self, ThreadId};
use rendezvous::Party;
use sync::{Mutex, lock};
use turns::Turns;

/// `LOOM_MAX_PREEMPTIONS` changes it.
const PREEMPTIONS: usize = 3;

fn in_every_order(test: impl Fn() + Send + Sync + 'static) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(PREEMPTIONS);
    model.check(test);
}

/// An event loop with one task. It sleeps as the driver does, with a condition variable for its eventfd.
#[derive(Default)]
struct Loop {
    wakers: Arrivals<Waker>,
    is_readable: Mutex<bool>,
    readable: Condvar,
}

/// As the executor's, it works only on its own thread. So loom need not know its flag.
struct Task {
    thread: ThreadId,
    is_ready: std::sync::atomic::AtomicBool,
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        assert_eq!(thread::current().id(), self.thread, "woken on another thread");
        self.is_ready.store(true, Relaxed);
    }
}

impl Loop {
    fn new() -> (Arc<Self>, WakeLoop) {
        let this = Arc::new(Self::default());
        (Arc::clone(&this), Arc::new(move |waker| this.wakers.push(waker, || this.signal())))
    }

    fn signal(&self) {
        *lock(&self.is_readable) = true;
        self.readable.notify_one();
    }

    fn sleep(&self) {
        let mut is_readable = lock(&self.is_readable);
        while !std::mem::take(&mut *is_readable) {
            is_readable = self.readable.wait(is_readable).unwrap();
        }
    }

    fn run<T>(&self, work: impl Future<Output = T>) -> T {
        let task = Arc::new(Task { thread: thread::current().id(), is_ready: false.into() });
        let (waker, mut work) = (Waker::from(Arc::clone(&task)), pin!(work));
        loop {
            if let Poll::Ready(outcome) = work.as_mut().poll(&mut Context::from_waker(&waker)) {
                return outcome;
            }
            self.wakers.take().into_iter().for_each(Waker::wake);
            while !task.is_ready.swap(false, Relaxed) {
                self.sleep();
                self.wakers.take().into_iter().for_each(Waker::wake);
            }
        }
    }
}

#[test]
fn a_sleeping_loop_gets_what_two_threads_leave_for_it() {
    in_every_order(|| {
        let (arrivals, (own, _)) = (Arc::new(Arrivals::default()), Loop::new());
        for item in [1, 2] {
            let (arrivals, own) = (Arc::clone(&arrivals), Arc::clone(&own));
            thread::spawn(move || arrivals.push(item, || own.signal()));
        }
        let mut taken = arrivals.take();
        while taken.len() < 2 {
            own.sleep();
            taken.extend(arrivals.take());
        }
        taken.sort();
        assert_eq!(taken, [1, 2]);
    });
}

#[test]
fn an_answer_reaches_its_task_whenever_it_is_given() {
    in_every_order(|| {
        let (own, wake) = Loop::new();
        let [(first, one), (second, two)] = [(); 2].map(|()| Answer::expect(&wake));
        thread::spawn(move || first.give(1));
        thread::spawn(move || second.give(2));
        assert_eq!(own.run(async { (one.await, two.await) }), (1, 2));
    });
}

/// As a mailbox's jobs are: each is answered by the reader, by whoever closes the inbox, or by its own sender.
#[test]
fn what_is_posted_is_read_in_order_or_refused_and_never_lost() {
    in_every_order(|| {
        let ((own, wake), (other, wake_other)) = (Loop::new(), Loop::new());
        let inbox = Arc::new(Inbox::<Answer<Option<usize>>>::new(wake_other));
        let read = Arc::clone(&inbox);
        thread::spawn(move || {
            for number in 0..2 {
                other.run(read.next()).expect("it is open").give(Some(number));
            }
            read.close().into_iter().for_each(|unread| unread.give(None));
        });
        let [first, second, third] = [(); 3].map(|()| {
            let (answer, arrival) = Answer::expect(&wake);
            inbox.post(answer).unwrap_or_else(|refused| refused.give(None));
            arrival
        });
        assert_eq!(own.run(async { [first.await, second.await, third.await] }), [Some(0), Some(1), None]);
    });
}

#[test]
fn closing_an_inbox_ends_its_reader() {
    in_every_order(|| {
        let (own, wake) = Loop::new();
        let inbox = Arc::new(Inbox::<()>::new(wake));
        let closed = Arc::clone(&inbox);
        thread::spawn(move || closed.close());
        assert_eq!(own.run(inbox.next()), None);
    });
}

#[test]
fn no_party_passes_a_meeting_before_all_have_come_and_none_waits_for_one_that_has_left() {
    in_every_order(|| {
        let ((own, wake), (other, wake_other)) = (Loop::new(), Loop::new());
        let [first, second] = Party::for_each_of(vec![wake, wake_other]).try_into().ok().expect("two");
        assert_eq!((first.position, second.position), (0, 1));
        let meetings = Arc::new(AtomicUsize::new(0));
        let counted = Arc::clone(&meetings);
        thread::spawn(move || {
            for _ in 0..2 {
                counted.fetch_add(1, Relaxed);
                assert!(other.run(second.meet()));
            }
        });
        for meeting in 1..=2 {
            assert!(own.run(first.meet()));
            assert!(meetings.load(Relaxed) >= meeting);
        }
        assert!(!own.run(first.meet()));
    });
}

#[test]
fn a_visitor_finds_a_thing_before_or_after_its_transit_and_keeps_it_there() {
    in_every_order(|| {
        let (directory, places) = (Arc::new(Directory::default()), [Arc::new("here"), Arc::new("there")]);
        assert!(directory.enter(1, &places[0]) && !directory.enter(1, &places[1]));
        let (shared, next) = (Arc::clone(&directory), Arc::clone(&places[1]));
        let handover = thread::spawn(move || {
            let Some(transit) = shared.begin_transit(1) else { return false };
            shared.leave(1, &transit.from);
            shared.enter(1, &next)
        });
        let (own, wake) = Loop::new();
        let visit = own.run(directory.visit(1, &wake));
        assert_eq!(directory.all_at(visit.place.as_ref().expect("it has a place")), [1]);
        drop(visit);
        let has_moved = handover.join().unwrap();
        assert_eq!(directory.all_at(&places[usize::from(has_moved)]), [1]);
        assert!(directory.begin_transit(1).is_some());
    });
}

#[test]
fn one_has_the_turn_at_a_time_and_one_that_stops_waiting_passes_it_on() {
    in_every_order(|| {
        let (turns, holders) = (Arc::new(Turns::default()), Arc::new(AtomicUsize::new(0)));
        let hold = {
            let turns = Arc::clone(&turns);
            move || {
                let (own, wake) = Loop::new();
                let _turn = own.run(turns.take(&wake));
                assert_eq!(holders.fetch_add(1, Relaxed), 0);
                holders.fetch_sub(1, Relaxed);
            }
        };
        let other = thread::spawn(hold.clone());
        drop(pin!(turns.take(&Loop::new().1)).poll(&mut Context::from_waker(Waker::noop())));
        hold();
        other.join().unwrap();
    });
}
