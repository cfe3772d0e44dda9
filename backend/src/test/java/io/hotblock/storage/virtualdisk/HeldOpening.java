package io.hotblock.storage.virtualdisk;

import io.hotblock.TestAppliance;
import io.hotblock.platform.concurrent.ObjectLocks;
import java.util.function.Supplier;

/** Keeps a virtual disk on its way to being open for as long as a test needs, as a large cache's loading would. */
public final class HeldOpening {
    private HeldOpening() {}

    /** Closes the virtual disk, runs {@code meanwhile}, and opens it again. */
    public static <T> T during(TestAppliance box, String name, Supplier<T> meanwhile) {
        VirtualDisk disk = box.bean(VirtualDisks.class).require(name);
        VirtualDiskReconciler reconciler = box.bean(VirtualDiskReconciler.class);
        return box.bean(ObjectLocks.class).call(disk.id(), () -> {
            reconciler.retire(disk);
            reconciler.close(disk);
            T result = meanwhile.get();
            reconciler.open(disk);
            return result;
        });
    }
}
