package io.hotblock.caching.cache;

import io.hotblock.engine.Command;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.Format.Geometry;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.IoTypeInfo;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.CacheRequest;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** The engine's preset I/O types. */
@Component
public class IoTypes {
    private static final Map<String, String> SUITS = Map.of(
            "adaptive",
            "Any workload. Learns what is worth caching, and needs no tuning.",
            "database",
            "Databases and other small random reads.",
            "file-system",
            "File shares and virtual machines, where new data is soon read.",
            "web-service",
            "Static content read in larger pieces. Warms up fastest.");

    private final List<IoType> presets;

    record IoType(
            String name,
            int blockBytes,
            int subBlockBytes,
            int populateOnRead,
            int populateOnWrite,
            boolean learned,
            String suits) {}

    IoTypes(LoopPlacement placement) {
        presets = Stream.of(placement.anyLoop().control(new Command.IoTypes(), IoTypeInfo[].class))
                .map(type -> new IoType(
                        type.name(),
                        (int) type.blockBytes(),
                        (int) type.subBlockBytes(),
                        type.populateOnRead(),
                        type.populateOnWrite(),
                        type.name().equals(CacheRequest.ADAPTIVE),
                        SUITS.getOrDefault(type.name(), "")))
                .toList();
    }

    List<IoType> presets() {
        return presets;
    }

    public Geometry geometry(String preset) {
        IoType type = presets.stream()
                .filter(each -> each.name().equals(preset))
                .findFirst()
                .orElseThrow();
        return new Geometry(
                (int) type.blockBytes(), (int) type.subBlockBytes(), type.populateOnRead(), type.populateOnWrite());
    }

    void check(CacheSettings settings) {
        List<String> names = Stream.concat(presets.stream().map(IoType::name), Stream.of(CacheRequest.CUSTOM))
                .toList();
        if (!names.contains(settings.ioType())) {
            throw Refusal.invalid("ioType", "The I/O type must be one of " + String.join(", ", names) + ".");
        }
        if (settings.ioType().equals(CacheRequest.CUSTOM) != (settings.custom() != null)) {
            throw Refusal.invalid(
                    "custom", "The I/O type \"custom\" needs the field \"custom\"; no other type takes it.");
        }
    }
}
