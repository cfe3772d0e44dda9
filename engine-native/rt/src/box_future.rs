//! Boxed futures whose memory is recycled, so that a request in steady state allocates nothing.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::cell::Cell;
use std::marker::PhantomData;
use std::pin::Pin;
use std::ptr::{self, NonNull};
use std::task::{Context, Poll};

const STEP_BYTES: usize = 64;
const CLASSES: usize = 64;
const MOST_KEPT_A_CLASS: u32 = 4096;

/// A stack of free boxes, linked through their first word.
struct FreeList {
    top: Cell<*mut u8>,
    count: Cell<u32>,
}

struct FreeLists([FreeList; CLASSES]);

impl Drop for FreeLists {
    fn drop(&mut self) {
        for (class, list) in self.0.iter().enumerate() {
            while let Some(memory) = list.pop() {
                // SAFETY: every box of this list was allocated with this class's layout.
                unsafe { dealloc(memory.as_ptr(), layout(class)) };
            }
        }
    }
}

impl FreeList {
    #[inline]
    fn pop(&self) -> Option<NonNull<u8>> {
        let memory = NonNull::new(self.top.get())?;
        // SAFETY: `push` wrote the link there, and nobody has touched the box since.
        self.top.set(unsafe { memory.cast::<*mut u8>().read() });
        self.count.set(self.count.get() - 1);
        Some(memory)
    }

    /// # Safety
    /// `memory` is an unused box of this list's class, which the list owns if this returns true.
    unsafe fn push(&self, memory: NonNull<u8>) -> bool {
        if self.count.get() == MOST_KEPT_A_CLASS {
            return false;
        }
        // SAFETY: a box is at least 64 bytes, aligned to 64, and the caller gave it up.
        unsafe { memory.cast::<*mut u8>().write(self.top.replace(memory.as_ptr())) };
        self.count.set(self.count.get() + 1);
        true
    }
}

thread_local! {
    static FREE: FreeLists =
        const { FreeLists([const { FreeList { top: Cell::new(ptr::null_mut()), count: Cell::new(0) } }; CLASSES]) };
}

fn layout(class: usize) -> Layout {
    Layout::from_size_align((class + 1) * STEP_BYTES, STEP_BYTES).expect("a future of a sane size")
}

/// Like `Pin<Box<dyn Future<Output = T> + 'a>>`.
#[must_use = "futures do nothing until they are awaited"]
pub struct BoxFuture<'a, T> {
    future: NonNull<dyn Future<Output = T> + 'a>,
    class: usize,
    owns: PhantomData<dyn Future<Output = T> + 'a>,
}

impl<'a, T> BoxFuture<'a, T> {
    #[inline]
    pub fn new<F: Future<Output = T> + 'a>(future: F) -> Self {
        const { assert!(align_of::<F>() <= STEP_BYTES) };
        let class = size_of::<F>().saturating_sub(1) / STEP_BYTES;
        let memory = FREE.with(|free| free.0.get(class).and_then(FreeList::pop)).unwrap_or_else(|| {
            // SAFETY: the layout's size is not zero.
            NonNull::new(unsafe { alloc(layout(class)) }).unwrap_or_else(|| handle_alloc_error(layout(class)))
        });
        let memory = memory.cast::<F>();
        // SAFETY: the box is unused, and its class is large and aligned enough for `F`.
        unsafe { memory.write(future) };
        Self { future: memory, class, owns: PhantomData }
    }
}

impl<T> Unpin for BoxFuture<'_, T> {}

impl<T> Future for BoxFuture<'_, T> {
    type Output = T;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        // SAFETY: we own the future, and it stays in its box until it is dropped there.
        unsafe { Pin::new_unchecked(self.future.as_mut()) }.poll(context)
    }
}

impl<T> Drop for BoxFuture<'_, T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `new` initialised the future, and this is its only drop.
        unsafe { self.future.drop_in_place() };
        let memory = self.future.cast::<u8>();
        // SAFETY: the box is empty now, and belongs to this class.
        let kept = FREE.try_with(|free| free.0.get(self.class).is_some_and(|list| unsafe { list.push(memory) }));
        if kept != Ok(true) {
            // SAFETY: the box was allocated with this class's layout, and no list took it.
            unsafe { dealloc(memory.as_ptr(), layout(self.class)) };
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::rc::Rc;

    use super::*;

    /// A future of more than `BYTES`, which points into itself while it waits.
    fn holding<const BYTES: usize>(token: &Rc<()>) -> BoxFuture<'static, ()> {
        let token = Rc::clone(token);
        BoxFuture::new(async move {
            let (_token, bytes) = (token, [7u8; BYTES]);
            let borrowed = std::hint::black_box(&bytes);
            crate::next_turn().await;
            assert_eq!(*borrowed, [7; BYTES]);
        })
    }

    #[test]
    fn a_future_is_dropped_once_whether_it_ends_or_not() {
        let token = Rc::new(());
        for ends in [true, false] {
            crate::spawn(holding::<1>(&token));
            crate::spawn(holding::<1000>(&token));
            crate::spawn(holding::<{ CLASSES * STEP_BYTES }>(&token));
            crate::run_ready();
            assert_eq!(Rc::strong_count(&token), 4);
            if ends {
                crate::resume_deferred();
                crate::run_ready();
            } else {
                crate::reset();
            }
            assert_eq!(Rc::strong_count(&token), 1);
        }
    }

    #[test]
    fn boxes_are_reused_and_only_so_many_are_kept() {
        let empty = || BoxFuture::new(std::future::pending::<()>());
        let boxes: Vec<_> = (0..=MOST_KEPT_A_CLASS).map(|_| empty()).collect();
        let last_kept = boxes[boxes.len() - 2].future.addr();
        drop(boxes);
        assert_eq!(FREE.with(|free| free.0[0].count.get()), MOST_KEPT_A_CLASS);
        assert_eq!(empty().future.addr(), last_kept);
    }

    #[test]
    fn a_box_may_outlast_its_threads_free_lists() {
        thread_local! {
            static LATE: RefCell<Option<BoxFuture<'static, ()>>> = RefCell::default();
        }
        // Thread-locals are dropped in the reverse order of their first use.
        let work = || LATE.with_borrow_mut(|late| *late = Some(holding::<1>(&Rc::new(()))));
        std::thread::spawn(work).join().unwrap();
    }
}
