package io.hotblock.appliance.transfer;

import io.hotblock.platform.settings.NameRules;
import io.hotblock.storage.snapshot.Retention;
import io.hotblock.web.credentials.Secrets;
import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import jakarta.validation.constraints.Size;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What a sender and a receiver say to each other. Each is a POST below {@link InboundCaller#ROUTES}. A run makes an inquiry,
 * which changes nothing, and an offer, which opens a transfer. Chunks and a completion follow. After any failure it starts
 * again with the inquiry.
 */
public final class Inbound {
    public static final String GREETINGS = "/greetings";
    public static final String INQUIRIES = "/inquiries";
    public static final String OFFERS = "/offers";
    public static final String CHUNKS = "/{transfer}/chunks";
    public static final String COMPLETION = "/{transfer}/completion";

    public static final String BAD_CHUNK = "bad-chunk";
    public static final String TRANSFER_ENDED = "transfer-ended";
    public static final String PROMOTED = "replica-promoted";
    public static final String DEMOTION_REQUIRED = "demotion-required";
    public static final String NAME_TAKEN = "replica-name-taken";
    public static final String LARGER = "replica-larger";
    /** The receiver's codes that a sender passes on as they are. */
    public static final Set<String> REFUSALS = Set.of(
            BAD_CHUNK,
            TRANSFER_ENDED,
            PROMOTED,
            DEMOTION_REQUIRED,
            NAME_TAKEN,
            LARGER,
            "hosts-connected",
            "not-enough-space");

    public static final int MAX_SNAPSHOTS = 4000;
    /** A receiver that has the name already needs room for an ending. */
    private static final int MAX_SNAPSHOT_NAME_CHARS = 50;

    private Inbound() {}

    @Schema(name = "PeerGreeting")
    public record Greeting(List<PeerPool> pools) {}

    public record PeerPool(String name, long freeBytes) {}

    /**
     * The virtual disk that is sent.
     *
     * @param snapshots those of its snapshots that could be a base
     * @param mayReverse whether it may make its own former source a replica
     */
    public record Source(
            @NotNull UUID id,
            @NotNull @Pattern(regexp = NameRules.PATTERN) String name,
            @Min(1) long sizeBytes,
            @NotNull @Size(max = MAX_SNAPSHOTS) Set<UUID> snapshots,
            boolean mayReverse) {}

    /**
     * The answer to an inquiry.
     *
     * @param base the newest snapshot that both have
     * @param hasSnapshots whether there is a replica with any
     */
    public record Standing(
            @Nullable UUID base,
            boolean hasSnapshots,
            @Nullable Step unfinished) {}

    /** From {@code base}, or from zeros without one, to {@code snapshot}. */
    public record Step(@NotNull UUID snapshot, @Nullable UUID base) {}

    /** The size of {@code source} is that of the snapshot. */
    public record Offer(
            @NotNull @Valid Source source,
            @NotNull @Valid Step step,

            @NotNull @Pattern(regexp = NameRules.PATTERN) @Size(max = MAX_SNAPSHOT_NAME_CHARS)
            String snapshotName,

            @Min(0) long createdAt,
            @NotNull @Pattern(regexp = NameRules.PATTERN) String pool,
            @NotNull @Valid Retention keep,
            @Nullable @Min(1) Integer everyMinutes) {}

    /** The answer to an offer. It ends any earlier transfer to the same replica. */
    public record Accepted(UUID transfer, Position position) {}

    /** All before this offset has been sent, and has this digest. It answers a chunk, and asks for the completion. */
    public record Position(
            long offsetBytes,

            @NotNull @Pattern(regexp = Secrets.SHA256_PATTERN)
            String digest) {}

    /** The answer to the completion. */
    public record Completed(UUID snapshot) {}

    public static String route(String pattern, UUID transfer) {
        return pattern.replace("{transfer}", transfer.toString());
    }
}
