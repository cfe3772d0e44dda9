//! The loop's side of a connection. Ending a connection blocks, so the loop never drops the last reference to one.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use hotblock_block::{Device, ErrorKind, Holder, Image, ImageName, MIB, Op, Result, ZeroMode, split_at_multiples};
use hotblock_rt::{BoxFuture, WakeLoop};

use crate::blocking::on_thread;
use crate::connection::Connection;
use crate::request::Request;

/// librbd sends a request for each object at once.
const ZEROED_AT_ONCE_BYTES: u64 = 256 * MIB;

struct OpenImage {
    connection: RefCell<Option<Arc<Connection>>>,
    wake: WakeLoop,
    id: String,
    client: String,
    size_bytes: u64,
}

/// Connects to the cluster and opens the image, without its lock.
pub async fn open(name: ImageName, wake: WakeLoop) -> Result<Rc<dyn Image>> {
    let for_image = Arc::clone(&wake);
    let opened = on_thread(&wake, move || {
        let connection = Connection::open(name)?;
        let (id, client, size_bytes) = (connection.id.clone(), connection.client(), connection.size_bytes()?);
        Ok(OpenImage { connection: RefCell::new(Some(Arc::new(connection))), wake: for_image, id, client, size_bytes })
    });
    Ok(Rc::new(opened.await?))
}

impl OpenImage {
    fn connection(&self) -> Result<Arc<Connection>> {
        self.connection.borrow().clone().ok_or_else(|| ErrorKind::Offline.because("the image is closed"))
    }

    fn blocking<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> BoxFuture<'_, Result<T>> {
        BoxFuture::new(async move {
            let connection = self.connection()?;
            on_thread(&self.wake, move || call(&connection)).await
        })
    }

    async fn request(&self, request: Request, buffer: Vec<u8>) -> Result<Vec<u8>> {
        let completion = self.connection()?.submit(&self.wake, request, buffer);
        completion.await
    }

    fn disconnect(&self) -> Option<impl Future<Output = Result> + use<>> {
        // If no thread can be had, the connection is leaked rather than ended here.
        let connection = std::mem::ManuallyDrop::new(self.connection.take()?);
        Some(on_thread(&self.wake, move || {
            drop(std::mem::ManuallyDrop::into_inner(connection));
            Ok(())
        }))
    }
}

impl Drop for OpenImage {
    fn drop(&mut self) {
        drop(self.disconnect());
    }
}

impl Device for OpenImage {
    fn size_bytes(&self) -> u64 {
        self.size_bytes
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        Op::new(async move {
            self.request(Request::Read { offset }, vec![0; into.len()]).await.map(|data| into.copy_from_slice(&data))
        })
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        Op::new(async move { self.request(Request::Write { offset }, from.to_vec()).await.map(drop) })
    }

    fn flush(&self) -> Op<'_> {
        Op::new(async { self.request(Request::Flush, Vec::new()).await.map(drop) })
    }

    fn zero(&self, range: Range<u64>, _zero_mode: ZeroMode) -> Op<'_> {
        Op::new(async move {
            for piece in split_at_multiples(range, ZEROED_AT_ONCE_BYTES) {
                let request = Request::Zero { offset: piece.start, bytes: (piece.end - piece.start) as usize };
                self.request(request, Vec::new()).await?;
            }
            Ok(())
        })
    }
}

impl Image for OpenImage {
    fn id(&self) -> &str {
        &self.id
    }

    fn client(&self) -> &str {
        &self.client
    }

    fn holders(&self) -> BoxFuture<'_, Result<Vec<Holder>>> {
        self.blocking(Connection::holders)
    }

    fn lock(&self) -> Op<'_> {
        self.blocking(Connection::lock)
    }

    fn break_lock(&self, holder: Holder) -> Op<'_> {
        self.blocking(move |connection| connection.break_lock(&holder))
    }

    fn fence(&self, address: String) -> Op<'_> {
        self.blocking(move |connection| connection.fence(&address))
    }

    fn stamp(&self) -> BoxFuture<'_, Result<Vec<u8>>> {
        self.blocking(Connection::stamp)
    }

    fn swap_stamp(&self, old: Vec<u8>, new: Vec<u8>) -> BoxFuture<'_, Result<bool>> {
        self.blocking(move |connection| connection.swap_stamp(&old, &new))
    }

    fn present_size_bytes(&self) -> BoxFuture<'_, Result<u64>> {
        self.blocking(Connection::size_bytes)
    }

    fn grow(&self, size_bytes: u64) -> Op<'_> {
        self.blocking(move |connection| connection.grow(size_bytes))
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        BoxFuture::new(async {
            if let Some(ended) = self.disconnect() {
                // The next owner breaks a lock that stays behind.
                let _ = ended.await;
            }
        })
    }
}
