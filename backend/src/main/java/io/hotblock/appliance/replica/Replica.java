package io.hotblock.appliance.replica;

import io.hotblock.access.user.InboundCaller;
import io.hotblock.appliance.transfer.Inbound;
import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.storage.snapshot.Retention;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * What a pool's labels say of a replica. Nothing else records it, so it outlasts a move and an import.
 *
 * <p>The virtual disk itself, beneath its snapshots, holds what {@code progress} says: its step's base, with the step's
 * snapshot over that up to the position, and perhaps beyond. Without {@code progress} it may hold anything.
 *
 * @param source null after a demotion, until a sender proves a common snapshot
 * @param token the name of the one limited token that may change it; null until such a token has done so
 */
record Replica(
        @Nullable UUID source,
        @Nullable String sourceName,
        @Nullable String sourceAddress,
        @Nullable String token,
        @Nullable Retention keep,
        @Nullable Integer everyMinutes,
        @Nullable Progress progress) {

    static final Replica UNCLAIMED = new Replica(null, null, null, null, null, null, null);

    private static final JsonMapper JSON = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    /** All before {@code position} is durable. A step's snapshot is taken only once that is its end. */
    record Progress(Inbound.Step step, long sizeBytes, Inbound.Position position) {}

    /** A text that cannot be read still marks a replica. */
    static Replica parse(String text) {
        try {
            return Objects.requireNonNullElse(JSON.readValue(text, Replica.class), UNCLAIMED);
        } catch (JacksonException e) {
            return UNCLAIMED;
        }
    }

    String text() {
        return JSON.writeValueAsString(this);
    }

    /** Whether the virtual disk itself is exactly this snapshot, which it has. */
    boolean isAt(UUID snapshot) {
        return progress != null && progress.step().snapshot().equals(snapshot);
    }

    /** @param snapshots those that it has */
    Optional<Progress> unfinished(List<SnapshotStatus> snapshots) {
        return Optional.ofNullable(progress).filter(unused -> snapshots.stream().noneMatch(each -> isAt(each.id())));
    }

    boolean admits(InboundCaller caller) {
        return caller.isAdmin() || token == null || token.equals(caller.limitedToken());
    }

    /** A limited token can make it keep more, but never less. */
    Replica claimedBy(Inbound.Offer offer, InboundCaller caller) {
        Retention asked = offer.keep();
        Retention kept = caller.isAdmin() || keep == null
                ? asked
                : new Retention(
                        Math.max(keep.last(), asked.last()),
                        Math.max(keep.daily(), asked.daily()),
                        Math.max(keep.weekly(), asked.weekly()),
                        Math.max(keep.monthly(), asked.monthly()));
        return new Replica(
                offer.source().id(),
                offer.source().name(),
                caller.address(),
                caller.isAdmin() ? token : caller.limitedToken(),
                kept,
                offer.everyMinutes(),
                progress);
    }

    Replica unclaimed() {
        return new Replica(null, null, null, null, keep, null, progress);
    }

    Replica with(@Nullable Progress newProgress) {
        return new Replica(source, sourceName, sourceAddress, token, keep, everyMinutes, newProgress);
    }

    Replica keeping(Retention newKeep) {
        return new Replica(source, sourceName, sourceAddress, token, newKeep, everyMinutes, progress);
    }
}
