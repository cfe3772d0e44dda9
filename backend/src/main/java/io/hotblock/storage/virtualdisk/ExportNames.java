package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Format.VirtualDiskRecord;
import io.hotblock.platform.settings.NameRules;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Reads the name by which hosts know a virtual disk from the text that its pool's catalog has for its export. */
public final class ExportNames {

    private ExportNames() {}

    /**
     * Empty if the text, which may be anything or null, names none that is allowed. Every version has it in one place.
     */
    public static Optional<String> in(@Nullable String text) {
        try {
            return Optional.ofNullable(text)
                    .map(json -> JsonMapper.shared().readTree(json).path("exportName"))
                    .filter(JsonNode::isString)
                    .map(JsonNode::asString)
                    .filter(name -> name.matches(NameRules.PATTERN));
        } catch (JacksonException unreadable) {
            return Optional.empty();
        }
    }

    /** For each of a catalog's virtual disks. One that names what another of them holds goes by its own name. */
    public static Map<UUID, String> of(List<VirtualDiskRecord> labels) {
        Set<String> taken = labels.stream().map(VirtualDiskRecord::name).collect(Collectors.toCollection(HashSet::new));
        Map<UUID, String> names = new HashMap<>();
        for (VirtualDiskRecord label : labels) {
            String stored = in(label.export()).orElse(label.name());
            names.put(label.id(), taken.add(stored) ? stored : label.name());
        }
        return names;
    }
}
