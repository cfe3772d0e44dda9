package io.hotblock.platform.store;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.h2.store.fs.FilePathWrapper;

/**
 * An H2 file system that opens files with O_DSYNC. H2 itself never syncs at a commit, whatever its write delay. It is
 * public because H2 makes instances by reflection.
 */
public final class SyncedFilePath extends FilePathWrapper {
    static final String SCHEME = "synced";

    private static final Map<Path, StoreCalls> BY_FOLDER = new ConcurrentHashMap<>();

    /** One for each data folder, over all openings of its store. */
    static StoreCalls callsIn(Path dataDir) throws IOException {
        // H2 names a file by its real path.
        return BY_FOLDER.computeIfAbsent(dataDir.toRealPath(), unused -> new StoreCalls(new FolderHealth(dataDir)));
    }

    @Override
    public String getScheme() {
        return SCHEME;
    }

    @Override
    public FileChannel open(String mode) throws IOException {
        // The name is the scheme, and then the absolute path.
        Path dataDir = Path.of(name.substring(name.indexOf('/'))).getParent();
        StoreCalls calls = callsIn(dataDir);
        var opened = new AtomicReference<FileChannel>();
        // H2 would settle for reading, and would stay so once the folder is writable again.
        StoreCalls.Call<FileChannel> opening = () -> {
            opened.set(getBase().open("rwd"));
            return opened.get();
        };
        return new StoreChannel(calls.make(opening, () -> opened.get().close()), calls, new SpaceReserve(dataDir));
    }
}
