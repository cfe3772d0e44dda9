package io.hotblock.e2e.bench;

import io.hotblock.e2e.Tools;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Formatter;
import java.util.Locale;

/** Numbers as the page shows them, in any locale. */
final class Figures {
    private Figures() {}

    static String text(String format, Object... values) {
        return new Formatter(Locale.ROOT).format(format, values).toString();
    }

    /** With three significant digits. */
    static String number(double value) {
        if (!Double.isFinite(value)) {
            return "n/a";
        }
        BigDecimal rounded = BigDecimal.valueOf(value).round(new MathContext(3));
        return Math.abs(value) >= 100 ? text("%,d", rounded.longValue()) : rounded.toPlainString();
    }

    static String size(long bytes) {
        if (Math.abs(bytes) < Tools.KIB) {
            return bytes + " B";
        }
        return Math.abs(bytes) < Tools.MIB ? bytes / Tools.KIB + " KiB" : text("%,d MiB", bytes / Tools.MIB);
    }
}
