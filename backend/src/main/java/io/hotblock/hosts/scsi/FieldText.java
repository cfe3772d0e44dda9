package io.hotblock.hosts.scsi;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Text as SCSI's fields hold it. */
final class FieldText {
    private FieldText() {}

    static byte[] of(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    static byte[] spacePadded(String text, int widthBytes) {
        return of(text + " ".repeat(widthBytes - text.length()));
    }

    /** Ends with at least one zero, at a multiple of four bytes. */
    static byte[] zeroPadded(String text) {
        byte[] bytes = of(text);
        return Arrays.copyOf(bytes, (bytes.length + 4) & ~3);
    }
}
