package io.hotblock.monitoring.support.collect;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The safe lines of a JVM's hs_err file: what happened, and where. Its registers, memory dumps, events, command line
 * and environment can hold hosts' data and secrets, so only what is known to be none of these is taken.
 */
record CrashFile(String file, Instant time, List<String> lines) {
    private static final int READ_BYTES = 256 << 10;
    private static final int MAX_LINES = 400;

    private static final Pattern HEADER =
            Pattern.compile("# +(A fatal|There is insufficient|Native memory|Out of Memory"
                    + "|Internal Error|SIG[A-Z]+ |JRE version|Java VM|Problematic frame|[A-Za-z] +\\S+\\+|J \\d).*");
    private static final Pattern FACT = Pattern.compile("(Host|Time|siginfo): .*|Current thread .*");
    private static final Pattern FRAMES = Pattern.compile("(Native|Java) frames: .*");
    private static final Pattern FRAME = Pattern.compile("[CVvJjA] .*");

    /** All that is wanted comes before the first of these. */
    private static final Pattern END = Pattern.compile("Registers:.*|Top of Stack.*|-+ +P R O C E S S.*");

    static CrashFile read(Path file) throws IOException {
        String text;
        try (var in = Files.newInputStream(file)) {
            text = new String(in.readNBytes(READ_BYTES), UTF_8);
        }
        List<String> safe = new ArrayList<>();
        boolean inHeader = true;
        boolean inFrames = false;
        for (String line :
                text.lines().takeWhile(END.asMatchPredicate().negate()).toList()) {
            inHeader &= line.startsWith("#") || line.isEmpty();
            inFrames = FRAMES.matcher(line).matches()
                    || (inFrames && FRAME.matcher(line).matches());
            if (inFrames || (inHeader ? HEADER : FACT).matcher(line).matches()) {
                safe.add(line);
            }
        }
        return new CrashFile(
                file.getFileName().toString(),
                Files.getLastModifiedTime(file).toInstant(),
                safe.stream().limit(MAX_LINES).toList());
    }
}
