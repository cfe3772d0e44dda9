package io.hotblock.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hotblock.platform.problem.CommandFailure;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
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
        if (secret.chars().anyMatch(Character::isISOControl)) {
            throw new ApiFailure(
                    Exit.MISUSED,
                    "The %s in %s has control characters. Save it as plain UTF-8 text.".formatted(what, name(file)));
        }
        return secret;
    }

    /** In UTF-8, without its byte order mark. Other bytes are refused: a secret must not change on its way. */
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
        try {
            String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
            return text.startsWith("\uFEFF") ? text.substring(1) : text;
        } catch (CharacterCodingException e) {
            throw new ApiFailure(
                    Exit.MISUSED,
                    "The %s in %s is not UTF-8 text. Save it as UTF-8, not as Windows-1252 (\"ANSI\") or UTF-16 (\"Unicode\")."
                            .formatted(what, name(file)));
        }
    }

    public static boolean isStandardInput(Path file) {
        return file.toString().equals("-");
    }

    private static String name(Path file) {
        return isStandardInput(file) ? "standard input" : file.toString();
    }
}
