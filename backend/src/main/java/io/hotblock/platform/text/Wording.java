package io.hotblock.platform.text;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes and times as people read them, in the units that the console uses. */
public final class Wording {
    private static final List<String> UNITS = List.of("bytes", "kB", "MB", "GB", "TB", "PB", "EB");
    private static final int USUAL_DIGITS = 3;
    private static final int ALL_DIGITS = 20;
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern(
                    "d MMMM uuuu, HH:mm 'UTC'", Locale.ENGLISH)
            .withZone(ZoneOffset.UTC);

    /** Quoted text is a user's, and is matched only to be passed over. Four digits are a sector or a block. */
    private static final Pattern SIZE = Pattern.compile(
            "\"[^\"]*\"|(?<!\\S)(at most |at least |needs )?([1-9]\\d{4,19}) bytes\\b( or more)?",
            Pattern.CASE_INSENSITIVE);

    private Wording() {}

    /** Such as "2.4 TB". */
    public static String size(long bytes) {
        return size(BigDecimal.valueOf(bytes), new MathContext(USUAL_DIGITS));
    }

    /** Such as "31 December 2030, 18:00 UTC". */
    public static String time(Instant time) {
        return TIME.format(time);
    }

    /**
     * Turns each "2400000000000 bytes" of a message, the engine's or the service's, into "2.4 TB". Sizes that differ get
     * as many digits as it takes to tell them apart. A bound is rounded so that it still holds: down after "at most",
     * and up after "at least" or "needs" and before "or more".
     */
    public static String plain(String message) {
        List<BigDecimal> sizes = SIZE.matcher(message)
                .results()
                .filter(match -> match.group(2) != null)
                .map(match -> new BigDecimal(match.group(2)))
                .distinct()
                .toList();
        int digits = digitsToTellApart(sizes);
        return SIZE.matcher(message).replaceAll(match -> Matcher.quoteReplacement(reworded(match, digits)));
    }

    private static String reworded(MatchResult match, int digits) {
        if (match.group(2) == null) {
            return match.group();
        }
        String before = Objects.requireNonNullElse(match.group(1), "");
        String after = Objects.requireNonNullElse(match.group(3), "");
        RoundingMode rounding = RoundingMode.HALF_UP;
        if (before.equalsIgnoreCase("at most ")) {
            rounding = RoundingMode.DOWN;
        } else if (!before.isEmpty() || !after.isEmpty()) {
            rounding = RoundingMode.UP;
        }
        return before + size(new BigDecimal(match.group(2)), new MathContext(digits, rounding)) + after;
    }

    /** Enough that neighbours keep their order whichever way each is rounded. */
    private static int digitsToTellApart(List<BigDecimal> sizes) {
        List<BigDecimal> sorted = sizes.stream().sorted().toList();
        int digits = USUAL_DIGITS;
        for (int next = 1; next < sorted.size(); next++) {
            while (digits < ALL_DIGITS && meet(sorted.get(next - 1), sorted.get(next), digits)) {
                digits++;
            }
        }
        return digits;
    }

    private static boolean meet(BigDecimal smaller, BigDecimal larger, int digits) {
        BigDecimal up = smaller.round(new MathContext(digits, RoundingMode.UP));
        return up.compareTo(larger.round(new MathContext(digits, RoundingMode.DOWN))) >= 0;
    }

    private static String size(BigDecimal bytes, MathContext precision) {
        BigDecimal rounded = bytes.round(precision);
        int power = Math.min((rounded.precision() - rounded.scale() - 1) / 3, UNITS.size() - 1);
        return rounded.movePointLeft(3 * power).stripTrailingZeros().toPlainString() + " " + UNITS.get(power);
    }
}
