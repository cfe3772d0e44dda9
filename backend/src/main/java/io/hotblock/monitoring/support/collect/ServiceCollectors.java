package io.hotblock.monitoring.support.collect;

import static io.hotblock.monitoring.support.collect.Collector.MIB;

import io.hotblock.hosts.export.HostHistory;
import io.hotblock.monitoring.history.HistoryRecorder;
import io.hotblock.platform.log.ServiceLog;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.ServeSettings;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.stereotype.Component;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** What a running service puts in a bundle. A route that is not named here gives nothing. */
@Component
public class ServiceCollectors {
    private static final Map<String, ?> NEWEST = Map.of("limit", 1000, "history", true);

    /** Charts and advice take far more time and room than the rest, so only the busiest virtual disks have them. */
    private static final int MOST_STUDIED = 50;

    private final ApiViews api;
    private final EngineProbes engine;
    private final TrafficProbe traffic;
    private final Disks disks;
    private final VirtualDisks virtualDisks;
    private final HistoryRecorder histories;
    private final HostHistory hosts;
    private final ServiceLog log;
    private final ServeSettings settings;
    private final DataSource store;

    ServiceCollectors(
            ApiViews api,
            EngineProbes engine,
            TrafficProbe traffic,
            Disks disks,
            VirtualDisks virtualDisks,
            HistoryRecorder histories,
            HostHistory hosts,
            ServiceLog log,
            ServeSettings settings,
            DataSource store) {
        this.api = api;
        this.engine = engine;
        this.traffic = traffic;
        this.disks = disks;
        this.virtualDisks = virtualDisks;
        this.histories = histories;
        this.hosts = hosts;
        this.log = log;
        this.settings = settings;
        this.store = store;
    }

    /** The most wanted first, for a bundle that is too large loses the last. */
    public List<Collector> all() {
        List<Collector> all = new ArrayList<>(MachineCollectors.all(settings.dataDir()));
        all.addAll(List.of(
                new Collector(Contents.SETTINGS, this::settings),
                new Collector(Contents.SYSTEM, output -> output.putAll(api.get("/system"))),
                new Collector(Contents.LICENSE, output -> output.putAll(api.get("/license"))),
                list(Contents.DISKS, "/disks"),
                list(Contents.POOLS, "/pools"),
                whole(Contents.VIRTUAL_DISKS, "/virtual-disks"),
                ofEach(Contents.CACHES, "ssd-cache", Map.of(), any -> true),
                list(Contents.SHARED_CACHES, "/shared-caches"),
                whole(Contents.EXPORTS, "/exports"),
                list("configuration/peers.json", "/peers"),
                list("configuration/replications.json", "/replications"),
                list("configuration/replicas.json", "/replicas"),
                list("configuration/users.json", "/users"),
                new Collector(Contents.STORED, output -> StoredTables.configuration(store::getConnection, output)),
                new Collector("configuration/alert-channels.json", this::alertChannels),
                list(Contents.SMART, "/disk-health"),
                new Collector("disks/tests.json", this::diskTests),
                new Collector(Contents.ACTIVITY, engine::disks),
                list(Contents.BOTTLENECKS, "/bottlenecks"),
                new Collector(Contents.LOOPS, engine::loops),
                new Collector(Contents.TRAFFIC, traffic::watch),
                ofEach(Contents.STATISTICS, "stats", Map.of(), any -> true),
                ofBusiest(MOST_STUDIED, Contents.ADVICE, "advice", Map.of(), any -> true),
                ofEach(Contents.CONNECTIONS, "connections", Map.of(), found -> !found.isEmpty()),
                ofEach("hosts/reservations.json", "reservations", Map.of(), any -> true),
                ofEach("configuration/snapshot-schedules.json", "snapshot-schedule", Map.of(), any -> true),
                ofEach(
                        "configuration/snapshots.json",
                        "snapshots",
                        Map.of("measure", "false"),
                        found -> !found.isEmpty()),
                new Collector(Contents.SESSIONS, 3 * MIB, output -> output.addAll(hosts.before(Long.MAX_VALUE))),
                list(Contents.ALERTS, "/alerts"),
                list(Contents.JOBS, "/jobs"),
                list(Contents.AUDIT, "/audit"),
                new Collector(Contents.PROCESS, output -> {
                    output.put("log", log.losses());
                    JavaProcess.describe(output);
                }),
                new Collector("machine/threads.txt", output -> output.text(JavaProcess.threadDump())),
                new Collector(Contents.RECENT_LOG, output -> output.text(log.recentLines()))));
        all.addAll(LogCollectors.all(settings.dataDir(), log::flush));
        Stream.of("hour", "live", "day", "week").map(this::history).forEach(all::add);
        return all;
    }

