package io.hotblock.storage.disk;

import io.hotblock.engine.DiskState;
import io.hotblock.engine.Reply.Content;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.storage.disk.SsdClearing.Clearing;
import io.hotblock.web.etag.Tagged;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A disk as the API shows it.
 *
 * @param clearing set while an SSD that has left a cache still holds hosts' data
 */
@Schema(name = "Disk")
public record DiskView(
        UUID id,
        String path,
        DiskKind kind,
        Media media,
        long sizeBytes,
        int sectorBytes,
        DiskState state,
        @Nullable String error,
        long errorCount,
        @Nullable String model,
        @Nullable String serial,
        @Nullable String hardwareId,
        @Nullable String bay,
        boolean simulated,
        @Nullable DiskUse usedBy,
        DiskContent content,
        @Nullable Clearing clearing,
        String etag)
        implements Tagged {

    public record DiskContent(
            @Schema(
                    allowableValues = {
                        "blank",
                        "free",
                        "foreign",
                        "pool-member",
                        "cache-member",
                        "shared-member",
                        "unknown-format"
                    })
            String kind,

            String description,
            boolean importable) {

        /** An unused disk with the label of something that this appliance has was replaced, or has left it. */
        static DiskContent of(Disk disk, boolean ownerIsHere) {
            Content content = disk.content();
            boolean isStray = disk.use() == null && content.owner() != null;
            String description = Disk.describe(content);
            return new DiskContent(
                    content.kind(),
                    isStray && ownerIsHere ? "an outdated label, as a former " + description : description,
                    isStray && !ownerIsHere);
        }
    }

    /** The engine's word counts for a disk that is there; {@code status} is null unless it is open. */
    static DiskView of(
            Disk disk,
            Presence presence,
            DiskStatus status,
            String bay,
            DiskContent content,
            Clearing clearing,
            String etag) {
        DiskState state = presence.state();
        String error = presence.error();
        if (presence.isOnline() && status != null && status.state().isOut()) {
            // The engine finds a pulled drive gone before the next look for it does.
            boolean wasAway = status.state() == MemberState.MISSING;
            state = wasAway ? DiskState.MISSING : DiskState.FAILED;
            error = wasAway
                    ? "It has been away, and has not been taken back yet."
                    : Objects.requireNonNullElse(status.error(), "It is out of date, and has not been taken back.");
        }
        return new DiskView(
                disk.id(),
                disk.path(),
                disk.hardware().kind(),
                disk.media(),
                disk.sizeBytes(),
                disk.sectorBytes(),
                state,
                error,
                status == null ? 0 : status.errorCount(),
                disk.hardware().model(),
                disk.hardware().serial(),
                disk.hardware().id(),
                bay,
                disk.simulated(),
                disk.use(),
                content,
                clearing,
                etag);
    }
}
