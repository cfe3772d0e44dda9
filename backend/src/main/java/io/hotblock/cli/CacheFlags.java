package io.hotblock.cli;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A cache's SSDs and settings as flags. One that is not given keeps its value. */
final class CacheFlags {
    private static final List<String> OF_OWN_SSDS = List.of("disks", "mirror", "sizeBytes");

    @Option(names = "--ssd", paramLabel = "DISK", description = "Each of its SSDs. A new cache needs this or --shared.")
    @Nullable
    List<String> ssds;

    @Option(names = "--add-ssd", paramLabel = "DISK", description = "One more; may be repeated.")
    @Nullable
    List<String> add;

    @Option(names = "--remove-ssd", paramLabel = "DISK", description = "One less; with --add-ssd, a replacement.")
    @Nullable
    List<String> remove;

    @Option(names = "--mirror", negatable = true, description = "Pairs the SSDs.")
    @Nullable
    Boolean mirror;

    @Option(
            names = "--size",
            paramLabel = "SIZE",
            converter = ByteSize.class,
            description = "Its capacity; 0 for all of the SSDs.")
    @Nullable
    Long sizeBytes;

    @Option(
            names = "--new-shared",
            paramLabel = "NAME",
            description = "Makes a shared cache of the SSDs, and moves onto it. Without --ssd, of those that it has.")
    @Nullable
    String newShared;

    @Mixin
    CacheSettingFlags settings;

    @Option(names = "--wipe", description = PoolCommand.WIPE)
    boolean wipe;

    /** The body of a PUT, and so of a preview. {@code present} is a missing node for a new cache. */
    ObjectNode over(JsonNode present, DiskArguments disks) {
        String shared = settings.shared;
        boolean wasShared = present.hasNonNull("sharedCache");
        boolean namesSsds = ssds != null || add != null || remove != null;
        if (present.isMissingNode() && !namesSsds && shared == null) {
            throw Shell.misuse("A new cache needs --ssd or --shared.");
        } else if (shared != null && newShared != null) {
            throw Shell.misuse("Give either --shared or --new-shared.");
        } else if (newShared != null && wasShared && ssds == null) {
            throw Shell.misuse("A new shared cache needs --ssd.");
        } else if (shared != null && namesSsds) {
            throw Shell.misuse("Give either SSDs or --shared.");
        } else if (wasShared && namesSsds && ssds == null) {
            throw Shell.misuse(
                    "It uses a shared cache. Change that with \"hotblock cache shared set\", or leave it with --ssd.");
        }
        boolean sharing = shared != null || (wasShared && !namesSsds);
        ObjectNode request = Shell.object();
        CacheSettingFlags.copy(present, request, CacheSettingFlags.OF_BOTH);
        if (sharing == wasShared) {
            CacheSettingFlags.copy(present, request, sharing ? CacheSettingFlags.OF_A_SHARE : OF_OWN_SSDS);
        }
        if (namesSsds) {
            JsonNode base = ssds == null ? request.path("disks") : Shell.array(disks.ids(ssds));
            request.set("disks", disks.edit(base, add, remove));
        }
        Optional.ofNullable(newShared).ifPresent(value -> request.put("newSharedCache", value));
        Optional.ofNullable(mirror).ifPresent(value -> request.put("mirror", value));
        CacheSettingFlags.setOrClear(request, "sizeBytes", sizeBytes);
        settings.applyTo(request);
        return request.put("wipe", wipe);
    }
}
