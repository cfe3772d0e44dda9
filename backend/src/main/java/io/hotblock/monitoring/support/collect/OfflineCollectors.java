package io.hotblock.monitoring.support.collect;

import static io.hotblock.monitoring.support.collect.Collector.MIB;

import io.hotblock.engine.Command.InspectDisk;
import io.hotblock.engine.EngineException;
import io.hotblock.engine.OfflineEngine;
import io.hotblock.hosts.export.HostEvent;
import io.hotblock.hosts.export.HostHistory;
import io.hotblock.monitoring.health.Smartctl;
import io.hotblock.platform.store.Store;
import java.io.File;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** What can be learnt without the service. Nothing is opened for writing. */
public final class OfflineCollectors {
    private final Path dataDir;
    private final @Nullable Path diskDir;
    private final Callable<Connection> store;

    /** {@code disk} is its id in the store, if that could be read. */
    private record Place(String path, @Nullable String disk) {}

    public OfflineCollectors(Path dataDir, @Nullable Path diskDir) {
        this.dataDir = dataDir;
        this.diskDir = diskDir;
        store = () -> Store.openReadOnly(dataDir);
    }

    public List<Collector> all() {
        List<Collector> all = new ArrayList<>(MachineCollectors.all(dataDir));
        all.addAll(List.of(
                new Collector(Contents.STORED, output -> StoredTables.configuration(store, output)),
                new Collector(Contents.LABELS, 8 * MIB, this::labels),
                new Collector(Contents.SMART, 4 * MIB, output -> askEach(disks(), output, OfflineCollectors::smart)),
                new Collector(
                        Contents.SESSIONS,
                        3 * MIB,
                        output -> output.addAll(HostHistory.read(dataDir).stream()
                                .sorted(Comparator.comparingLong(HostEvent::id).reversed())
                                .toList())),
                new Collector(Contents.ALERTS, output -> output.addAll(StoredTables.entries(store, "alert", "/alert"))),
                new Collector(Contents.JOBS, output -> output.addAll(StoredTables.jobs(store))),
                new Collector(Contents.AUDIT, output -> output.addAll(StoredTables.entries(store, "audit", "")))));
        all.addAll(LogCollectors.all(dataDir, () -> {}));
        return all;
    }

    /** Those that are registered. Without the store, whatever could be one. */
    private List<Place> disks() {
        try {
            return StoredTables.disks(store).stream()
                    .map(disk -> new Place(
                            disk.path("path").asString(), disk.path("id").asString()))
                    .toList();
        } catch (Exception reportedWithTheConfiguration) {
            var devices = MachineCollectors.children(
                            new File(System.getProperty("hotblock.sysfs", "/sys"), "class/block"))
                    .map(device -> "/dev/" + device.getName().replace('!', '/'));
            return Stream.concat(devices, diskDir == null ? Stream.of() : files(diskDir))
                    .map(path -> new Place(path, null))
                    .toList();
        }
    }

    private void labels(CollectorOutput output) {
        Stream<Place> stateFiles = Stream.of("pools", "adopted")
                .flatMap(folder -> files(dataDir.resolve(folder)))
                .filter(path -> path.endsWith(".state") || path.endsWith(".rbd"))
                .map(path -> new Place(path, null));
        askEach(Stream.concat(disks().stream(), stateFiles).toList(), output, OfflineCollectors::label);
    }

    private static Map<String, ?> label(String path) {
        try {
            JsonNode reply = OfflineEngine.run(new InspectDisk(path, false));
            var label = OfflineEngine.inspection(reply).label();
            var role = label == null ? null : label.role();
            boolean dirty = role != null
                    && Stream.concat(
                                    role.pool() == null ? Stream.of() : role.pool().virtualDisks().stream(),
                                    Stream.ofNullable(role.adopted()))
                            .anyMatch(
                                    disk -> disk.cache() != null && disk.cache().hasDirtyRegions());
            return Map.of("inspection", reply, "recordsDirtyData", dirty);
        } catch (EngineException e) {
            return Map.of("error", e.detail());
        }
    }

    private static Map<String, ?> smart(String path) {
        if (!path.startsWith("/dev/")) {
            return Map.of("reason", "A file has no SMART.");
        }
        Smartctl.Answer answer = new Smartctl().read(path);
        return answer.reading() == null ? Map.of("reason", answer.reason()) : Map.of("smart", answer.reading());
    }

    /** All at once, so that one that hangs hides no other. */
    private static void askEach(List<Place> places, CollectorOutput output, Function<String, Map<String, ?>> question) {
        output.addAll(List.of());
        Set<Place> silent = ConcurrentHashMap.newKeySet();
        silent.addAll(places);
        CompletableFuture.allOf(places.stream()
                        .map(place -> Evidence.apart("disk", () -> {
                            Map<String, ?> answer = output.attempt(place.path(), () -> question.apply(place.path()));
                            if (silent.remove(place) && answer != null) {
                                output.add(row(place, answer));
                            }
                        }))
                        .toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, Evidence.patience().toMillis() * 3 / 4, TimeUnit.MILLISECONDS)
                .join();
        silent.forEach(place -> output.add(row(place, Map.of("error", "It did not answer in time."))));
    }

    private static ObjectNode row(Place place, Map<String, ?> answer) {
        ObjectNode row =
                JsonNodeFactory.instance.objectNode().put("path", place.path()).put("disk", place.disk());
        answer.forEach((name, value) -> row.set(name, JsonMapper.shared().valueToTree(value)));
        return row;
    }

    private static Stream<String> files(Path folder) {
        return MachineCollectors.children(folder.toFile()).filter(File::isFile).map(File::getPath);
    }
}
