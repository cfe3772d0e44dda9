//! The lock and the stamp, which both live on the image's header object. Every call here blocks.
//!
//! The stamp is an extended attribute. Unlike RBD's own metadata, that can be compared and written in one step, and
//! passes to no copy or clone.

use std::ffi::{CStr, CString};
use std::ptr::null_mut;

use hotblock_block::{Holder, Result};
use rustix::io::Errno;

use crate::api::{LIBRADOS_CMPXATTR_OP_EQ, LIBRADOS_OPERATION_FULL_TRY, c_text, failure, outcome, status};
use crate::connection::Connection;

const LOCK: &CStr = c"rbd_lock";
const STAMP: &CStr = c"hotblock.stamp";
const ROOM_BYTES: usize = 4096;

/// After Ceph's default of an hour, an owner that was frozen could still wake and send the writes that it holds.
const FENCE_SECONDS: u32 = 365 * 24 * 3600;

impl Connection {
    fn header(&self) -> Result<CString> {
        c_text(&format!("rbd_header.{}", self.id))
    }

    pub fn holders(&self) -> Result<Vec<Holder>> {
        let (header, mut is_exclusive) = (self.header()?, 0);
        let (mut rooms, mut lengths) = ([[0u8; ROOM_BYTES]; 4], [ROOM_BYTES; 4]);
        let [tag, clients, cookies, addresses] = rooms.each_mut().map(|room| room.as_mut_ptr().cast());
        let [tag_bytes, clients_bytes, cookies_bytes, addresses_bytes] = lengths.each_mut();
        // SAFETY: the pool is open, and each room is as long as is said.
        let count = outcome(unsafe {
            (self.api.rados_list_lockers)(
                self.pool,
                header.as_ptr(),
                LOCK.as_ptr(),
                &mut is_exclusive,
                tag,
                tag_bytes,
                clients,
                clients_bytes,
                cookies,
                cookies_bytes,
                addresses,
                addresses_bytes,
            )
        })
        .map_err(|errno| failure("look at the lock", errno))?;
        let text = |room: usize, number| {
            String::from_utf8_lossy(rooms[room].split(|&byte| byte == 0).nth(number).unwrap_or_default()).into_owned()
        };
        Ok((0..count).map(|at| Holder { client: text(1, at), cookie: text(2, at), address: text(3, at) }).collect())
    }

    pub fn break_lock(&self, holder: &Holder) -> Result {
        let (header, client, cookie) = (self.header()?, c_text(&holder.client)?, c_text(&holder.cookie)?);
        // SAFETY: the pool is open, and the texts outlast the call.
        match status(unsafe {
            (self.api.rados_break_lock)(self.pool, header.as_ptr(), LOCK.as_ptr(), client.as_ptr(), cookie.as_ptr())
        }) {
            Ok(_) | Err(Errno::NOENT) => Ok(()),
            Err(errno) => Err(failure("break the lock", errno)),
        }
    }

    /// A request names its sender's map, and an OSD catches up with that first. So it knows of the fence by then.
    pub fn fence(&self, address: &str) -> Result {
        let mut address = c_text(address)?.into_bytes_with_nul();
        // SAFETY: the handle is connected, and the text outlasts the call.
        status(unsafe { (self.api.rados_blocklist_add)(self.cluster, address.as_mut_ptr().cast(), FENCE_SECONDS) })
            // SAFETY: the handle is connected.
            .and_then(|_| status(unsafe { (self.api.rados_wait_for_latest_osdmap)(self.cluster) }))
            .map(drop)
            .map_err(|errno| failure("fence the last owner", errno))
    }

    pub fn stamp(&self) -> Result<Vec<u8>> {
        let (header, mut room) = (self.header()?, [0u8; ROOM_BYTES]);
        // SAFETY: the pool is open, and the room is as long as is said.
        match status(unsafe {
            (self.api.rados_getxattr)(self.pool, header.as_ptr(), STAMP.as_ptr(), room.as_mut_ptr().cast(), ROOM_BYTES)
        }) {
            Ok(length) => Ok(room[..length].to_vec()),
            Err(Errno::NODATA) => Ok(Vec::new()),
            Err(errno) => Err(failure("read the image's header", errno)),
        }
    }

    pub fn swap_stamp(&self, old: &[u8], new: &[u8]) -> Result<bool> {
        let (api, header) = (self.api, self.header()?);
        // SAFETY: the pool is open, the operation is released once, and what it points to outlasts it.
        let returned = unsafe {
            let op = (api.rados_create_write_op)();
            (api.rados_write_op_assert_exists)(op);
            // An absent attribute compares as empty.
            (api.rados_write_op_cmpxattr)(op, STAMP.as_ptr(), LIBRADOS_CMPXATTR_OP_EQ, old.as_ptr().cast(), old.len());
            if new.is_empty() {
                (api.rados_write_op_rmxattr)(op, STAMP.as_ptr());
            } else {
                (api.rados_write_op_setxattr)(op, STAMP.as_ptr(), new.as_ptr().cast(), new.len());
            }
            // Without the flag, a full pool would hold renewals back, and reads with them.
            let returned =
                (api.rados_write_op_operate)(op, self.pool, header.as_ptr(), null_mut(), LIBRADOS_OPERATION_FULL_TRY);
            (api.rados_release_write_op)(op);
            returned
        };
        match status(returned) {
            Ok(_) => Ok(true),
            Err(Errno::CANCELED) => Ok(false),
            Err(errno) => Err(failure("write the image's header", errno)),
        }
    }
}
