package io.hotblock.storage.disk;

import io.hotblock.engine.DiskState;
import java.nio.file.Path;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** The hardware behind disks, as far as the kernel's metadata tells. Opens no disk. */
@Component
public class Drives {
    private final DiskStore store;
    private final Devices devices;
    private final Bays bays;

    Drives(DiskStore store, Devices devices, Bays bays) {
        this.store = store;
        this.devices = devices;
        this.bays = bays;
    }

    /** As last seen. Empty for a file, and for a disk that is missing. One that has failed may still answer SMART. */
    public Optional<Drive> of(Disk disk) {
        Presence presence = store.presence(disk.id());
        return presence.state() == DiskState.MISSING
                ? Optional.empty()
                : Optional.ofNullable(presence.device().drive());
    }

    /** The attribute that switches the locate light of its bay. Reading or writing it waits for the enclosure. */
    public Optional<Path> locateLight(Disk disk) {
        return bays.of(disk.id()).flatMap(devices::locateLight);
    }
}
