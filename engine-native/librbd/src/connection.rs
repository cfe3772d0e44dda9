//! A client of its own for each image, so that fencing one leaves the others alone. Every call here blocks.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::{Mutex, PoisonError};

use hotblock_block::{ErrorKind, ImageName, Result};
use rustix::io::Errno;

use crate::api::{
    Api, ConfigOption, Handle, RBD_CONFIG_SOURCE_CONFIG, RBD_FEATURE_EXCLUSIVE_LOCK, RBD_LOCK_MODE_EXCLUSIVE, c_text,
    failure, status,
};

/// These hold whatever the configuration says.
const SETTINGS: [(&CStr, &CStr); 9] = [
    (c"rbd_cache", c"false"),
    (c"rbd_persistent_cache_mode", c"disabled"),
    (c"rbd_non_blocking_aio", c"true"),
    (c"rbd_read_from_replica_policy", c"default"),
    // A write that has timed out may still land, later than its successor.
    (c"rados_osd_op_timeout", c"0"),
    (c"rados_mon_op_timeout", c"15"),
    (c"client_mount_timeout", c"15"),
    // Complaints about a file may quote it, and it may hold a key.
    (c"log_to_stderr", c"false"),
    (c"err_to_stderr", c"false"),
];

const LARGEST_CONFIG_BYTES: u64 = 1 << 20;

/// A connection that was given up on keeps its threads until the cluster answers it.
const MOST_CONNECTIONS_AN_IMAGE: usize = 4;
static CONNECTED: Mutex<Vec<ImageName>> = Mutex::new(Vec::new());

pub(crate) struct Connection {
    pub api: &'static Api,
    name: ImageName,
    pub cluster: Handle,
    pub pool: Handle,
    pub image: Handle,
    pub id: String,
}

// SAFETY: librados and librbd take calls on these handles from any thread, and only `drop` ends them.
unsafe impl Send for Connection {}
// SAFETY: as above; they lock for themselves.
unsafe impl Sync for Connection {}

impl Connection {
    pub fn open(name: ImageName) -> Result<Self> {
        let api = Api::get()?;
        let mut connected = CONNECTED.lock().unwrap_or_else(PoisonError::into_inner);
        if connected.iter().filter(|other| **other == name).count() >= MOST_CONNECTIONS_AN_IMAGE {
            return Err(ErrorKind::Offline.because("Ceph has yet to answer the earlier attempts to open it"));
        }
        connected.push(name.clone());
        drop(connected);
        let mut this = Self { api, name, cluster: null_mut(), pool: null_mut(), image: null_mut(), id: String::new() };
        this.configure()?;
        this.connect()?;
        this.open_image()?;
        this.check_overrides()?;
        Ok(this)
    }

    fn configure(&mut self) -> Result {
        let path = self.name.config.clone();
        let unusable = |why: &str| ErrorKind::InvalidRequest.because(format_args!("{path} {why}"));
        let file = std::fs::metadata(&path).map_err(|error| unusable(&format!("cannot be read: {error}")))?;
        if !file.is_file() || file.len() > LARGEST_CONFIG_BYTES {
            return Err(unusable("is not a file of at most 1 MiB"));
        }
        let (user, config) = (c_text(&self.name.user)?, c_text(&path)?);
        // SAFETY: both pointers are valid for the call.
        status(unsafe { (self.api.rados_create)(&mut self.cluster, user.as_ptr()) })
            .map_err(|errno| failure("make a client", errno))?;
        self.apply_settings()?;
        // SAFETY: the handle is live, and the text outlasts the call.
        status(unsafe { (self.api.rados_conf_read_file)(self.cluster, config.as_ptr()) })
            .map_err(|errno| unusable(&format!("cannot be read as a ceph.conf: {errno}")))?;
        self.apply_settings()
    }

    fn apply_settings(&self) -> Result {
        SETTINGS.iter().try_for_each(|(option, value)| {
            // SAFETY: the handle is live, and the texts are static.
            status(unsafe { (self.api.rados_conf_set)(self.cluster, option.as_ptr(), value.as_ptr()) })
                .map(drop)
                .map_err(|errno| ErrorKind::NotSupported.because(format_args!("librbd refuses {option:?}: {errno}")))
        })
    }

    fn connect(&mut self) -> Result {
        let ImageName { config, user, pool, .. } = &self.name;
        // SAFETY: the handle is live.
        status(unsafe { (self.api.rados_connect)(self.cluster) }).map_err(|errno| match errno {
            Errno::TIMEDOUT => ErrorKind::Offline.because(format_args!("no monitor that {config} names answers")),
            Errno::PERM | Errno::ACCESS => {
                ErrorKind::InvalidRequest.because(format_args!("Ceph does not let client.{user} in; check its key"))
            }
            Errno::NOENT | Errno::INVAL => ErrorKind::InvalidRequest
                .because(format_args!("{config} leads to no monitor, or to no readable keyring of client.{user}")),
            _ => failure("connect", errno),
        })?;
        let text = c_text(pool)?;
        // SAFETY: the handle is connected, and both pointers are valid for the call.
        let opened = status(unsafe { (self.api.rados_ioctx_create)(self.cluster, text.as_ptr(), &mut self.pool) });
        opened.map(drop).map_err(|errno| match errno {
            Errno::NOENT => ErrorKind::NotFound.because("the cluster has no such pool"),
            _ => failure("open the pool", errno),
        })
    }

