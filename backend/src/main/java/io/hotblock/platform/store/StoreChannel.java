package io.hotblock.platform.store;

import io.hotblock.platform.problem.StoreFailures;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import org.h2.store.fs.FileBaseDefault;

/**
 * The store's file, through {@link StoreCalls}. Those get copies of H2's buffers, which they may outlast. A write that
 * fails is tried again with room from the {@link SpaceReserve}.
 */
final class StoreChannel extends FileBaseDefault {
    private final FileChannel file;
    private final StoreCalls calls;
    private final SpaceReserve reserve;

    StoreChannel(FileChannel file, StoreCalls calls, SpaceReserve reserve) {
        this.file = file;
        this.calls = calls;
        this.reserve = reserve;
    }

    @Override
    @SuppressWarnings("UnsynchronizedOverridesSynchronized") // It uses no position of the channel's.
    public int write(ByteBuffer from, long position) throws IOException {
        var write = new Write(ByteBuffer.allocate(from.remaining()).put(from).flip(), position);
        return calls.make(write::make, write::undo);
    }

    @Override
    @SuppressWarnings("UnsynchronizedOverridesSynchronized") // Nor does this.
    public int read(ByteBuffer into, long position) throws IOException {
        var copy = ByteBuffer.allocate(into.remaining());
        int count = calls.make(() -> file.read(copy, position));
        into.put(copy.flip());
        return count;
    }

    @Override
    public long size() throws IOException {
        return calls.make(file::size);
    }

    @Override
    public void force(boolean metadata) throws IOException {
        calls.make(() -> {
            file.force(metadata);
            return true;
        });
    }

    @Override
    public FileLock tryLock(long position, long size, boolean shared) throws IOException {
        return calls.make(() -> file.tryLock(position, size, shared));
    }

    @Override
    protected void implTruncate(long size) throws IOException {
        calls.make(() -> file.truncate(size));
    }

    @Override
    protected void implCloseChannel() throws IOException {
        calls.makeSoonerOrLater(file::close);
    }

    /** It notes what it overwrites: a commit that was reported as failed must not show up later. */
    private final class Write {
        private final ByteBuffer bytes;
        private final long position;
        private final ByteBuffer old;
        private long oldSize;

        Write(ByteBuffer bytes, long position) {
            this.bytes = bytes;
            this.position = position;
            old = ByteBuffer.allocate(bytes.remaining());
        }

        int make() throws IOException {
            try {
                oldSize = file.size();
                file.read(old, position);
                writeAll(bytes);
            } catch (IOException e) {
                calls.health().failedToWrite(e);
                throw new StoreFailures.Unusable(
                        calls.health().fault().orElseThrow().message());
            }
            calls.health().wrote();
            return bytes.limit();
        }

        void undo() throws IOException {
            writeAll(old.flip());
            file.truncate(oldSize);
            file.force(true);
        }

        private void writeAll(ByteBuffer from) throws IOException {
            while (from.hasRemaining()) {
                try {
                    file.write(from, position + from.position());
                } catch (IOException e) {
                    // Java tells a lack of space from other failures only in the words of the locale.
                    if (!reserve.release()) {
                        throw e;
                    }
                }
            }
        }
    }
}
