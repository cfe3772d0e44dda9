package io.hotblock.cli;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The flags for those settings of a cache that a pool's default cache has too. */
final class CacheSettingFlags {
    static final List<String> OF_A_SHARE = List.of("sharedCache", "minShareBytes", "maxShareBytes");
    static final List<String> OF_BOTH = List.of(
            "ioType",
            "custom",
            "mode",
            "acceptUnprotected",
            "sequentialBypassBytes",
            "dirtyLimitPercent",
            "writeBackBytesPerSecond",
            "wearBudgetBytesPerDay");

    @Option(names = "--shared", paramLabel = "NAME", description = "A shared cache, in place of SSDs of its own.")
    @Nullable
    String shared;

    @Option(
            names = "--min-share",
            paramLabel = "SIZE",
            converter = ByteSize.class,
            description = "Of the shared cache; 0 for none.")
    @Nullable
    Long minShareBytes;

    @Option(
            names = "--max-share",
            paramLabel = "SIZE",
            converter = ByteSize.class,
            description = "Of the shared cache; 0 for none.")
    @Nullable
    Long maxShareBytes;

    @Option(names = "--mode", paramLabel = "MODE", description = "write-through, as it is at first, or write-back.")
    @Nullable
    String mode;

    @Option(names = "--accept-unprotected", description = "Allows write-back without a mirror.")
    boolean acceptUnprotected;

    @Option(names = "--dirty-limit-percent", paramLabel = "PERCENT", description = "1 to 90.")
    @Nullable
    Integer dirtyLimitPercent;

    @Option(
            names = "--write-back-rate",
            paramLabel = "SIZE",
            converter = ByteSize.class,
            description = "At most so much a second; 0 for no cap.")
    @Nullable
    Long writeBackBytesPerSecond;

    @Option(
            names = "--wear-budget",
            paramLabel = "SIZE|rated|none",
            converter = WearBudgetFlag.Converter.class,
            description = "What its SSDs together may be written in a day. At first it is as they are rated.")
    @Nullable
    WearBudgetFlag wearBudget;

    @Option(
            names = "--io-type",
            paramLabel = "TYPE",
            description = "adaptive, as it is at first, database, file-system, web-service or custom.")
    @Nullable
    String ioType;

    @Option(names = "--block-bytes", paramLabel = "SIZE", converter = ByteSize.class, description = "For custom.")
    @Nullable
    Long blockBytes;

    @Option(names = "--sub-block-bytes", paramLabel = "SIZE", converter = ByteSize.class, description = "For custom.")
    @Nullable
    Long subBlockBytes;

    @Option(names = "--populate-on-read", paramLabel = "COUNT", description = "For custom.")
    @Nullable
    Long populateOnRead;

    @Option(names = "--populate-on-write", paramLabel = "COUNT", description = "For custom.")
    @Nullable
    Long populateOnWrite;

    @Option(
            names = "--sequential-bypass-bytes",
            paramLabel = "SIZE",
            converter = ByteSize.class,
            description = "Longer runs are not cached; 0 for off.")
    @Nullable
    Long sequentialBypassBytes;

    /** A pool's default cache. {@code present} is null or missing if it has none. */
    ObjectNode overDefault(JsonNode present) {
        ObjectNode request = Shell.object();
        copy(present, request, OF_BOTH);
        copy(present, request, OF_A_SHARE);
        applyTo(request);
        return request;
    }

    void applyTo(ObjectNode request) {
        if (ioType != null && !ioType.equals("custom")) {
            request.remove("custom");
        }
        Optional.ofNullable(ioType).ifPresent(value -> request.put("ioType", value));
        Optional.ofNullable(shared).ifPresent(value -> request.put("sharedCache", value));
        Optional.ofNullable(mode).ifPresent(value -> request.put("mode", value));
        Optional.ofNullable(dirtyLimitPercent).ifPresent(value -> request.put("dirtyLimitPercent", value));
        Optional.ofNullable(wearBudget).ifPresent(value -> request.put("wearBudgetBytesPerDay", value.bytesPerDay()));
        setOrClear(request, "minShareBytes", minShareBytes);
        setOrClear(request, "maxShareBytes", maxShareBytes);
        setOrClear(request, "writeBackBytesPerSecond", writeBackBytesPerSecond);
        setOrClear(request, "sequentialBypassBytes", sequentialBypassBytes);
        setCustom(request, "blockBytes", blockBytes);
        setCustom(request, "subBlockBytes", subBlockBytes);
        setCustom(request, "populateOnRead", populateOnRead);
        setCustom(request, "populateOnWrite", populateOnWrite);
        if (acceptUnprotected) {
            request.put("acceptUnprotected", true);
        }
    }

    static void copy(JsonNode present, ObjectNode request, List<String> fields) {
        fields.stream()
                .filter(present::hasNonNull)
                .forEach(field -> request.set(field, present.get(field).deepCopy()));
    }

    static void setOrClear(ObjectNode request, String field, @Nullable Long value) {
        if (value != null) {
            request.put(field, value == 0 ? null : value);
        }
    }

    private static void setCustom(ObjectNode request, String field, @Nullable Long value) {
        if (value != null) {
            request.withObjectProperty("custom").put(field, value);
        }
    }

    /** A wear budget as it is typed. A null {@code bytesPerDay} leaves it to the SSDs' ratings. */
    record WearBudgetFlag(@Nullable Long bytesPerDay) {
        static final class Converter implements ITypeConverter<WearBudgetFlag> {
            @Override
            public WearBudgetFlag convert(String text) {
                String typed = text.strip().toLowerCase(Locale.ROOT);
                return switch (typed) {
                    case "rated" -> new WearBudgetFlag(null);
                    case "none" -> new WearBudgetFlag(0L);
                    default -> new WearBudgetFlag(new ByteSize().convert(typed.replaceFirst("/\\s*d(ay)?$", "")));
                };
            }
        }
    }
}
