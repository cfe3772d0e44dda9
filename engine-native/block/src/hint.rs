//! Lets the processor fetch memory while other work goes on. Hosts' data keeps pushing the index out of its caches.

#[inline]
pub fn will_need<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and the instruction has no effect that a program can see.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast());
    }
    let _ = value;
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_value_may_be_announced_even_one_without_bytes() {
        super::will_need(&[0u8; 100]);
        super::will_need(&());
    }
}
