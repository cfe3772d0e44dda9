package io.hotblock.web.paging;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;

/** The part that a request asks for, of a list in the order of virtual disks' names. By default that is all of it. */
public record NamePage(
        @Nullable String search,
        @Nullable Integer limit,
        @Nullable String after) {
    public static final String SEARCH = "Only virtual disks whose names hold all of these words, in any case.";
    public static final String LIMIT = "At most so many; the Link header then leads to the next page.";
    public static final String AFTER = "Only names that come after this one. From a Link header.";

    /** {@code describe} is given only the items of this page. */
    public <T, V> ResponseEntity<List<V>> of(
            String route, List<T> sorted, Function<T, String> nameOf, Function<List<T>, List<V>> describe) {
        List<String> words = Arrays.asList(lower(search == null ? "" : search).split("\\s+"));
        List<T> found = sorted.stream()
                .filter(item -> words.stream().allMatch(lower(nameOf.apply(item))::contains))
                .toList();
        List<T> rest = found.stream()
                .filter(item -> after == null || nameOf.apply(item).compareTo(after) > 0)
                .toList();
        var reply = ResponseEntity.ok().header("X-Total-Count", String.valueOf(found.size()));
        if (limit == null || rest.size() <= limit) {
            return reply.body(describe.apply(rest));
        }
        String next = "</api/v1%s?limit=%d&after=%s%s>; rel=\"next\""
                .formatted(
                        route,
                        limit,
                        encoded(nameOf.apply(rest.get(limit - 1))),
                        search == null ? "" : "&search=" + encoded(search));
        return reply.header(HttpHeaders.LINK, next).body(describe.apply(rest.subList(0, limit)));
    }

    private static String lower(String text) {
        return text.toLowerCase(Locale.ROOT);
    }

    private static String encoded(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8);
    }
}
