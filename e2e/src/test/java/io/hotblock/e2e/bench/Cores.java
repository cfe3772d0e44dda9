package io.hotblock.e2e.bench;

import static java.util.stream.Collectors.joining;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Two thin virtual disks of one pool on one shared cache, beside two that share nothing. */
final class Cores {
    private static final double LEAST_RATIO = 0.9;

    /** Of the requests, for each of two loops. */
    private static final double LEAST_SHARE = 0.3;

    private static final Map<String, Object> WRITE_BACK = Map.of("mode", "write-back", "dirtyLimitPercent", 90);

    private final Appliance appliance;
    private final Api api;
    private final long sizeBytes;

    private Cores(Appliance appliance, long sizeBytes) {
        this.appliance = appliance;
        api = appliance.api();
        this.sizeBytes = sizeBytes;
    }

    static String measure(Run run, Cleanup cleanup) throws Exception {
        var cores = new Cores(cleanup.add(Appliance.start(run.folder(cleanup, Place.RAM))), run.bytes(64));
        Contender together = cores.contender("One pool", cores.inOnePool());
        Contender apart = cores.contender("Two pools", cores.inTwoPools());
        Load hits = Load.random(4 * Tools.KIB, 0, 32);
        Table table = new Table(
                "Load",
                "One pool, requests/s",
                "Two pools, requests/s",
                "Two pools = 1",
                "Each loop's share, one pool");
        double worstRatio = Double.MAX_VALUE;
        double worstShare = 1;
        for (Load load : List.of(hits, Load.random(64 * Tools.KIB, 0, 32), Load.random(4 * Tools.KIB, 100, 32))) {
            // Java compiles its request paths meanwhile.
            apart.driver().drive(load, run.seconds(3));
            long[] requests = new long[cores.requestsByLoop().length];
            Race race = Race.of(run, List.of(cores.counting(together, requests), apart), load, 7, 1);
            double total = (double) Arrays.stream(requests).sum();
            double[] shares =
                    Arrays.stream(requests).mapToDouble(count -> count / total).toArray();
            Series ratio = race.ratio(1, Sample::perSecond);
            table.row(
                    load.name(),
                    race.series(0, Sample::perSecond),
                    race.series(1, Sample::perSecond),
                    ratio,
                    Arrays.stream(shares)
                            .mapToObj(share -> Figures.text("%.0f%%", 100 * share))
                            .collect(joining(" / ")));
            worstRatio = Math.min(worstRatio, ratio.median());
            worstShare = Math.min(worstShare, 1 - Arrays.stream(shares).max().orElseThrow());
        }
        run.page()
                .judge(
                        Target.CORES,
                        worstRatio >= LEAST_RATIO && worstShare >= LEAST_SHARE,
                        "%.0f%% in the worst of 3 loads; the second loop takes at least %.0f%% of the requests",
                        100 * worstRatio,
                        100 * worstShare);
        return table.toString();
    }

    private List<String> inOnePool() throws Exception {
        pool("one");
        api.call("POST", "/license/evaluation", null);
        List<String> ssds = List.of(ssd("shared-0", 4), ssd("shared-1", 4));
        api.call("POST", "/shared-caches", Map.of("name", "shared", "disks", ssds, "mirror", true));
        List<String> names = List.of("together-0", "together-1");
        for (String name : names) {
            carve(name, "one");
            cache(name, Map.of("sharedCache", "shared", "minShareBytes", 2 * sizeBytes));
        }
        return names;
    }

    private List<String> inTwoPools() throws Exception {
        List<String> names = List.of("apart-0", "apart-1");
        for (String name : names) {
            pool(name);
            carve(name, name);
            cache(name, Map.of("disks", List.of(ssd(name + "-0", 2), ssd(name + "-1", 2)), "mirror", true));
        }
        return names;
    }

    private void pool(String name) throws Exception {
        String disk = appliance.addFileDisk(name + "-hdd", 2 * sizeBytes + 1024L * Tools.MIB, "hdd");
        api.call("POST", "/pools", Map.of("name", name, "raid", "raid0", "disks", List.of(disk)));
    }

    private String ssd(String name, int virtualDiskSizes) throws Exception {
        return appliance.addFileDisk(name + "-ssd", virtualDiskSizes * sizeBytes + 256L * Tools.MIB, "ssd");
    }

    private void carve(String name, String pool) throws Exception {
        api.call("POST", "/virtual-disks", Map.of("name", name, "pool", pool, "sizeBytes", sizeBytes, "thin", true));
        QemuWrites.send(api.export(name), sizeBytes / Tools.MIB, Tools.MIB, Tools.MIB, 8);
    }

    private void cache(String name, Map<String, Object> place) throws Exception {
        var settings = new HashMap<>(WRITE_BACK);
        settings.putAll(place);
        api.call("PUT", Disks.cachePath(name), settings);
        Disks.warm(api, name);
    }

    private Contender contender(String title, List<String> names) throws Exception {
        List<NbdLoad.Export> exports = new ArrayList<>();
        for (String name : names) {
            exports.add(new NbdLoad.Export(api.export(name), appliance.pid()));
        }
        Contender contender = NbdLoad.of(title, exports);
        for (String name : names) {
            contender = contender.checked(api, name, Evidence::ofHits);
        }
        return contender;
    }

    /** Adds each loop's requests in its rounds to {@code requests}. */
    private Contender counting(Contender contender, long[] requests) {
        return new Contender(contender.name(), (load, seconds) -> {
            long[] before = requestsByLoop();
            Sample sample = contender.driver().drive(load, seconds);
            long[] after = requestsByLoop();
            Arrays.setAll(requests, loop -> requests[loop] + after[loop] - before[loop]);
            return sample;
        });
    }

    private long[] requestsByLoop() throws Exception {
        JsonNode loops = api.get("/system").required("loops");
        return loops.valueStream()
                .mapToLong(loop -> loop.required("requests").asLong())
                .toArray();
    }
}
