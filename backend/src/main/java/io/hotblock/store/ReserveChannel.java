package io.hotblock.store;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import org.h2.store.fs.FileBaseDefault;

/** The store's file. A write that fails is tried again with room from the {@link Reserve}. */
final class ReserveChannel extends FileBaseDefault {
    private final FileChannel file;
    private final Reserve reserve;

    ReserveChannel(FileChannel file, Reserve reserve) {
        this.file = file;
        this.reserve = reserve;
    }

    @Override
    @SuppressWarnings("UnsynchronizedOverridesSynchronized") // It uses no position of the channel's.
    public int write(ByteBuffer from, long position) throws IOException {
        while (true) {
            try {
                return file.write(from, position);
            } catch (IOException e) {
                // Java tells a lack of space from other failures only in the words of the locale.
                if (!reserve.release()) {
                    throw e;
                }
            }
        }
    }

    @Override
    @SuppressWarnings("UnsynchronizedOverridesSynchronized") // Nor does this.
    public int read(ByteBuffer into, long position) throws IOException {
        return file.read(into, position);
    }

    @Override
    public long size() throws IOException {
        return file.size();
    }

    @Override
    public void force(boolean metadata) throws IOException {
        file.force(metadata);
    }

    @Override
    public FileLock tryLock(long position, long size, boolean shared) throws IOException {
        return file.tryLock(position, size, shared);
    }

    @Override
    protected void implTruncate(long size) throws IOException {
        file.truncate(size);
    }

    @Override
    protected void implCloseChannel() throws IOException {
        file.close();
    }
}
