package io.hotblock.audit;

import io.hotblock.disk.Disks;
import java.util.Optional;
import java.util.UUID;
import org.springframework.stereotype.Component;

@Component
class DiskNames implements Names {
    private final Disks disks;

    DiskNames(Disks disks) {
        this.disks = disks;
    }

    @Override
    public Optional<Name> nameOf(UUID id) {
        return disks.find(id).map(disk -> new Name("disk", disk.path()));
    }
}
