//! Opens a block device or a file, and learns how to talk to it. All of this blocks.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use hotblock_block::{Access, ErrorKind, PAGE_BYTES, Result, SECTOR_BYTES};
use rustix::fs::{AtFlags, FallocateFlags, FlockOperation, Mode, OFlags, StatxFlags};
use rustix::io::Errno;

use crate::sysfs::Sysfs;

/// The kernel lets go of a killed process's disks a little after the process has gone, and udev
/// looks at a disk whenever it is closed.
const WAIT_FOR_HOLDER: Duration = Duration::from_secs(4);
const TMPFS_MAGIC: u64 = 0x0102_1994;
const FUSE_MAGIC: u64 = 0x6573_5546;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    BlockDevice,
    File,
    RamFile,
    FuseFile,
    /// In the data folder, which may freeze, and must not take the loop with it.
    StateFile,
}

pub(crate) struct Opened {
    pub file: Arc<File>,
    pub kind: Kind,
    pub size_bytes: u64,
    pub sector_bytes: u64,
    pub busy: bool,
    pub punches_quickly: bool,
}

pub(crate) fn open(path: &str, access: Access) -> Result<Opened> {
    let opened = match access {
        Access::Look => look(path),
        Access::Claim | Access::Share | Access::ShareClaim => {
            patiently(|| hold(path, access)).and_then(|file| describe(file, false))
        }
        Access::StateFile { size_bytes } => {
            let opened = make_state_file(Path::new(path), size_bytes)
                .and_then(|()| describe(patiently(|| open_alone(path, OFlags::RDWR))?, false));
            opened.map(|opened| Opened { kind: Kind::StateFile, ..opened })
        }
    };
    opened.map_err(|error| match error.kind() {
        _ if is_busy(&error) => {
            ErrorKind::DiskInUse.because(format_args!("{path} is mounted, or another program holds it"))
        }
        io::ErrorKind::NotFound => ErrorKind::DiskMissing.because(format_args!("{path} is not there")),
        io::ErrorKind::Unsupported => ErrorKind::NotSupported.because(error).about(path),
        _ => ErrorKind::Io.because(format_args!("{path} cannot be opened: {error}")),
    })
}

fn is_busy(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::ResourceBusy | io::ErrorKind::WouldBlock)
}

fn open_direct(path: &str, flags: OFlags) -> io::Result<File> {
    let kind = fs::metadata(path)?.file_type();
    if !kind.is_block_device() && !kind.is_file() {
        return Err(io::Error::new(io::ErrorKind::Unsupported, "it is neither a block device nor a file"));
    }
    let open = |flags| rustix::fs::open(path, flags | OFlags::CLOEXEC, Mode::empty());
    // Only a file's owner may skip its access time, and some file systems have no O_DIRECT. Flushes
    // keep their meaning without it.
    let fd = open(flags | OFlags::DIRECT | OFlags::NOATIME)
        .or_else(
            |error| if matches!(error, Errno::PERM | Errno::INVAL) { open(flags | OFlags::DIRECT) } else { Err(error) },
        )
        .or_else(|error| if error == Errno::INVAL { open(flags) } else { Err(error) });
    Ok(fd?.into())
}

/// Opens a disk so that nobody else can mount or claim it.
fn open_alone(path: &str, flags: OFlags) -> io::Result<File> {
    if fs::metadata(path)?.file_type().is_block_device() {
        return open_direct(path, flags | OFlags::EXCL);
    }
    let file = open_direct(path, flags)?;
    rustix::fs::flock(&file, FlockOperation::NonBlockingLockExclusive)?;
    if backs_a_loop_device(path) { Err(Errno::BUSY.into()) } else { Ok(file) }
}

fn backs_a_loop_device(path: &str) -> bool {
    let (Ok(devices), Ok(path)) = (fs::read_dir("/sys/block"), fs::canonicalize(path)) else { return false };
    let mut backing =
        devices.flatten().filter_map(|device| fs::read_to_string(device.path().join("loop/backing_file")).ok());
    backing.any(|file| Path::new(file.trim_end_matches('\n')) == path)
}

