package io.hotblock.platform.store;

import io.hotblock.platform.problem.CommandFailure;
import java.io.IOException;
import java.nio.file.AccessMode;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Whether the data folder works, by what the store's file has met and by probes that write nothing. No method waits for
 * the folder.
 */
public final class FolderHealth {
    private static final Duration PROBE_PATIENCE = Duration.ofMillis(1500);

    private final Path dataDir;
    private final SpaceReserve reserve;
    private final FileThread prober = new FileThread("data-folder-probe");
    private volatile @Nullable String whyUnwritable;
    private volatile @Nullable String whyLastWriteFailed;
    private volatile boolean storeHangs;
    private volatile long freeBytes = Long.MAX_VALUE;

    /** The message is a whole sentence for people. */
    public record Fault(Kind kind, String message) {
        public enum Kind {
            HUNG,
            UNWRITABLE,
            /** As when it is full. Only another write can tell that this is over. */
            WRITE_FAILED
        }
    }

    FolderHealth(Path dataDir) {
        this.dataDir = dataDir;
        reserve = new SpaceReserve(dataDir);
    }

    public Optional<Fault> fault() {
        String unwritable = whyUnwritable;
        String failed = whyLastWriteFailed;
        if (storeHangs || isProbeStuck()) {
            return fault(Fault.Kind.HUNG, "does not answer: its file system is frozen, or its disk hangs");
        } else if (unwritable != null) {
            return fault(Fault.Kind.UNWRITABLE, "cannot be written to: " + unwritable);
        }
        return failed == null ? Optional.empty() : fault(Fault.Kind.WRITE_FAILED, "has failed a write: " + failed);
    }

    /** The fault, if it is one that makes an attempt to write pointless. */
    public Optional<Fault> lastingFault() {
        return fault().filter(fault -> fault.kind() != Fault.Kind.WRITE_FAILED);
    }

    /** Besides the reserve, as of the last probe. */
    public long freeBytes() {
        return freeBytes;
    }

    /** Starts a probe, unless one runs. */
    public void probe() {
        prober.startIfIdle(() -> {
            try {
                requireWritable();
                whyUnwritable = null;
            } catch (IOException e) {
                whyUnwritable = CommandFailure.reason(e);
                return;
            }
            freeBytes = reserve.freeBytes();
        });
    }

    boolean isProbeStuck() {
        return prober.hasBeenBusyFor(PROBE_PATIENCE);
    }

    void setStoreHangs(boolean hangs) {
        storeHangs = hangs;
    }

    void wrote() {
        whyLastWriteFailed = null;
    }

    void failedToWrite(IOException error) {
        whyLastWriteFailed = CommandFailure.reason(error);
        probe();
    }

    /** It must not open the store: closing any descriptor of a file drops the process's lock on it. */
    private void requireWritable() throws IOException {
        var provider = dataDir.getFileSystem().provider();
        provider.checkAccess(dataDir, AccessMode.WRITE);
        provider.checkAccess(Store.file(dataDir), AccessMode.WRITE);
        reserve.requireWritable();
        try {
            // Linux waits for a frozen file system to thaw before it looks for the name.
            Files.createDirectory(Store.file(dataDir));
        } catch (FileAlreadyExistsException expected) {
            // It has answered.
        }
    }

    private Optional<Fault> fault(Fault.Kind kind, String what) {
        return Optional.of(new Fault(kind, "The data folder %s %s.".formatted(dataDir, what)));
    }
}
