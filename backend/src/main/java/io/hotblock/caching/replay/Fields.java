package io.hotblock.caching.replay;

import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The fields of the current line, as places in its bytes, without their quotes and the spaces around them. */
final class Fields {
    /** As a separator, it stands for any run of spaces and tabs, and quotes mean nothing. */
    static final byte SPACES = ' ';

    private static final int MOST_DIGITS = 18;
    private static final Pattern PLAIN = Pattern.compile("\\+?(\\d+)(?:[.,](?:0{1,2}|0{4,}))?");
    private static final Pattern GROUPED =
            Pattern.compile("\\+?([1-9]\\d{0,2}([,.'\\u2019_\\h])\\d{3}(?:\\2\\d{3}){0,5})(?:(?!\\2)[.,]0+)?");
    private static final Pattern AMBIGUOUS = Pattern.compile("\\+?[1-9]\\d{0,2}[.,]000");

    private final Lines lines;
    private final byte[] bytes;
    private final int[] starts = new int[Lines.LONGEST_BYTES + 1];
    private final int[] ends = new int[Lines.LONGEST_BYTES + 1];
    private int count;

    Fields(Lines lines) {
        this.lines = lines;
        bytes = lines.bytes;
    }

    /** Returns false if a quote is left open, or text follows one that closes. */
    boolean split(byte separator) {
        count = 0;
        if (separator == SPACES) {
            splitAtSpaces();
            return true;
        }
        int end = lines.end;
        for (int at = lines.start; at <= end; at++) {
            at = afterPadding(at, separator);
            int from = at;
            if (at < end && bytes[at] == '"') {
                int closing = closingQuote(at + 1);
                at = afterPadding(closing + 1, separator);
                if (closing == end || (at < end && bytes[at] != separator)) {
                    return false;
                }
                add(from + 1, closing);
            } else {
                while (at < end && bytes[at] != separator) {
                    at++;
                }
                add(from, at);
            }
        }
        return true;
    }

    int count() {
        return count;
    }

    /** The count without the empty fields at the end. */
    int filledCount() {
        int filled = count;
        while (filled > 0 && length(filled - 1) == 0) {
            filled--;
        }
        return filled;
    }

    int length(int field) {
        return ends[field] - starts[field];
    }

    byte byteAt(int field, int position) {
        return bytes[starts[field] + position];
    }

    /** Returns where the copy ends. */
    int copy(int field, byte[] into, int at) {
        System.arraycopy(bytes, starts[field], into, at, length(field));
        return at + length(field);
    }

    int hash(int field) {
        int hash = 1;
        for (int at = starts[field]; at < ends[field]; at++) {
            hash = 257 * hash + bytes[at];
        }
        return hash;
    }

    String text(int field) {
        return new String(bytes, starts[field], length(field), StandardCharsets.UTF_8);
    }

    /** Whether the field is this lower-case ASCII word, in any case. */
    boolean is(int field, String word) {
        if (length(field) != word.length()) {
            return false;
        }
        for (int position = 0; position < word.length(); position++) {
            if (Character.toLowerCase((char) byteAt(field, position)) != word.charAt(position)) {
                return false;
            }
        }
        return true;
    }

    /** The value of a field of digits alone, or else -1. */
    long digits(int field) {
        if (length(field) == 0 || length(field) > MOST_DIGITS) {
            return -1;
        }
        long value = 0;
        for (int at = starts[field]; at < ends[field]; at++) {
            int digit = bytes[at] - '0';
            if (digit < 0 || digit > 9) {
                return -1;
            }
            value = value * 10 + digit;
        }
        return value;
    }

    /** Also reads what spreadsheets make of a whole number, such as "4,096" and "4096.0". */
    long wholeNumber(int field, String name) {
        long value = digits(field);
        return value >= 0 ? value : formattedNumber(text(field).replaceAll("^\\h+|\\h+$", ""), name);
    }

    private static long formattedNumber(String text, String name) {
        String subject = "the " + name + " " + BadLine.quote(text);
        if (text.isEmpty()) {
            throw new BadLine("the " + name + " is missing");
        } else if (AMBIGUOUS.matcher(text).matches()) {
            throw new BadLine(subject + " may have decimals or thousands; save it as digits alone");
        }
        Matcher number = PLAIN.matcher(text);
        if (!number.matches() && !number.usePattern(GROUPED).matches()) {
            throw new BadLine(subject + " is not a whole number, 0 or more, with all its digits");
        }
        try {
            return Long.parseLong(number.group(1).replaceAll("\\D", ""));
        } catch (NumberFormatException e) {
            throw new BadLine(subject + " is too large");
        }
    }

    private void splitAtSpaces() {
        int at = afterPadding(lines.start, (byte) '\n');
        while (at < lines.end) {
            starts[count] = at;
            while (at < lines.end && !isPadding(bytes[at])) {
                at++;
            }
            ends[count++] = at;
            at = afterPadding(at, (byte) '\n');
        }
    }

    private int afterPadding(int from, byte separator) {
        int at = from;
        while (at < lines.end && isPadding(bytes[at]) && bytes[at] != separator) {
            at++;
        }
        return at;
    }

    private int closingQuote(int from) {
        int at = from;
        while (at < lines.end) {
            if (bytes[at] != '"') {
                at++;
            } else if (at + 1 < lines.end && bytes[at + 1] == '"') {
                at += 2;
            } else {
                break;
            }
        }
        return at;
    }

    private void add(int from, int to) {
        int start = from;
        int end = to;
        while (start < end && isPadding(bytes[start])) {
            start++;
        }
        while (start < end && isPadding(bytes[end - 1])) {
            end--;
        }
        starts[count] = start;
        ends[count++] = end;
    }

    private static boolean isPadding(byte character) {
        return character == ' ' || character == '\t';
    }
}
