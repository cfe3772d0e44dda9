package io.hotblock.audit;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Words, and phrases in quotes, that an entry must all hold, in any order and case. */
record Search(List<String> terms) {
    static final Search ALL = new Search(List.of());

    private static final Pattern TERM = Pattern.compile("\"([^\"]+)\"|[^\\s\"]+", Pattern.UNICODE_CHARACTER_CLASS);

    static Search of(String text) {
        return new Search(TERM.matcher(text.toLowerCase(Locale.ROOT).replaceAll("[“”]", "\""))
                .results()
                .map(term -> term.group(1) == null ? term.group() : term.group(1))
                .distinct()
                .toList());
    }

    boolean matches(String lowerCase) {
        return terms.stream().allMatch(lowerCase::contains);
    }
}
