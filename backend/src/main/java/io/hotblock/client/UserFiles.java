package io.hotblock.client;

import io.hotblock.problem.CommandFailure;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Text files that a command is pointed at. {@code -} is standard input. */
public final class UserFiles {
    private static final int MAX_SECRET_BYTES = 4096;

    private UserFiles() {}

    /** One line, without the blanks that an editor leaves around it. */
    public static String secret(Path file, String what) {
        String secret = text(file, what, MAX_SECRET_BYTES).strip();
        if (secret.isEmpty() || secret.lines().count() > 1) {
            throw new ApiFailure(Exit.MISUSED, "%s must hold the %s, on one line.".formatted(name(file), what));
        }
        return secret;
    }

    /** UTF-8, or UTF-16 with a byte order mark. */
    public static String text(Path file, String what, int maxBytes) {
        byte[] bytes;
        try (InputStream in = isStandardInput(file) ? null : Files.newInputStream(file)) {
            bytes = (in == null ? System.in : in).readNBytes(maxBytes + 1);
        } catch (IOException e) {
            throw CommandFailure.cannot("read the %s from %s".formatted(what, name(file)), e);
        }
        if (bytes.length > maxBytes) {
            throw new ApiFailure(
                    Exit.MISUSED, "%s is over %d KiB, too large for a %s.".formatted(name(file), maxBytes >> 10, what));
        }
        // 0xFE and 0xFF start the marks of UTF-16, and occur nowhere in UTF-8.
        boolean wide = bytes.length > 0 && (bytes[0] & 0xFE) == 0xFE;
        String text = new String(bytes, wide ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8);
        return text.startsWith("\uFEFF") ? text.substring(1) : text;
    }

    public static boolean isStandardInput(Path file) {
        return file.toString().equals("-");
    }

    private static String name(Path file) {
        return isStandardInput(file) ? "standard input" : file.toString();
    }
}
