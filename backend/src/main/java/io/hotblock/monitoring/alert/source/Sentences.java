package io.hotblock.monitoring.alert.source;

import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

final class Sentences {
    private Sentences() {}

    /** Leaves out those that are null, and completes the engine's, which have no capital and no full stop. */
    static String join(@Nullable String... sentences) {
        return Arrays.stream(sentences)
                .filter(sentence -> sentence != null && !sentence.isBlank())
                .map(String::strip)
                .map(StringUtils::capitalize)
                .map(sentence -> sentence.endsWith(".") || sentence.endsWith(":") ? sentence : sentence + ".")
                .collect(Collectors.joining(" "));
    }

    static String bytes(long count) {
        return count < 100_000 ? count + " bytes" : String.format(Locale.ROOT, "%,.1f MB", count / 1e6);
    }
}
