package io.hotblock.caching.license;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;

/** An appliance's serial: 64 random bits, written as HB-1A2B-3C4D-5E6F-7A8B. */
final class Serials {
    private Serials() {}

    static String random() {
        return parse("HB" + HexFormat.of().toHexDigits(new SecureRandom().nextLong()))
                .orElseThrow();
    }

    /** Takes a serial in either case, with any dashes and spaces. */
    static Optional<String> parse(String typed) {
        var plain = typed.toUpperCase(Locale.ROOT).replaceAll("[\\p{Pd}\\h\\v]", "");
        return plain.matches("HB\\p{XDigit}{16}")
                ? Optional.of("HB" + plain.substring(2).replaceAll("....", "-$0"))
                : Optional.empty();
    }
}
