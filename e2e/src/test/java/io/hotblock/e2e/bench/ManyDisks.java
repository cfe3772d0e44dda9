package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.NbdClient;
import io.hotblock.e2e.Tools;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.JsonNode;

/** A thousand exported virtual disks in one pool and one shared write-back cache. */
final class ManyDisks {
    private static final int FEW = 8;
    private static final int WRITTEN_BYTES = 4 * Tools.KIB;
    private static final List<String> LISTS =
            List.of("/virtual-disks", "/exports", "/activity", "/shared-caches", "/pools");

    /** The charts' last points are saved 30 s after the last request. */
    private static final double SETTLING_SECONDS = 45;

    private static final double WATCHED_SECONDS = 120;

    private final Run run;
    private final Appliance appliance;
    private final List<String> urls = new ArrayList<>();

    private record Level(long heapBytes, long otherBytes, long ssdBytes) {}

    private ManyDisks(Run run, Appliance appliance) {
        this.run = run;
        this.appliance = appliance;
    }

    static String measure(Run run, Cleanup cleanup) throws Exception {
        run.closeStage();
        Path folder = run.folder(cleanup, Place.DEVICE);
        return new ManyDisks(run, cleanup.add(Appliance.start(folder))).measure(folder);
    }

    private String measure(Path folder) throws Exception {
        int count = (int) (run.bytes(1000) / Tools.MIB);
        makeStorage();
        addDisks(FEW);
        appliance.stop();
        Level few = level(folder);
        double fewStartSeconds = Restart.seconds(appliance::start);
        double addMillis = 1000 * Restart.seconds(() -> addDisks(count)) / (count - FEW);

        appliance.kill();
        double killedSeconds = Restart.seconds(this::startAll);
        for (int disk = 0; disk < count; disk++) {
            try (var host = new NbdClient(urls.get(disk))) {
                assertThat(host.read(0, WRITTEN_BYTES)).isEqualTo(Tools.noise(WRITTEN_BYTES, disk));
            }
        }
        for (int disk = 0; disk < count; disk++) {
            Disks.writeBack(appliance.api(), "vm" + disk);
        }
        double stopSeconds = Restart.seconds(appliance::stop);
        double startSeconds = Restart.seconds(this::startAll);

        Table table = new Table("With %,d virtual disks".formatted(count), "Measured")
                .row("Creating, caching, exporting and writing to one, ms", addMillis)
                .row("A start, s", startSeconds)
                .row("A start after a kill with dirty data in each, s", killedSeconds)
                .row("A start with %d virtual disks, s".formatted(FEW), fewStartSeconds)
                .row("A stop, s", stopSeconds);
        double slowestMillis = 0;
        for (String list : LISTS) {
            Series millis = millis(() -> appliance.api().send("GET", list, null));
            table.row("`GET " + list + "`, ms", millis.median());
            slowestMillis = Math.max(slowestMillis, millis.median());
        }
        String metrics = appliance.api().metrics();
        table.row("A scrape, ms", millis(appliance.api()::metrics).median())
                .row(
                        "Its lines, and its size",
                        Figures.text("%,d; %s", metrics.lines().count(), Figures.size(metrics.length())));
        double corePercent = idlePercent();
        appliance.stop();

        Level many = level(folder);
        long heapBytes = (many.heapBytes - few.heapBytes) / (count - FEW);
        long otherBytes = (many.otherBytes - few.otherBytes) / (count - FEW);
        long ssdBytes = (many.ssdBytes - few.ssdBytes) / (count - FEW);
        double slowestStart = Math.max(startSeconds, killedSeconds);
        run.page()
                .judge(
                        Target.MANY_DISKS,
                        slowestStart <= 15
                                && slowestMillis <= 200
                                && corePercent < 1
                                && heapBytes + otherBytes < 256 * Tools.KIB
                                && ssdBytes < Tools.MIB,
                        "%.1f s; %.0f ms; %.2f%%; %s and %s",
                        slowestStart,
                        slowestMillis,
                        corePercent,
                        Figures.size(heapBytes + otherBytes),
                        Figures.size(ssdBytes));
        return table.row("Idle, % of a core", corePercent)
                .row("Java's heap for each", Figures.size(heapBytes))
                .row("Other RAM for each", Figures.size(otherBytes))
                .row("Of each SSD for each", Figures.size(ssdBytes))
                .toString();
    }

    private void makeStorage() throws Exception {
        Api api = appliance.api();
        List<String> hdds = List.of(addFile("hdd0", 32, "hdd"), addFile("hdd1", 32, "hdd"));
        List<String> ssds = List.of(addFile("ssd0", 8, "ssd"), addFile("ssd1", 8, "ssd"));
        api.call("POST", "/license/evaluation", null);
        api.call("POST", "/pools", Map.of("name", "tank", "raid", "raid1", "disks", hdds));
        api.call("POST", "/shared-caches", Map.of("name", "fast", "disks", ssds, "mirror", true));
    }

    private String addFile(String name, long gibibytes, String media) throws Exception {
        return appliance.addFileDisk(name, gibibytes << 30, media);
    }

    private void addDisks(int count) throws Exception {
        Api api = appliance.api();
        for (int disk = urls.size(); disk < count; disk++) {
            String name = "vm" + disk;
            api.call(
                    "POST",
                    "/virtual-disks",
                    Map.of("name", name, "pool", "tank", "sizeBytes", 32L << 30, "thin", true));
            api.call("PUT", Disks.cachePath(name) + "?wait=true", Map.of("sharedCache", "fast", "mode", "write-back"));
            urls.add(api.export(name));
            try (var host = new NbdClient(urls.get(disk))) {
                host.write(0, Tools.noise(WRITTEN_BYTES, disk), true);
            }
        }
    }

    private void startAll() throws Exception {
        appliance.start();
        awaitOnline(appliance);
    }

    private static void awaitOnline(Appliance started) throws Exception {
        Tools.waitFor(
                "every virtual disk to open",
                () -> started.api().get("/virtual-disks").valueStream().allMatch(ManyDisks::isOnline));
    }

    private static boolean isOnline(JsonNode disk) {
        return disk.required("state").asString().equals("online")
                && disk.at("/cache/state").asString().equals("online");
    }

    private static Series millis(Api.Step request) throws Exception {
        List<Double> millis = new ArrayList<>();
        for (int round = 0; round < 9; round++) {
            millis.add(1000 * Restart.seconds(request));
        }
        return new Series(millis);
    }

    private double idlePercent() throws Exception {
        rest(SETTLING_SECONDS);
        double before = Proc.cpuSeconds(appliance.pid());
        double seconds = Restart.seconds(() -> rest(WATCHED_SECONDS));
        return 100 * (Proc.cpuSeconds(appliance.pid()) - before) / seconds;
    }

    /** Of another process on the same disks, whose heap is resident from the start. */
    private Level level(Path folder) throws Exception {
        try (Appliance steady = Appliance.start(folder, Memory.STEADY_JAVA)) {
            awaitOnline(steady);
            rest(SETTLING_SECONDS / 3);
            Path jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd");
            String[] total =
                    Tools.run(jcmd, steady.pid(), "GC.class_histogram").strip().split("\\s+", -1);
            JsonNode cache = steady.api().get("/shared-caches/fast");
            var level = new Level(
                    Long.parseLong(total[total.length - 1]),
                    Proc.residentBytes(steady.pid()),
                    cache.required("usedBytes").asLong());
            steady.stop();
            return level;
        }
    }

    private void rest(double seconds) throws InterruptedException {
        TimeUnit.MILLISECONDS.sleep((long) (1000 * run.seconds(seconds)));
    }
}
