package io.hotblock.cli;

import io.hotblock.cli.client.ApiFailure;
import io.hotblock.cli.client.Exit;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/** Finds registered disks by what people call them: a path, an id, or the first 8 or more characters of one. */
final class DiskArguments {
    private static final int LEAST_ID_LENGTH = 8;

    private final JsonNode disks;
    private final boolean local;

    /** Only for a {@code local} appliance do this machine's links and working folder mean anything. */
    DiskArguments(JsonNode disks, boolean local) {
        this.disks = disks;
        this.local = local;
    }

    JsonNode all() {
        return disks;
    }

    String absolute(String path) {
        return local ? Path.of(path).toAbsolutePath().toString() : path;
    }

    String pathOf(String id) {
        return disks.valueStream()
                .filter(disk -> disk.path("id").asString().equals(id))
                .map(disk -> disk.path("path").asString())
                .findFirst()
                .orElse(id);
    }

    List<String> ids(@Nullable List<String> names) {
        return names == null ? List.of() : names.stream().map(this::id).toList();
    }

    /** A list of ids with disks added and removed. A new one takes the place of an old one, since mirrors pair by place. */
    ArrayNode edit(JsonNode present, @Nullable List<String> add, @Nullable List<String> remove) {
        List<String> ids = new ArrayList<>(Shell.texts(present));
        List<String> added = new ArrayList<>(ids(add));
        for (String name : remove == null ? List.<String>of() : remove) {
            int place = ids.indexOf(ids.contains(name) ? name : id(name));
            if (place < 0) {
                throw Shell.misuse("%s is not among those disks, so it cannot be removed.".formatted(name));
            } else if (added.isEmpty()) {
                ids.remove(place);
            } else {
                ids.set(place, added.remove(0));
            }
        }
        ids.addAll(added);
        return Shell.array(ids.stream().distinct().toList());
    }

    String id(String name) {
        String path = resolved(name);
        String start = name.toLowerCase(Locale.ROOT);
        List<JsonNode> found = disks.valueStream()
                .filter(disk -> disk.path("path").asString().equals(path)
                        || (start.length() >= LEAST_ID_LENGTH
                                && disk.path("id").asString().startsWith(start)))
                .toList();
        if (found.isEmpty()) {
            throw new ApiFailure(
                    Exit.NOT_FOUND,
                    "No registered disk is \"%s\". See \"hotblock disk list\" and \"hotblock disk add\"."
                            .formatted(name));
        } else if (found.size() > 1) {
            // A new drive often gets the path of the one that it replaces.
            throw Shell.misuse("\"%s\" could be any of %s. Name one by its id."
                    .formatted(
                            name,
                            found.stream()
                                    .map(disk -> "%s (%s)"
                                            .formatted(
                                                    disk.path("id").asString(),
                                                    disk.path("state").asString()))
                                    .collect(Collectors.joining(", "))));
        }
        return found.get(0).path("id").asString();
    }

    private String resolved(String name) {
        try {
            return local ? Path.of(name).toRealPath().toString() : name;
        } catch (IOException missing) {
            return Path.of(name).toAbsolutePath().normalize().toString();
        }
    }
}
