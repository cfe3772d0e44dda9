package io.hotblock.hosts.iscsi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.ProtocolException;
import java.util.Base64;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.regex.Pattern;

/** The format of keys and values (6.1). */
final class Text {
    static final String REJECT = "Reject";
    static final String IRRELEVANT = "Irrelevant";
    static final String NOT_UNDERSTOOD = "NotUnderstood";

    static final int MAX_KEYS = 256;

    private static final Pattern KEY = Pattern.compile("[A-Za-z0-9.+@_#-]{1,63}");
    private static final Pattern DECIMAL = Pattern.compile("[0-9]{1,18}");
    private static final Pattern HEX_NUMBER = Pattern.compile("0[xX]\\p{XDigit}{1,15}");

    private Text() {}

    /** In the order in which they came. */
    static Map<String, String> parse(byte[] text) throws ProtocolException {
        Map<String, String> keys = new LinkedHashMap<>();
        for (String pair : new String(text, UTF_8).split("\0", -1)) {
            if (pair.isEmpty()) {
                continue;
            }
            int equals = pair.indexOf('=');
            String key = pair.substring(0, Math.max(equals, 0));
            if (!KEY.matcher(key).matches()) {
                throw new ProtocolException("Its text is not a list of key=value.");
            }
            if (keys.put(key, pair.substring(equals + 1)) != null) {
                throw new ProtocolException("It sent " + key + " twice.");
            }
            if (keys.size() > MAX_KEYS) {
                throw new ProtocolException("It sent more than " + MAX_KEYS + " keys at once.");
            }
        }
        return keys;
    }

    static String pair(String key, Object value) {
        return key + "=" + value + "\0";
    }

    /** These only ever answer a key, so they get no answer themselves. */
    static boolean isAnswer(String value) {
        return value.equals(REJECT) || value.equals(IRRELEVANT) || value.equals(NOT_UNDERSTOOD);
    }

    static List<String> list(String value) {
        return List.of(value.split(",", -1));
    }

    /** Empty if it is no number, or out of range. */
    static OptionalLong number(String value, long min, long max) {
        long number;
        if (DECIMAL.matcher(value).matches()) {
            number = Long.parseLong(value);
        } else if (HEX_NUMBER.matcher(value).matches()) {
            number = Long.parseLong(value.substring(2), 16);
        } else {
            return OptionalLong.empty();
        }
        return number < min || number > max ? OptionalLong.empty() : OptionalLong.of(number);
    }

    /** Takes hexadecimal and base64. Empty if it is neither. */
    static byte[] binary(String value) {
        try {
            if (value.startsWith("0x") || value.startsWith("0X")) {
                return HexFormat.of().parseHex("0".repeat(value.length() % 2) + value.substring(2));
            }
            boolean base64 = value.startsWith("0b") || value.startsWith("0B");
            return base64 ? Base64.getDecoder().decode(value.substring(2)) : new byte[0];
        } catch (IllegalArgumentException malformed) {
            return new byte[0];
        }
    }

    static String hex(byte[] bytes) {
        return "0x" + HexFormat.of().formatHex(bytes);
    }
}
