//! Running futures side by side within one task. Each always runs to its end: I/O is never abandoned.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::Poll;

use smallvec::SmallVec;

use crate::BoxFuture;

/// Starts the futures in order, and hands each result to `finished` with its position.
async fn drive<'a, T>(futures: impl IntoIterator<Item = BoxFuture<'a, T>>, mut finished: impl FnMut(usize, T)) {
    let mut running: SmallVec<[_; 4]> = futures.into_iter().enumerate().collect();
    poll_fn(|context| {
        running.retain(|(position, future)| {
            Pin::new(future).poll(context).map(|result| finished(*position, result)).is_pending()
        });
        if running.is_empty() { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

/// Starts the two in order.
pub async fn join<A, B>(first: impl Future<Output = A>, second: impl Future<Output = B>) -> (A, B) {
    let (mut first, mut second, mut results) = (pin!(first), pin!(second), (None, None));
    poll_fn(|context| {
        if results.0.is_none()
            && let Poll::Ready(result) = first.as_mut().poll(context)
        {
            results.0 = Some(result);
        }
        if results.1.is_none()
            && let Poll::Ready(result) = second.as_mut().poll(context)
        {
            results.1 = Some(result);
        }
        match std::mem::take(&mut results) {
            (Some(first), Some(second)) => Poll::Ready((first, second)),
            some => {
                results = some;
                Poll::Pending
            }
        }
    })
    .await
}

/// Returns the results in the futures' order.
pub async fn join_all<T>(futures: impl IntoIterator<Item = impl Future<Output = T>>) -> Vec<T> {
    let mut results = Vec::new();
    drive(futures.into_iter().map(BoxFuture::new), |position, result| results.push((position, result))).await;
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Waits for all, then returns the first error.
pub async fn try_all<'a, E>(futures: impl IntoIterator<Item = BoxFuture<'a, Result<(), E>>>) -> Result<(), E> {
    let mut outcome = Ok(());
    drive(futures, |_, result| {
        if outcome.is_ok() {
            outcome = result;
        }
    })
    .await;
    outcome
}
