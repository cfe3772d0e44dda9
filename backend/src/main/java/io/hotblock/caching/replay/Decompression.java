package io.hotblock.caching.replay;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.zip.ZipArchiveInputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.compress.compressors.xz.XZUtils;
import org.apache.commons.compress.compressors.zstandard.ZstdUtils;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ProxyInputStream;
import org.apache.commons.io.input.ReaderInputStream;
import org.tukaani.xz.MemoryLimitException;
import org.tukaani.xz.XZInputStream;

/** Turns a file, compressed or not and in any encoding that a byte order mark names, into UTF-8. */
final class Decompression {
    private static final int MAGIC_BYTES = 12;
    private static final int TAR_HEADER_BYTES = 512;
    private static final int BUFFER_BYTES = 1 << 16;

    /** Four times what {@code xz -9} needs. */
    private static final int XZ_MEMORY_KIB = 256 << 10;

    private Decompression() {}

    private interface Opener {
        InputStream open() throws IOException;
    }

    private interface Entries {
        /** Moves on to the next entry, and returns its name; null at the end. A folder's ends in a slash. */
        String next() throws IOException;
    }

    static InputStream text(InputStream file) throws IOException {
        BOMInputStream marked = BOMInputStream.builder()
                .setInputStream(untarred(unpacked(new BufferedInputStream(file, BUFFER_BYTES))))
                .setByteOrderMarks(
                        ByteOrderMark.UTF_8,
                        ByteOrderMark.UTF_16LE,
                        ByteOrderMark.UTF_16BE,
                        ByteOrderMark.UTF_32LE,
                        ByteOrderMark.UTF_32BE)
                .get();
        if (!marked.hasBOM() || marked.hasBOM(ByteOrderMark.UTF_8)) {
            return marked;
        }
        return ReaderInputStream.builder()
                .setReader(new InputStreamReader(marked, Charset.forName(marked.getBOMCharsetName())))
                .setCharset(StandardCharsets.UTF_8)
                .get();
    }

    private static InputStream unpacked(BufferedInputStream file) throws IOException {
        file.mark(MAGIC_BYTES);
        byte[] magic = file.readNBytes(MAGIC_BYTES);
        file.reset();
        if (GzipCompressorInputStream.matches(magic, magic.length)) {
            return archive(
                    "gzip",
                    () -> GzipCompressorInputStream.builder()
                            .setInputStream(file)
                            .setDecompressConcatenated(true)
                            .get());
        } else if (XZUtils.matches(magic, magic.length)) {
            return archive("xz", () -> new XZInputStream(file, XZ_MEMORY_KIB));
        } else if (BZip2CompressorInputStream.matches(magic, magic.length)) {
            return archive("bzip2", () -> new BZip2CompressorInputStream(file, true));
        } else if (ZstdUtils.matches(magic, magic.length)) {
            return archive("zstd", () -> new ZstdInputStreamNoFinalizer(file));
        } else if (ZipArchiveInputStream.matches(magic, magic.length)) {
            var zip = new ZipInputStream(file, StandardCharsets.ISO_8859_1);
            return archive(
                    "zip",
                    () -> new OnlyFile(zip, "zip", "unzip -p", () -> {
                        ZipEntry entry = zip.getNextEntry();
                        return entry == null ? null : entry.getName();
                    }));
        }
        return file;
    }

    private static InputStream untarred(InputStream unpacked) throws IOException {
        var file = new BufferedInputStream(unpacked, BUFFER_BYTES);
        file.mark(TAR_HEADER_BYTES);
        byte[] header = file.readNBytes(TAR_HEADER_BYTES);
        file.reset();
        if (!TarArchiveInputStream.matches(header, header.length)) {
            return file;
        }
        var tar = new TarArchiveInputStream(file);
        return archive(
                "tar",
                () -> new OnlyFile(tar, "tar", "tar -xOf", () -> {
                    TarArchiveEntry entry = tar.getNextEntry();
                    return entry == null ? null : entry.getName();
                }));
    }

    private static InputStream archive(String kind, Opener opener) throws IOException {
        try {
            return new ProxyInputStream(opener.open()) {
                @Override
                protected void handleIOException(IOException cause) throws IOException {
                    throw explained(kind, cause);
                }
            };
        } catch (IOException e) {
            throw explained(kind, e);
        }
    }

    private static IOException explained(String kind, IOException cause) {
        if (cause instanceof NotOneFile) {
            return cause;
        } else if (cause instanceof MemoryLimitException) {
            return new IOException("it needs more than 256 MiB to unpack; pipe it in through xz -dc", cause);
        } else if (cause instanceof EOFException) {
            return new IOException("the %s archive is cut short".formatted(kind), cause);
        }
        return new IOException(
                "the %s archive is cut short or damaged (%s)".formatted(kind, cause.getMessage()), cause);
    }

    private static final class NotOneFile extends IOException {
        private static final long serialVersionUID = 1L;

        NotOneFile(String message) {
            super(message);
        }
    }

    /** The one file in an archive, not counting folders and what macOS adds. */
    private static final class OnlyFile extends ProxyInputStream {
        private static final Pattern NO_FILE = Pattern.compile(".*/|__MACOSX/.*|(.*/)?(\\._[^/]*|\\.DS_Store)");

        private final String kind;
        private final String unpacker;
        private final Entries entries;

        OnlyFile(InputStream archive, String kind, String unpacker, Entries entries) throws IOException {
            super(archive);
            this.kind = kind;
            this.unpacker = unpacker;
            this.entries = entries;
            if (!nextFile()) {
                throw new NotOneFile("the %s archive holds no file".formatted(kind));
            }
        }

        @Override
        protected void afterRead(int count) throws IOException {
            if (count < 0 && nextFile()) {
                throw new NotOneFile(
                        "the %s archive holds several files; pipe one in through %s".formatted(kind, unpacker));
            }
        }

        private boolean nextFile() throws IOException {
            for (String name = entries.next(); name != null; name = entries.next()) {
                if (!NO_FILE.matcher(name).matches()) {
                    return true;
                }
            }
            return false;
        }
    }
}
