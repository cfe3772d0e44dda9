package io.hotblock.storage.disk;

import io.hotblock.engine.Command.DiskRef;
import io.hotblock.engine.Reply.Content;
import io.hotblock.engine.Reply.Probe;
import io.hotblock.platform.problem.Refusal;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;

/**
 * What is recorded of a registered disk.
 *
 * @param path where it was last found, without symbolic links
 * @param content what was on it when it was last read or labelled
 * @param use null while it is free
 */
public record Disk(
        UUID id,
        String path,
        Media media,
        long sizeBytes,
        int sectorBytes,
        Hardware hardware,
        boolean simulated,
        Content content,
        DiskUse use) {

    /** Stands for whatever looks like a label on a disk that hosts have had, for as long as that is there. */
    static final Content HOSTS_DATA = new Content(Content.FOREIGN, "data that hosts wrote", null, null, null);

    /** Stands while its ends stay blank. */
    static final Content ERASED = new Content(
            Content.BLANK, "no data at its ends, and between them what a qualification run left", null, null, null);

    /** The {@code id} is a WWN, an md UUID or a partition UUID. All but {@code kind} may be null. */
    public record Hardware(DiskKind kind, String model, String serial, String id) {}

    public DiskRef ref() {
        return new DiskRef(id, path, simulated, content.equals(HOSTS_DATA), media == Media.SSD);
    }

    boolean isAdopted() {
        return use != null && use.role() == DiskUse.Role.ADOPTED;
    }

    /** Whether a label on it would be the work of hosts. */
    boolean isHosted() {
        return isAdopted() || content.equals(HOSTS_DATA);
    }

    /** Whether its label says that it is part of this pool, or of this virtual disk's cache. */
    public boolean isLabelledFor(UUID owner) {
        return owner.equals(content.owner());
    }

    /** Why labelling it for {@code owner} would destroy something that the admin has not given up. */
    public Optional<Refusal> refusalToOverwrite(UUID owner, boolean wipe) {
        if (Content.UNKNOWN_FORMAT.equals(content.kind())) {
            return Optional.of(refusal(
                    "unknown-format",
                    "holds %s. Use the version of Hotblock that wrote it, or erase it by hand."
                            .formatted(describe(content))));
        }
        boolean blank = Content.BLANK.equals(content.kind()) || Content.FREE.equals(content.kind());
        if (blank || wipe || isLabelledFor(owner)) {
            return Optional.empty();
        }
        String reason = "holds %s. Agree to wipe it, or choose another disk.".formatted(describe(content));
        return Optional.of(refusal("disk-not-blank", reason).hint("Send \"wipe\": true to overwrite it."));
    }

    /** Hosts must not be given a part of a pool or a cache, here or from another appliance. */
    public Optional<Refusal> refusalToAdopt() {
        if (content.owner() == null && !Content.UNKNOWN_FORMAT.equals(content.kind())) {
            return Optional.empty();
        }
        String reason = "holds %s, so it cannot be adopted. If a host wrote that, unregister the disk, and register it "
                + "with its label ignored.";
        return Optional.of(refusal("disk-in-use", reason.formatted(describe(content))));
    }

    /** A 409 that names this disk; {@code reason} completes "The disk …". */
    public Refusal refusal(String code, String reason) {
        return Refusal.conflict(code, "The disk " + path + " " + reason).with("disk", id);
    }

    boolean hasOwnLabel() {
        return !isAdopted() && id.equals(content.diskId());
    }

    static String describe(Content content) {
        return switch (content.kind()) {
            case Content.BLANK -> Objects.requireNonNullElse(content.description(), "no data at its ends");
            case Content.FREE -> "the label of an unused disk";
            case Content.POOL_MEMBER -> "part of the Hotblock pool \"" + content.ownerName() + "\"";
            case Content.CACHE_MEMBER -> "part of the Hotblock cache of \"" + content.ownerName() + "\"";
            case Content.SHARED_MEMBER -> "part of the Hotblock shared cache \"" + content.ownerName() + "\"";
            default -> content.description();
        };
    }

    /** A labelled disk in use keeps the size that its owner knows it by. */
    Disk foundAt(Device device, Probe probe) {
        long size = use == null || isAdopted() ? probe.sizeBytes() : sizeBytes;
        return new Disk(
                id,
                device.path(),
                media,
                size,
                probe.sectorBytes(),
                device.hardware(),
                simulated,
                contentOf(probe),
                use);
    }

    private Content contentOf(Probe probe) {
        Content found = probe.content();
        boolean wasLabelledSince = use != null && !isAdopted() && id.equals(found.diskId());
        if (found.isLabel() && isHosted() && !wasLabelledSince) {
            return HOSTS_DATA;
        }
        return content.equals(ERASED) && probe.hasBlankEnds() && !isAdopted() ? ERASED : found;
    }

    Disk withMedia(Media newMedia) {
        return new Disk(id, path, newMedia, sizeBytes, sectorBytes, hardware, simulated, content, use);
    }

    Disk withUse(DiskUse newUse) {
        return new Disk(id, path, media, sizeBytes, sectorBytes, hardware, simulated, content, newUse);
    }

    Disk withContent(Content newContent) {
        return new Disk(id, path, media, sizeBytes, sectorBytes, hardware, simulated, newContent, use);
    }
}
