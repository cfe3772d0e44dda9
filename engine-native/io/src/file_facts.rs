//! Asks a file system about a file. All of this blocks.

use std::fs::{self, File};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::time::UNIX_EPOCH;

use hotblock_block::FileFacts;
use rustix::fs::{SeekFrom, seek};

use crate::sysfs::Sysfs;

const MOST_DATA_OFFSETS: usize = 64;

pub(crate) fn of(path: &str) -> FileFacts {
    match fs::metadata(path) {
        Ok(file) if file.is_file() => FileFacts { identity: identity(path), data_offsets: data_offsets(path) },
        Ok(device) if device.file_type().is_block_device() => {
            let backing = Sysfs::of(device.rdev()).backing_file();
            let identity = backing.and_then(|(file, offset)| Some(format!("{} from {offset}", identity(&file)?)));
            FileFacts { identity: identity.filter(|_| Sysfs::is_whole(device.rdev())), data_offsets: Vec::new() }
        }
        _ => FileFacts::default(),
    }
}

/// An inode's number is given out again, so it is nothing without the time of birth.
fn identity(path: &str) -> Option<String> {
    let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    let born = file.created().ok()?.duration_since(UNIX_EPOCH).ok().filter(|born| !born.is_zero())?;
    Some(format!("inode {} born {}", file.ino(), born.as_nanos()))
}

fn data_offsets(path: &str) -> Vec<u64> {
    let Ok(file) = File::open(path) else { return Vec::new() };
    let data_from = |offset| seek(&file, SeekFrom::Data(offset)).ok();
    let next = |&data: &u64| data_from(seek(&file, SeekFrom::Hole(data)).ok()?);
    std::iter::successors(data_from(0), next).take(MOST_DATA_OFFSETS).collect()
}
