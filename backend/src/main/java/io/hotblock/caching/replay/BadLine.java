package io.hotblock.caching.replay;

/** Why a line of a trace cannot be read: a clause that follows the line's number. */
final class BadLine extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private static final int LONGEST_QUOTE = 60;

    BadLine(String cause) {
        super(cause);
    }

    static String quote(String text) {
        return "\"" + (text.length() > LONGEST_QUOTE ? text.substring(0, LONGEST_QUOTE) + "..." : text) + "\"";
    }
}
