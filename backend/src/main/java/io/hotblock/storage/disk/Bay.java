package io.hotblock.storage.disk;

/**
 * A drive's place in an enclosure.
 *
 * @param enclosure its logical identifier, which outlasts a reboot, failing that its SCSI address
 * @param component the bay's name in sysfs
 * @param label for people
 */
record Bay(String enclosure, String component, String label) {}