    fn open_image(&mut self) -> Result {
        let (text, mut image, mut features, mut id) = (c_text(&self.name.image)?, null_mut(), 0, [0u8; 256]);
        // SAFETY: the pool is open, the pointers are valid for the call, and a null snapshot is the image itself.
        status(unsafe { (self.api.rbd_open)(self.pool, text.as_ptr(), &mut image, null()) }).map_err(|errno| {
            match errno {
                Errno::NOENT => ErrorKind::NotFound.because("the pool has no such image"),
                _ => failure("open the image", errno),
            }
        })?;
        self.image = image;
        let unread = |errno| failure("describe the image", errno);
        // SAFETY: the image is open, and the pointer is valid for the call.
        status(unsafe { (self.api.rbd_get_features)(image, &mut features) }).map_err(unread)?;
        if features & RBD_FEATURE_EXCLUSIVE_LOCK == 0 {
            return Err(
                ErrorKind::NotSupported.because("it lacks the feature exclusive-lock; see `rbd feature enable`")
            );
        }
        // SAFETY: the image is open, and the room is as long as is said.
        status(unsafe { (self.api.rbd_get_id)(image, id.as_mut_ptr().cast(), id.len()) }).map_err(unread)?;
        self.id = CStr::from_bytes_until_nul(&id).unwrap_or_default().to_string_lossy().into();
        Ok(())
    }

    /// What `rbd config` has set on the pool or the image beats any client's own settings.
    fn check_overrides(&self) -> Result {
        let mut options = vec![ConfigOption { name: null_mut(), value: null_mut(), source: 0 }; 1024];
        let mut count = options.len() as c_int;
        // SAFETY: the image is open, and there is room for `count` options.
        status(unsafe { (self.api.rbd_config_image_list)(self.image, options.as_mut_ptr(), &mut count) })
            .map_err(|errno| failure("list the image's settings", errno))?;
        let listed = options.iter().take(count as usize).take_while(|option| !option.name.is_null());
        let clash = listed.clone().filter(|option| option.source != RBD_CONFIG_SOURCE_CONFIG).find_map(|option| {
            // SAFETY: a listed option has two terminated texts, until the clean-up.
            let (name, value) = unsafe { (CStr::from_ptr(option.name), CStr::from_ptr(option.value)) };
            SETTINGS.into_iter().find(|setting| setting.0 == name && setting.1 != value)
        });
        let count = listed.count() as c_int;
        // SAFETY: that many were listed, and none is used after this.
        unsafe { (self.api.rbd_config_image_list_cleanup)(options.as_mut_ptr(), count) };
        clash.map_or(Ok(()), |(name, value)| {
            Err(ErrorKind::NotSupported
                .because(format_args!("it or its pool overrides {name:?}, which must be {value:?}; see `rbd config`")))
        })
    }

    pub fn client(&self) -> String {
        // SAFETY: the handle is connected.
        format!("client.{}", unsafe { (self.api.rados_get_instance_id)(self.cluster) })
    }

    pub fn size_bytes(&self) -> Result<u64> {
        let mut size_bytes = 0;
        // SAFETY: the image is open, and the pointer is valid for the call.
        let read = status(unsafe { (self.api.rbd_get_size)(self.image, &mut size_bytes) });
        read.map(|_| size_bytes).map_err(|errno| failure("describe the image", errno))
    }

    pub fn grow(&self, size_bytes: u64) -> Result {
        extern "C" fn carry_on(_done: u64, _total: u64, _context: *mut c_void) -> c_int {
            0
        }
        if self.size_bytes()? >= size_bytes {
            return Ok(());
        }
        // SAFETY: the image is open, and the callback ignores its context.
        let grown = status(unsafe { (self.api.rbd_resize2)(self.image, size_bytes, false, carry_on, null_mut()) });
        grown.map(drop).map_err(|errno| failure("grow the image", errno))
    }

    /// Asking for the lock by name is what stops librbd from handing it to the next client that writes.
    pub fn lock(&self) -> Result {
        // SAFETY: the image is open.
        let locked = status(unsafe { (self.api.rbd_lock_acquire)(self.image, RBD_LOCK_MODE_EXCLUSIVE) });
        locked.map(drop).map_err(|errno| failure("lock the image", errno))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // SAFETY: each handle that is not null is live, and is ended once, after those that depend on it.
        // `rbd_close` waits for the requests in flight.
        unsafe {
            if !self.image.is_null() {
                (self.api.rbd_close)(self.image);
            }
            if !self.pool.is_null() {
                (self.api.rados_ioctx_destroy)(self.pool);
            }
            if !self.cluster.is_null() {
                (self.api.rados_shutdown)(self.cluster);
            }
        }
        let mut connected = CONNECTED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(place) = connected.iter().position(|other| *other == self.name) {
            connected.swap_remove(place);
        }
    }
}
