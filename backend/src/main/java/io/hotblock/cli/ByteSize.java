package io.hotblock.cli;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.text.Normalizer;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** A size as people type it, by the console's rules, except that a plain number is bytes. */
final class ByteSize implements ITypeConverter<Long> {
    private static final Pattern SIZE = Pattern.compile("(.*?)\\s*(?:b|bytes?|([kmgtp])(b|ib|i|))?");

    /** The first that fits wins, so "1,500" is 1500 and "1.500" is 1.5. */
    private static final List<Pattern> NUMBERS = Stream.of(
                    "([1-9]\\d{0,2}(?:,\\d{3})+)(?:\\.(\\d+))?",
                    "(\\d+)(?:[.,](\\d*))?",
                    "()[.,](\\d+)",
                    "([1-9]\\d{0,2}(?:\\.\\d{3})+)(?:,(\\d+))?",
                    "([1-9]\\d{0,2}(?:[\\s'\\u2019]\\d{3})+)(?:[.,](\\d+))?")
            .map(Pattern::compile)
            .toList();

    @Override
    public Long convert(String text) {
        Matcher size = SIZE.matcher(
                Normalizer.normalize(text, Normalizer.Form.NFKC).strip().toLowerCase(Locale.ROOT));
        String digits = size.matches() ? size.group(1) : "";
        Matcher number = NUMBERS.stream()
                .map(pattern -> pattern.matcher(digits))
                .filter(Matcher::matches)
                .findFirst()
                .orElseThrow(() -> new TypeConversionException(
                        "'%s' is not a size such as 500GB, 1.5TiB or 4096".formatted(text)));
        var value = new BigDecimal(
                "0" + number.group(1).replaceAll("\\D", "") + "." + (number.group(2) == null ? "" : number.group(2)));
        if (size.group(2) != null) {
            // A letter alone is binary, as it is to truncate, lvcreate and qemu-img.
            var base = BigDecimal.valueOf(size.group(3).equals("b") ? 1000 : 1024);
            value = value.multiply(base.pow("kmgtp".indexOf(size.group(2)) + 1));
        } else if (value.stripTrailingZeros().scale() > 0) {
            throw new TypeConversionException("'%s' is not a whole number of bytes; add a unit".formatted(text));
        }
        BigInteger bytes = value.toBigInteger();
        if (bytes.bitLength() >= Long.SIZE) {
            throw new TypeConversionException("'%s' is too large".formatted(text));
        }
        return bytes.longValue();
    }
}