    private Collector list(String file, String route) {
        return new Collector(file, output -> output.addAll(api.get(route, NEWEST)));
    }

    private Collector whole(String file, String route) {
        return new Collector(file, 6 * MIB, output -> output.addAll(api.get(route)));
    }

    private Collector history(String span) {
        Predicate<JsonNode> wasUsed = history -> history.path("points")
                .valueStream()
                .anyMatch(point -> point.path("readIops").asDouble(0)
                                + point.path("writeIops").asDouble(0)
                        > 0);
        return ofBusiest(
                MOST_STUDIED, "performance/history-" + span + ".json", "history", Map.of("span", span), wasUsed);
    }

    /** A row for each virtual disk that has such a thing. */
    private Collector ofEach(String file, String subject, Map<String, String> query, Predicate<JsonNode> wanted) {
        return ofBusiest(Integer.MAX_VALUE, file, subject, query, wanted);
    }

    /** Among many, the busiest come first, since a file that is too large loses its last rows. */
    private Collector ofBusiest(
            int most, String file, String subject, Map<String, String> query, Predicate<JsonNode> wanted) {
        return new Collector(file, 4 * MIB, output -> {
            output.addAll(List.of());
            List<VirtualDisk> all =
                    virtualDisks.all().size() > MOST_STUDIED ? histories.busiestFirst() : virtualDisks.all();
            if (all.size() > most) {
                output.gap("Only the %d busiest virtual disks are here.".formatted(most));
            }
            for (VirtualDisk disk : all.subList(0, Math.min(most, all.size()))) {
                Map<String, String> values = new HashMap<>(query);
                values.put("name", disk.name());
                try {
                    JsonNode reply = api.get("/virtual-disks/{name}/" + subject, values);
                    ObjectNode row = JsonNodeFactory.instance.objectNode().put("virtualDisk", disk.name());
                    if (wanted.test(reply)) {
                        output.add(reply instanceof ObjectNode fields ? row.setAll(fields) : row.set(subject, reply));
                    }
                } catch (Refusal refusal) {
                    if (!refusal.code().equals("not-found")) {
                        output.gap(disk.name() + ": " + refusal.detail());
                    }
                }
            }
        });
    }

    /** Not where they lead: a webhook's URL is a secret. */
    private void alertChannels(CollectorOutput output) {
        output.addAll(api.get("/alert-channels")
                .valueStream()
                .map(channel -> channel.asObject()
                        .put("kind", channel.hasNonNull("email") ? "email" : "webhook")
                        .retain("name", "kind", "leastSeverity", "delivery"))
                .toList());
    }

    private void diskTests(CollectorOutput output) {
        output.addAll(List.of());
        for (Disk disk : disks.all()) {
            JsonNode tests = api.get("/disks/{id}/tests", Map.of("id", disk.id()));
            if (tests.valueStream().anyMatch(JsonNode::isObject)) {
                output.add(tests.asObject().put("disk", disk.id().toString()));
            }
        }
    }

    private void settings(CollectorOutput output) {
        output.put("dataDir", settings.dataDir().toString());
        output.put(
                "diskDir",
                settings.diskDir() == null ? null : settings.diskDir().toString());
        output.put("httpBind", settings.httpBind());
        output.put("httpPort", settings.httpPort());
        output.put(
                "dataBinds",
                settings.dataBinds().stream().map(InetAddress::getHostAddress).toList());
        output.put("advertiseHost", settings.advertiseHost());
        output.put("nbdPort", settings.nbdPort());
        output.put("iscsiPort", settings.iscsiPort());
        output.put("hasOwnCertificate", settings.tlsCertificate() != null);
        output.put("trustsALicenseKey", settings.licenseKey() != null);
    }
}
