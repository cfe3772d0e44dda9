//! Names what somebody else left on a disk. The name only words the refusal: any byte but zero counts as data.

const SIGNATURES: &[(usize, &[u8], &str)] = &[
    (0, b"HOTBLOCK", "a damaged Hotblock label"),
    (0, b"LUKS\xba\xbe", "an encrypted LUKS volume"),
    (0, b"XFSB", "an XFS file system"),
    (0, b"\xfc\x4e\x2b\xa9", "an md RAID member"),
    (4096, b"\xfc\x4e\x2b\xa9", "an md RAID member"),
    (3, b"NTFS    ", "an NTFS file system"),
    (512, b"LABELONE", "an LVM physical volume"),
    (512, b"EFI PART", "a GPT partition table"),
    (4096, b"EFI PART", "a GPT partition table"),
    (1080, b"\x53\xef", "an ext2, ext3 or ext4 file system"),
    (4086, b"SWAPSPACE2", "swap space"),
    (65600, b"_BHRfS_M", "a Btrfs file system"),
    (510, b"\x55\xaa", "a partition table or a FAT file system"),
];

pub const UNKNOWN_DATA: &str = "data of an unknown kind";

pub fn has_data(bytes: &[u8]) -> bool {
    bytes.iter().fold(0, |all, byte| all | byte) != 0
}

/// Given both ends of a disk, describes its data, or returns nothing for a blank disk.
pub fn describe(head: &[u8], tail: &[u8]) -> Option<&'static str> {
    let known = SIGNATURES.iter().find(|(at, magic, _)| head.get(*at..).is_some_and(|rest| rest.starts_with(magic)));
    known.map(|(_, _, name)| *name).or_else(|| (has_data(head) || has_data(tail)).then_some(UNKNOWN_DATA))
}
