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
pub struct Pooled<'a, T> {
    future: NonNull<dyn Future<Output = T> + 'a>,
    class: usize,
    owns: PhantomData<dyn Future<Output = T> + 'a>,
}

impl<'a, T> Pooled<'a, T> {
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

impl<T> Unpin for Pooled<'_, T> {}

impl<T> Future for Pooled<'_, T> {
    type Output = T;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        // SAFETY: we own the future, and it stays in its box until it is dropped there.
        unsafe { Pin::new_unchecked(self.future.as_mut()) }.poll(context)
    }
}

impl<T> Drop for Pooled<'_, T> {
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
