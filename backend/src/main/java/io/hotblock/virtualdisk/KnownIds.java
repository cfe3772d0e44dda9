package io.hotblock.virtualdisk;

import io.hotblock.disk.KnownVirtualDisks;
import io.hotblock.virtualdisk.VirtualDisks.Leftover;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

@Component
class KnownIds implements KnownVirtualDisks {
    private final VirtualDisks virtualDisks;

    KnownIds(VirtualDisks virtualDisks) {
        this.virtualDisks = virtualDisks;
    }

    @Override
    public List<UUID> ids() {
        return Stream.concat(
                        virtualDisks.all().stream().map(VirtualDisk::id),
                        virtualDisks.leftovers().stream().map(Leftover::id))
                .toList();
    }
}
