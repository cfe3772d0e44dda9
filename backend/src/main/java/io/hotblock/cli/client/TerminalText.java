package io.hotblock.cli.client;

/** Text that cannot move a terminal's cursor, break a line, or reorder what stands beside it. */
public final class TerminalText {
    private TerminalText() {}

    public static String safe(String text) {
        var safe = new StringBuilder();
        text.codePoints().forEach(point -> {
            switch (Character.getType(point)) {
                case Character.CONTROL,
                        Character.FORMAT,
                        Character.LINE_SEPARATOR,
                        Character.PARAGRAPH_SEPARATOR,
                        Character.SURROGATE -> safe.append("\\u%04x".formatted(point));
                default -> safe.appendCodePoint(point);
            }
        });
        return safe.toString();
    }
}
