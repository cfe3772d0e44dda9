package io.hotblock.e2e.golden;

import static io.hotblock.e2e.Tools.KIB;

import io.hotblock.e2e.NbdClient;
import io.hotblock.e2e.Tools;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Writes to a virtual disk as its host, and knows what it then holds. No two sectors are alike, so a misplaced or an
 * old one shows; yet they differ in only a few bytes, so they pack well.
 */
final class Contents {
    private static final int SECTOR_BYTES = 512;

    private final String name;
    private final byte[] bytes;
    private final byte[] filling;
    private int writes;

    Contents(String name, int sizeBytes) {
        this.name = name;
        bytes = new byte[sizeBytes];
        filling = Tools.noise(SECTOR_BYTES, name.hashCode());
    }

    /** Leaves a part unwritten, and zeroes another. */
    void fill(NbdClient host) throws IOException {
        write(host, 0, bytes.length - 768 * KIB);
        write(host, bytes.length - 64 * KIB, 64 * KIB);
        host.writeZeroes(512 * KIB, 260 * KIB);
        Arrays.fill(bytes, 512 * KIB, 772 * KIB, (byte) 0);
        host.flush();
    }

    /** Whole sub-blocks of every size, parts of some, a run across strips, and one place twice. */
    void change(NbdClient host) throws IOException {
        for (int at = 0; at < bytes.length; at += 640 * KIB) {
            write(host, at, 64 * KIB);
        }
        write(host, 192 * KIB, 128 * KIB);
        write(host, 16 * KIB, 16 * KIB);
        write(host, 33 * KIB, SECTOR_BYTES);
        write(host, 1001 * KIB, 3 * KIB);
        host.flush();
    }

    void saveIn(Path folder) throws IOException {
        Files.write(Files.createDirectories(folder).resolve(name), bytes);
    }

    private void write(NbdClient host, int offsetBytes, int lengthBytes) throws IOException {
        writes++;
        for (int at = offsetBytes; at < offsetBytes + lengthBytes; at += SECTOR_BYTES) {
            ByteBuffer.wrap(bytes).put(at, filling).put(at, (byte) writes).putShort(at + 1, (short)
                    (at / SECTOR_BYTES));
        }
        host.write(offsetBytes, Arrays.copyOfRange(bytes, offsetBytes, offsetBytes + lengthBytes), false);
    }
}
