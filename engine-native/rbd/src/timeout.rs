//! Giving up on calls, which Ceph itself would let wait for ever.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use hotblock_block::{ErrorKind, Result};

const TIMEOUT: Duration = Duration::from_secs(20);

/// Drops `work` if `interruption` ends first.
pub(crate) async fn unless<T>(work: impl Future<Output = T>, interruption: impl Future<Output = ()>) -> Option<T> {
    let (mut work, mut interruption) = (pin!(work), pin!(interruption));
    poll_fn(|context| match work.as_mut().poll(context) {
        Poll::Ready(result) => Poll::Ready(Some(result)),
        Poll::Pending => interruption.as_mut().poll(context).map(|()| None),
    })
    .await
}

/// For calls that an admin or a start waits for.
pub async fn in_time<T>(call: impl Future<Output = Result<T>>) -> Result<T> {
    unless(call, hotblock_rt::sleep(TIMEOUT)).await.unwrap_or_else(|| {
        Err(ErrorKind::Offline.because(format_args!("Ceph did not answer within {} seconds", TIMEOUT.as_secs())))
    })
}
