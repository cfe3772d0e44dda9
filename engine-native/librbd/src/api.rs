//! The functions in use, as `rados/librados.h` and `rbd/librbd.h` declare them.

use std::ffi::{CString, c_char, c_int, c_void};
use std::sync::OnceLock;

use hotblock_block::{Error, ErrorKind, Result};
use libloading::Library;
use rustix::io::Errno;

/// Any of `rados_t`, `rados_ioctx_t`, `rados_write_op_t`, `rbd_image_t` and `rbd_completion_t`.
pub(crate) type Handle = *mut c_void;
type Text = *const c_char;
type Room = *mut c_char;

/// `rbd_config_option_t`
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct ConfigOption {
    pub name: Room,
    pub value: Room,
    pub source: c_int,
}

pub(crate) const RBD_CONFIG_SOURCE_CONFIG: c_int = 0;
pub(crate) const RBD_FEATURE_EXCLUSIVE_LOCK: u64 = 1 << 2;
pub(crate) const RBD_LOCK_MODE_EXCLUSIVE: c_int = 0;
pub(crate) const LIBRADOS_CMPXATTR_OP_EQ: u8 = 1;
pub(crate) const LIBRADOS_OPERATION_FULL_TRY: c_int = 64;

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        pub(crate) struct Api {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Api {
            fn find(library: Library) -> std::result::Result<Self, libloading::Error> {
                // SAFETY: the types are the headers', and the library stays loaded beside the pointers.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* _library: library }) }
            }
        }
    };
}

functions! {
    rados_create(*mut Handle, Text) -> c_int;
    rados_conf_read_file(Handle, Text) -> c_int;
    rados_conf_set(Handle, Text, Text) -> c_int;
    rados_connect(Handle) -> c_int;
    rados_shutdown(Handle);
    rados_get_instance_id(Handle) -> u64;
    rados_blocklist_add(Handle, Room, u32) -> c_int;
    rados_wait_for_latest_osdmap(Handle) -> c_int;
    rados_ioctx_create(Handle, Text, *mut Handle) -> c_int;
    rados_ioctx_destroy(Handle);
    rados_list_lockers(
        Handle, Text, Text, *mut c_int, Room, *mut usize, Room, *mut usize, Room, *mut usize, Room, *mut usize
    ) -> isize;
    rados_break_lock(Handle, Text, Text, Text, Text) -> c_int;
    rados_getxattr(Handle, Text, Text, Room, usize) -> c_int;
    rados_create_write_op() -> Handle;
    rados_release_write_op(Handle);
    rados_write_op_assert_exists(Handle);
    rados_write_op_cmpxattr(Handle, Text, u8, Text, usize);
    rados_write_op_setxattr(Handle, Text, Text, usize);
    rados_write_op_rmxattr(Handle, Text);
    rados_write_op_operate(Handle, Handle, Text, *mut c_void, c_int) -> c_int;
    rbd_open(Handle, Text, *mut Handle, Text) -> c_int;
    rbd_close(Handle) -> c_int;
    rbd_get_id(Handle, Room, usize) -> c_int;
    rbd_get_size(Handle, *mut u64) -> c_int;
    rbd_get_features(Handle, *mut u64) -> c_int;
    rbd_config_image_list(Handle, *mut ConfigOption, *mut c_int) -> c_int;
    rbd_config_image_list_cleanup(*mut ConfigOption, c_int);
    rbd_resize2(Handle, u64, bool, extern "C" fn(u64, u64, *mut c_void) -> c_int, *mut c_void) -> c_int;
    rbd_lock_acquire(Handle, c_int) -> c_int;
    rbd_aio_create_completion(*mut c_void, unsafe extern "C" fn(Handle, *mut c_void), *mut Handle) -> c_int;
    rbd_aio_read(Handle, u64, usize, Room, Handle) -> c_int;
    rbd_aio_write(Handle, u64, usize, Text, Handle) -> c_int;
    rbd_aio_write_zeroes(Handle, u64, usize, Handle, c_int, c_int) -> c_int;
    rbd_aio_flush(Handle, Handle) -> c_int;
    rbd_aio_get_return_value(Handle) -> isize;
    rbd_aio_release(Handle);
}

impl Api {
    /// A failure is not remembered, so Ceph can be installed without a restart.
    pub fn get() -> Result<&'static Self> {
        static API: OnceLock<Api> = OnceLock::new();
        API.get().map_or_else(|| Self::load("librbd.so.1").map(|api| API.get_or_init(|| api)), Ok)
    }

    /// librbd brings librados with it, and a look-up searches both.
    fn load(file: &str) -> Result<Self> {
        // SAFETY: Ceph's libraries are made to be loaded into any process.
        unsafe { Library::new(file) }.and_then(Self::find).map_err(|error| {
            ErrorKind::NotSupported.because(format_args!(
                "it takes Ceph's client library, version 16 or newer, which cannot be loaded ({error}); install the package librbd1"
            ))
        })
    }
}

pub(crate) fn c_text(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| ErrorKind::InvalidRequest.because("a name holds a zero byte"))
}

/// Ceph's calls return a count, or a negated error number.
pub(crate) fn outcome(returned: isize) -> std::result::Result<usize, Errno> {
    usize::try_from(returned).map_err(|_| Errno::from_raw_os_error(returned.unsigned_abs().min(4095) as i32))
}

pub(crate) fn status(returned: c_int) -> std::result::Result<usize, Errno> {
    outcome(returned as isize)
}

pub(crate) fn failure(doing: &str, errno: Errno) -> Error {
    match errno {
        // Ceph's EBLOCKLISTED.
        Errno::SHUTDOWN => ErrorKind::DiskInUse.because("another client has fenced this appliance off"),
        Errno::NOENT => ErrorKind::NotFound.because("the image is gone"),
        Errno::PERM | Errno::ACCESS => ErrorKind::InvalidRequest
            .because(format_args!("the Ceph user may not {doing}; give it `profile rbd` for monitors and this pool")),
        Errno::NOSPC | Errno::DQUOT => ErrorKind::NotEnoughSpace.because("the Ceph pool is full"),
        _ => ErrorKind::Io.because(format_args!("Ceph could not {doing}: {errno}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_absent_library_names_the_package() {
        let error = Api::load("librbd-absent.so.1").err().expect("there is no such library");
        assert_eq!(error.kind, ErrorKind::NotSupported);
        assert!(error.to_string().contains("librbd-absent.so.1") && error.to_string().ends_with("librbd1"), "{error}");
    }
}
