package io.hotblock.platform.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * Lines in a file of bounded size, and in its forerunners FILE.1, FILE.2 and so on. No file stays open, so an admin
 * who deletes one gets its space back at once.
 *
 * @param files how many there are at most, with the present one
 */
public record RotatedFile(Path path, long maxBytes, int files) {
    /** It is not {@code whole} if there were older lines. */
    public record Tail(String lines, boolean whole) {}

    public void append(String lines) throws IOException {
        byte[] bytes = lines.getBytes(UTF_8);
        makeFolder();
        if (Files.exists(path) && Files.size(path) + bytes.length > maxBytes) {
            rotate();
        }
        try (var file = FileChannel.open(path, CREATE, READ, WRITE)) {
            file.position(file.size());
            var out = Channels.newOutputStream(file);
            // A full file system, or a power cut, leaves half a line.
            var last = ByteBuffer.allocate(1);
            if (file.size() > 0 && file.read(last, file.size() - 1) == 1 && last.get(0) != '\n') {
                out.write('\n');
            }
            out.write(bytes);
        }
    }

    /** The newest lines that fit in {@code mostBytes}, oldest first. */
    public Tail tail(int mostBytes) throws IOException {
        var lines = new StringBuilder();
        long leftBytes = mostBytes;
        for (int age = 0; age < files; age++) {
            try (var file = FileChannel.open(aged(age))) {
                long sizeBytes = file.size();
                long skippedBytes = Math.max(0, sizeBytes - leftBytes);
                var in = Channels.newInputStream(file.position(skippedBytes));
                String text = new String(in.readNBytes((int) (sizeBytes - skippedBytes)), UTF_8);
                text += text.isEmpty() || text.endsWith("\n") ? "" : "\n";
                if (skippedBytes > 0) {
                    return new Tail(text.substring(text.indexOf('\n') + 1) + lines, false);
                }
                lines.insert(0, text);
                leftBytes -= sizeBytes;
            } catch (NoSuchFileException notYetOrDeleted) {
                // An older one may be there all the same.
            }
        }
        return new Tail(lines.toString(), true);
    }

    /** Never the data folder itself, which may have been taken away. */
    void makeFolder() throws IOException {
        Path folder = path.getParent();
        if (!Files.isDirectory(folder) && Files.isDirectory(folder.getParent())) {
            Files.createDirectories(
                    folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        }
    }

    private void rotate() throws IOException {
        for (int age = files - 1; age > 0; age--) {
            if (Files.exists(aged(age - 1))) {
                Files.move(aged(age - 1), aged(age), REPLACE_EXISTING);
            }
        }
    }

    private Path aged(int age) {
        return age == 0 ? path : path.resolveSibling(path.getFileName() + "." + age);
    }
}
