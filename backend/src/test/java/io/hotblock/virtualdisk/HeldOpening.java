package io.hotblock.virtualdisk;

import io.hotblock.TestAppliance;
import io.hotblock.upkeep.Turns;
import java.util.function.Supplier;

/** Keeps a virtual disk on its way to being open for as long as a test needs, as a large cache's loading would. */
public final class HeldOpening {
    private HeldOpening() {}

    /** Closes the virtual disk, runs {@code meanwhile}, and opens it again. */
    public static <T> T during(TestAppliance box, String name, Supplier<T> meanwhile) {
        VirtualDisk disk = box.bean(VirtualDisks.class).require(name);
        VirtualDiskKeeper keeper = box.bean(VirtualDiskKeeper.class);
        return box.bean(Turns.class).call(disk.id(), () -> {
            keeper.retire(disk);
            keeper.close(disk);
            T result = meanwhile.get();
            keeper.open(disk);
            return result;
        });
    }
}
