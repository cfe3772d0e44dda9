package io.hotblock.web.etag;

import io.hotblock.platform.problem.Refusal;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ETag;
import org.springframework.http.HttpStatus;

/**
 * A request's If-Match and If-None-Match. A route that takes this as a parameter checks them itself.
 */
public final class Conditions {
    /** For a change that no request has asked for. */
    public static final Conditions NONE = new Conditions(List.of(), List.of(), settings -> "");

    private final List<ETag> ifMatch;
    private final List<ETag> ifNoneMatch;
    private final Function<Object, String> tagger;

    Conditions(List<ETag> ifMatch, List<ETag> ifNoneMatch, Function<Object, String> tagger) {
        this.ifMatch = ifMatch;
        this.ifNoneMatch = ifNoneMatch;
        this.tagger = tagger;
    }

    /**
     * Refuses with 412 unless the conditions hold. Call it under the lock that the change is made under.
     *
     * @param what such as "The export"
     * @param settings null if there is no such resource
     */
    public void require(String what, @Nullable Object settings) {
        requireTag(what, settings == null || isEmpty() ? null : tagger.apply(settings));
    }

    boolean isEmpty() {
        return ifMatch.isEmpty() && ifNoneMatch.isEmpty();
    }

    /** What must not exist yet has no tag, so an If-Match beside that demand is for what is to hold it. */
    boolean addressHolder() {
        return !ifMatch.isEmpty() && ifNoneMatch.stream().anyMatch(ETag::isWildcard);
    }

    void requireOfHolder(@Nullable String tag) {
        requireMatch("What this is for", tag);
    }

    void requireTag(String what, @Nullable String tag) {
        if (!addressHolder()) {
            requireMatch(what, tag);
        }
        if (matches(ifNoneMatch, tag, false)) {
            throw failed(what + " exists already");
        }
    }

    private void requireMatch(String what, @Nullable String tag) {
        if (!ifMatch.isEmpty() && !matches(ifMatch, tag, true)) {
            throw failed(what + (tag == null ? " has been removed" : " has been changed or replaced") + " meanwhile");
        }
    }

    private static boolean matches(List<ETag> tags, @Nullable String present, boolean strong) {
        return present != null
                && tags.stream().anyMatch(tag -> tag.isWildcard() || tag.compare(ETag.create(present), strong));
    }

    private static Refusal failed(String cause) {
        return new Refusal(HttpStatus.PRECONDITION_FAILED, "precondition-failed", cause + ", so nothing was done.")
                .hint("Read it again, and send its present ETag.");
    }
}
