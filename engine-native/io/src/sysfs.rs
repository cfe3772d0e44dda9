//! What Linux publishes about a block device. All of this blocks.

use std::fs;
use std::path::{Path, PathBuf};

/// A whole device's folder.
pub(crate) struct Sysfs(PathBuf);

impl Sysfs {
    /// For a partition, that of its disk.
    pub fn of(device: u64) -> Self {
        Self(if Self::is_whole(device) { folder(device) } else { folder(device).join("..") })
    }

    pub fn is_whole(device: u64) -> bool {
        !folder(device).join("partition").exists()
    }

    /// Whether a hole takes no time. Linux punches one with the device's command to write zeros, which a disk that
    /// cannot unmap, such as a SAS hard disk, carries out sector by sector.
    pub fn punches_quickly(&self) -> bool {
        let offers = |limit| read(&self.0.join(limit)).is_some_and(|bytes| bytes != "0");
        let scsi_disks = fs::read_dir(self.0.join("device/scsi_disk")).into_iter().flatten().flatten();
        let mut modes = scsi_disks.filter_map(|disk| read(&disk.path().join("zeroing_mode")));
        offers("queue/discard_max_bytes")
            && offers("queue/write_zeroes_max_bytes")
            && modes.all(|mode| mode.ends_with("_unmap"))
    }

    /// A loop device's file, and where in that it begins.
    pub fn backing_file(&self) -> Option<(String, String)> {
        read(&self.0.join("loop/backing_file")).zip(read(&self.0.join("loop/offset")))
    }
}

fn folder(device: u64) -> PathBuf {
    format!("/sys/dev/block/{}:{}", rustix::fs::major(device), rustix::fs::minor(device)).into()
}

fn read(attribute: &Path) -> Option<String> {
    fs::read_to_string(attribute).ok().map(|text| text.trim_end_matches('\n').to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_device_that_unmaps_its_zeros_punches_quickly() {
        let devices = [
            ("a SAS hard disk", "0", "33550336", Some("writesame"), false),
            ("a SAS disk that can discard, but writes its zeros", "4096", "33550336", Some("writesame"), false),
            ("md over SAS hard disks", "0", "33550336", None, false),
            ("a SATA SSD", "2147450880", "0", Some("write"), false),
            ("a thin SCSI disk", "4096", "33550336", Some("writesame_16_unmap"), true),
            ("an NVMe SSD", "2199023255040", "2097152", None, true),
        ];
        for (device, discard, zeroes, mode, is_quick) in devices {
            let folder = tempfile::tempdir().unwrap();
            let publish = |attribute: &str, value: &str| {
                let path = folder.path().join(attribute);
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, format!("{value}\n")).unwrap();
            };
            publish("queue/discard_max_bytes", discard);
            publish("queue/write_zeroes_max_bytes", zeroes);
            mode.into_iter().for_each(|mode| publish("device/scsi_disk/0:0:0:0/zeroing_mode", mode));
            assert_eq!(Sysfs(folder.path().into()).punches_quickly(), is_quick, "{device}");
        }
    }
}
