package io.hotblock.cli;

import io.hotblock.cli.client.ApiClient;
import io.hotblock.cli.client.Exit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "status",
        description =
                "Sums the appliance up. Exits with 10 if something needs attention, and with 11 if that is critical.")
final class StatusCommand implements Callable<Integer> {
    @Mixin
    Shell shell;

    @Override
    public Integer call() {
        ApiClient api = shell.api();
        ObjectNode all = Shell.object().put("health", "");
        ArrayNode problems = all.putArray("problems");
        all.set("system", api.get("/system"));
        all.set("license", api.get("/license"));
        all.set("disks", shell.disks().all());
        all.set("pools", api.get("/pools"));
        all.set("virtualDisks", api.get("/virtual-disks"));
        all.set("sharedCaches", api.get("/shared-caches"));
        all.set("alerts", api.get("/alerts?limit=1000"));
        all.set("jobs", JobCommand.unended(api));

        // An alert is raised only after a while, and these are as of now.
        for (JsonNode disk : all.get("disks")) {
            note(problems, "disk", "Disk", disk, false);
        }
        for (JsonNode pool : all.get("pools")) {
            note(problems, "pool", "Pool", pool, true);
        }
        for (JsonNode shared : all.get("sharedCaches")) {
            note(problems, "shared-cache", "Shared cache", shared, false);
        }
        for (JsonNode disk : all.get("virtualDisks")) {
            note(problems, "virtual-disk", "Virtual disk", disk, true);
            note(problems, "cache", "The cache of", disk, false);
        }
        List<String> severities = Stream.concat(
                        problems.valueStream(), all.get("alerts").valueStream())
                .map(each -> each.path("severity").asString())
                .toList();
        boolean critical = severities.contains("critical");
        boolean well = severities.isEmpty();
        all.put("health", critical ? "critical" : well ? "ok" : "warning");
        shell.print(all, () -> lines(all));
        return (critical ? Exit.CRITICAL : well ? Exit.DONE : Exit.NEEDS_ATTENTION).status();
    }

    /** {@code type} is as in an alert's subject, where a cache goes by its virtual disk's id. */
    private static void note(ArrayNode problems, String type, String what, JsonNode owner, boolean holdsData) {
        JsonNode object = type.equals("cache") ? owner.path("cache") : owner;
        String name = owner.path(type.equals("disk") ? "path" : "name").asString();
        String state = object.path("state").asString("online");
        if (!state.equals("online")) {
            String error = object.path("error").asString("");
            problems.addObject()
                    .put("severity", holdsData && state.equals("offline") ? "critical" : "warning")
                    .put(
                            "message",
                            "%s %s is %s. %s"
                                    .formatted(what, name, state, error)
                                    .strip())
                    .putObject("subject")
                    .put("type", type)
                    .set("id", owner.get("id"));
        }
    }

    /** The problems that no alert tells of yet. One that does says more, so the problem is not listed beside it. */
    private static ArrayNode withoutAlerts(JsonNode all) {
        ArrayNode untold = Shell.array(List.of());
        for (JsonNode problem : all.get("problems")) {
            if (all.get("alerts").valueStream().noneMatch(alert -> tells(alert, problem))) {
                untold.add(problem);
            }
        }
        return untold;
    }

    private static boolean tells(JsonNode alert, JsonNode problem) {
        return alert.at("/subject/type").equals(problem.at("/subject/type"))
                && alert.at("/subject/id").equals(problem.at("/subject/id"))
                && alert.path("kind").asString().matches(".*-(missing|failed|degraded|offline|lock-lost)");
    }

    private List<String> lines(JsonNode all) {
        TerminalFormats formats = shell.formats();
        JsonNode license = all.get("license");
        JsonNode cache = all.at("/system/cache");
        List<String> lines = new ArrayList<>(Layout.align(List.of(
                List.of("Health", all.get("health").asString()),
                List.of(
                        "Hotblock",
                        "%s, up since %s"
                                .formatted(
                                        all.at("/system/version").asString(),
                                        formats.value("started", all.at("/system/started")))),
                List.of(
                        "Licence",
                        license.path("state").asString()
                                + (license.hasNonNull("expires")
                                        ? ", until " + formats.value("expires", license.get("expires"))
                                        : "")),
                List.of("Disks", String.valueOf(all.get("disks").size())),
                List.of(
                        "SSD cache",
                        "%d of %d GB"
                                .formatted(
                                        cache.path("usedBytes").asLong() / 1_000_000_000,
                                        cache.path("limitBytes").asLong() / 1_000_000_000)))));
        section(lines, withoutAlerts(all), Layout.column("SEVERITY", "severity"), Layout.column("PROBLEM", "message"));
        if (!all.get("alerts").isEmpty()) {
            lines.add("");
            lines.addAll(AlertCommand.lines(all.get("alerts"), formats));
        }
        section(lines, all.get("pools"), PoolCommand.columns());
        section(lines, all.get("virtualDisks"), VirtualDiskCommand.columns());
        section(lines, all.get("jobs"), JobCommand.columns());
        return lines;
    }

    private void section(List<String> lines, JsonNode rows, Layout.Column... columns) {
        if (!rows.isEmpty()) {
            lines.add("");
            lines.addAll(Layout.table(rows, shell.formats(), List.of(columns)));
        }
    }
}
