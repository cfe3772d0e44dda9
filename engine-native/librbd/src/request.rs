//! Asynchronous requests. Each owns its buffer, so that a stop need not wait for a cluster that is away.

use std::ffi::c_void;
use std::ptr::null_mut;

use hotblock_block::Result;

use crate::api::{Api, Handle, failure, outcome};
use crate::connection::Connection;
use hotblock_rt::{Answer, WakeLoop};

#[derive(Clone, Copy)]
pub(crate) enum Request {
    Read { offset: u64 },
    Write { offset: u64 },
    Zero { offset: u64, bytes: usize },
    Flush,
}

struct InFlight {
    api: &'static Api,
    buffer: Vec<u8>,
    answer: Answer<(isize, Vec<u8>)>,
}

/// # Safety
/// `context` is the box that [`Connection::submit`] made for this completion, and is not used again.
unsafe extern "C" fn complete(completion: Handle, context: *mut c_void) {
    // SAFETY: the caller's promise.
    let InFlight { api, buffer, answer } = *unsafe { Box::from_raw(context.cast::<InFlight>()) };
    // SAFETY: the completion is live until it is released, which librbd allows within its callback.
    let returned = unsafe {
        let returned = (api.rbd_aio_get_return_value)(completion);
        (api.rbd_aio_release)(completion);
        returned
    };
    answer.give((returned, buffer));
}

impl Connection {
    /// Does not block. Gives the buffer back.
    pub fn submit(
        &self,
        wake: &WakeLoop,
        request: Request,
        mut buffer: Vec<u8>,
    ) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        let (api, image, (answer, arrival)) = (self.api, self.image, Answer::expect(wake));
        let (memory, length, mut completion) = (buffer.as_mut_ptr().cast(), buffer.len(), null_mut());
        let context = Box::into_raw(Box::new(InFlight { api, buffer, answer }));
        // SAFETY: the image is open, and the box keeps the memory until the callback. That runs once if the request
        // was accepted; otherwise the box is still ours.
        unsafe {
            let mut returned = (api.rbd_aio_create_completion)(context.cast(), complete, &mut completion);
            if returned >= 0 {
                returned = match request {
                    Request::Read { offset } => (api.rbd_aio_read)(image, offset, length, memory, completion),
                    Request::Write { offset } => (api.rbd_aio_write)(image, offset, length, memory, completion),
                    // Not `rbd_aio_discard`, which skips what is smaller than its granularity.
                    Request::Zero { offset, bytes } => {
                        (api.rbd_aio_write_zeroes)(image, offset, bytes, completion, 0, 0)
                    }
                    Request::Flush => (api.rbd_aio_flush)(image, completion),
                };
                if returned < 0 {
                    (api.rbd_aio_release)(completion);
                }
            }
            if returned < 0 {
                Box::from_raw(context).answer.give((returned as isize, Vec::new()));
            }
        }
        async move {
            let (returned, buffer) = arrival.await;
            match (outcome(returned), request) {
                // librbd cuts a read short at the end of an image that has shrunk.
                (Ok(bytes), Request::Read { .. }) if bytes < length => {
                    Err(failure("read it all", rustix::io::Errno::INVAL))
                }
                (Ok(_), _) => Ok(buffer),
                (Err(errno), Request::Read { .. }) => Err(failure("read the image", errno)),
                (Err(errno), _) => Err(failure("write the image", errno)),
            }
        }
    }
}
