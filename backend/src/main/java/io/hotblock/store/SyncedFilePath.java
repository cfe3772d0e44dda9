package io.hotblock.store;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import org.h2.store.fs.FilePathWrapper;

/**
 * An H2 file system that opens files with O_DSYNC. H2 itself never syncs at a commit, whatever its write delay. It is
 * public because H2 makes instances by reflection.
 */
public final class SyncedFilePath extends FilePathWrapper {
    static final String SCHEME = "synced";

    @Override
    public String getScheme() {
        return SCHEME;
    }

    @Override
    public FileChannel open(String mode) throws IOException {
        // The name is the schemes, and then the absolute path.
        var reserve = new Reserve(Path.of(name.substring(name.indexOf('/'))).getParent());
        return new ReserveChannel(getBase().open(mode.equals("rw") ? "rwd" : mode), reserve);
    }
}
