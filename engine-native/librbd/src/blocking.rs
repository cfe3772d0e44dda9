//! Calls to Ceph that block.

use hotblock_block::{ErrorKind, Result};
use hotblock_rt::{Answer, WakeLoop};

/// Starts `work` at once. It runs to its end whether or not the future is awaited.
pub(crate) fn on_thread<T: Send + 'static, W: FnOnce() -> Result<T> + Send + 'static>(
    wake: &WakeLoop,
    work: W,
) -> impl Future<Output = Result<T>> + use<T, W> {
    let (answer, arrival) = Answer::expect(wake);
    let started = std::thread::Builder::new().name("hotblock-ceph".into()).spawn(move || answer.give(work()));
    async move {
        started.map_err(|error| ErrorKind::Io.because(format_args!("no thread for a call to Ceph: {error}")))?;
        arrival.await
    }
}