/// All loops use one descriptor for a shared disk, so the claim lasts until the last request of any of them has ended, even
/// after a kill.
fn hold(path: &str, access: Access) -> io::Result<Arc<File>> {
    /// By device and inode, each with whether it is shared.
    type Held = BTreeMap<(u64, u64), (Weak<File>, bool)>;
    static HELD: Mutex<Held> = Mutex::new(BTreeMap::new());
    let held = || HELD.lock().unwrap_or_else(PoisonError::into_inner);
    let inode = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
    let wanted = inode(fs::metadata(path)?);
    if let Some((file, is_shared)) = held().get_mut(&wanted).filter(|_| access != Access::Claim) {
        *is_shared |= access == Access::ShareClaim;
        if let Some(file) = file.upgrade().filter(|_| *is_shared) {
            return Ok(file);
        }
    }
    let file = Arc::new(open_alone(path, OFlags::RDWR)?);
    let (opened, mut held) = (inode(file.metadata()?), held());
    held.retain(|_, (file, _)| file.strong_count() > 0);
    held.insert(opened, (Arc::downgrade(&file), access != Access::Claim));
    Ok(file)
}

fn patiently<T>(open: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let started = Instant::now();
    loop {
        match open() {
            Err(error) if is_busy(&error) && started.elapsed() < WAIT_FOR_HOLDER => {
                std::thread::sleep(Duration::from_millis(20));
            }
            result => return result,
        }
    }
}

fn look(path: &str) -> io::Result<Opened> {
    // Closing would not end the lock while a child that is being started shares the descriptor.
    let alone = open_alone(path, OFlags::RDONLY).map(|file| _ = rustix::fs::flock(file, FlockOperation::Unlock));
    let busy = alone.is_err_and(|error| is_busy(&error));
    describe(open_direct(path, OFlags::RDONLY)?, busy)
}

/// Takes all of the file's space now, so that a full file system cannot stop a later write.
fn make_state_file(path: &Path, size_bytes: u64) -> io::Result<()> {
    let file =
        File::from(rustix::fs::open(path, OFlags::RDWR | OFlags::CREATE | OFlags::CLOEXEC, Mode::RUSR | Mode::WUSR)?);
    if file.metadata()?.size() < size_bytes {
        rustix::fs::fallocate(&file, FallocateFlags::empty(), 0, size_bytes)
            .or_else(|error| if error == Errno::OPNOTSUPP { file.set_len(size_bytes) } else { Err(error.into()) })?;
        file.sync_all()?;
        File::open(path.parent().unwrap_or(path))?.sync_all()?;
    }
    Ok(())
}

fn describe(file: impl Into<Arc<File>>, busy: bool) -> io::Result<Opened> {
    let file: Arc<File> = file.into();
    let kind = match rustix::fs::fstatfs(&file)?.f_type as u64 {
        _ if file.metadata()?.file_type().is_block_device() => Kind::BlockDevice,
        TMPFS_MAGIC => Kind::RamFile,
        FUSE_MAGIC => Kind::FuseFile,
        _ => Kind::File,
    };
    let sector_bytes = match kind {
        Kind::BlockDevice => rustix::fs::ioctl_blksszget(&file)?.into(),
        Kind::RamFile | Kind::FuseFile => SECTOR_BYTES,
        Kind::File | Kind::StateFile => direct_alignment(&file).unwrap_or(PAGE_BYTES),
    };
    if ![512, 1024, 2048, 4096].contains(&sector_bytes) {
        let reason = format!("its sectors have {sector_bytes} bytes; format it with 512 or 4096");
        return Err(io::Error::new(io::ErrorKind::Unsupported, reason));
    }
    let punches_quickly = kind != Kind::BlockDevice || Sysfs::of(file.metadata()?.rdev()).punches_quickly();
    Ok(Opened { size_bytes: (&*file).seek(SeekFrom::End(0))?, file, kind, sector_bytes, busy, punches_quickly })
}

/// Linux tells from 6.1 on.
fn direct_alignment(file: &File) -> Option<u64> {
    let facts = rustix::fs::statx(file, "", AtFlags::EMPTY_PATH, StatxFlags::DIOALIGN).ok()?;
    let alignment = facts.stx_dio_offset_align.max(facts.stx_dio_mem_align);
    (alignment > 0).then(|| SECTOR_BYTES.max(alignment.into()))
}
