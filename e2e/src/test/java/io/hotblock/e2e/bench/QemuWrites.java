package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Tools;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durable writes by {@code qemu-img bench}, which sends a count of them, at a fixed step that wraps around. */
final class QemuWrites {
    private static final Pattern TIME = Pattern.compile("Run completed in ([\\d.]+) seconds");

    private QemuWrites() {}

    /** Returns how many seconds they took, without the login. */
    static double send(String url, long count, int sizeBytes, long stepBytes, int depth) throws Exception {
        String printed = Tools.run(
                "qemu-img",
                "bench",
                "-w",
                "-fraw",
                "-twritethrough",
                // Zeros might be stored as holes.
                "--pattern=165",
                "-c" + count,
                "-s" + sizeBytes,
                "-S" + stepBytes,
                "-d" + depth,
                url);
        Matcher time = TIME.matcher(printed);
        assertThat(time.find())
                .withFailMessage("qemu-img gave no time: %s", printed)
                .isTrue();
        return Double.parseDouble(time.group(1));
    }
}
