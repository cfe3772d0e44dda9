package io.hotblock.e2e.bench;

import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;

/** What API storms do to a host under each of Java's garbage collectors, and what each costs without a storm. */
final class Storms {
    private static final double TARGET_MILLIS = 50;
    private static final Pattern PAUSE = Pattern.compile("Safepoint .* Total: (\\d+) ns");

    /** In the launcher's order of preference. */
    private static final List<Collector> COLLECTORS = List.of(
            new Collector("Shenandoah", ""),
            new Collector("Z", "-XX:+UseZGC -XX:SoftMaxHeapSize=192m"),
            new Collector("G1", "-XX:+UseG1GC -XX:MaxGCPauseMillis=10"),
            new Collector("Serial", "-XX:+UseSerialGC -Xmn64m"));

    /** Without options, it is as the launcher sets it up. */
    private record Collector(String name, String options) {
        boolean isInThisJava() throws Exception {
            String java =
                    Path.of(System.getProperty("java.home"), "bin", "java").toString();
            return new ProcessBuilder(java, "-XX:+Use" + name + "GC", "-version")
                            .redirectErrorStream(true)
                            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                            .start()
                            .waitFor()
                    == 0;
        }
    }

    private final Run run;
    private final Table waits;
    private final Table costs = new Table(
            "Collector", "Hits a second", "CPU µs a hit", "Idle, % of a core", "Memory at rest", "Most after a storm");

    private Storms(Run run) {
        this.run = run;
        List<String> heads = new ArrayList<>(List.of("Worst wait, ms", "No storm"));
        Storm.ALL.forEach(storm -> heads.add(storm.name()));
        heads.addAll(List.of("Java's longest pause", "Pauses over 10 ms"));
        waits = new Table(heads.toArray());
    }

    static String measure(Run run, Cleanup unused) throws Exception {
        run.closeStage();
        var storms = new Storms(run);
        boolean isFirst = true;
        for (Collector collector : COLLECTORS) {
            if (collector.isInThisJava()) {
                try (Cleanup cleanup = run.scope()) {
                    double millis = storms.worstWaitMillis(collector, cleanup);
                    if (isFirst) {
                        boolean isMet = millis <= TARGET_MILLIS;
                        run.page().judge(Target.STORMS, isMet, "%.0f ms with %s", millis, collector.name());
                    }
                    isFirst = false;
                }
            }
        }
        return storms.waits.toString() + storms.costs;
    }

    /** Adds its rows to the tables. */
    private double worstWaitMillis(Collector collector, Cleanup cleanup) throws Exception {
        Path folder = run.folder(cleanup, Place.RAM);
        Path pauses = folder.resolve("pauses");
        String options = collector.options() + " -Xlog:safepoint:file=" + pauses + "::filecount=0";
        Appliance appliance = cleanup.add(Appliance.start(folder, Map.of("HOTBLOCK_JAVA_OPTS", options)));
        String url = Disks.ofNoise(appliance, "vd", 64 * Tools.MIB);
        Disks.cache(appliance, "vd", 1, 80 * Tools.MIB, Map.of());
        Disks.warm(appliance.api(), "vd");
        var host = NbdLoad.of("host", appliance, url)
                .checked(appliance.api(), "vd", Evidence::ofHits)
                .driver();

        Load deep = Load.random(4 * Tools.KIB, 0, 32);
        host.drive(deep, run.seconds(4));
        Sample hits = host.drive(deep, run.seconds(2));
        long restBytes = Proc.proportionalBytes(appliance.pid());
        Load single = Load.random(4 * Tools.KIB, 0, 1);
        List<Object> row = new ArrayList<>(
                List.of(collector.name(), host.drive(single, run.seconds(1)).worstMicros() / 1e3));
        double idlePercent = idlePercent(appliance.pid());

        int earlierPauses = pauseMillis(pauses).size();
        double worstMillis = 0;
        long mostBytes = 0;
        for (Storm storm : Storm.ALL) {
            double millis = worstMillisIn(storm, appliance, () -> host.drive(single, run.seconds(6)));
            row.add(millis);
            worstMillis = Math.max(worstMillis, millis);
            mostBytes = Math.max(mostBytes, Proc.proportionalBytes(appliance.pid()));
        }
        List<Double> inStorms = pauseMillis(pauses).stream().skip(earlierPauses).toList();
        row.add(new Series(inStorms).most());
        row.add(inStorms.stream().filter(millis -> millis > 10).count());
        waits.row(row.toArray());
        costs.row(
                collector.name(),
                hits.perSecond(),
                hits.cpuMicros(),
                idlePercent,
                Figures.size(restBytes),
                Figures.size(mostBytes));
        return worstMillis;
    }

    /** The host is there before the storm's first request, and until its last has been answered. */
    private double worstMillisIn(Storm storm, Appliance appliance, Callable<Sample> reads) throws Exception {
        var raging = new FutureTask<Void>(() -> {
            Thread.sleep(300);
            storm.rage(appliance, run.seconds(3));
            return null;
        });
        new Thread(raging).start();
        double worstMillis = 0;
        do {
            worstMillis = Math.max(worstMillis, reads.call().worstMicros() / 1e3);
        } while (!raging.isDone());
        raging.get();
        return worstMillis;
    }

    /** Without Java's compilers, which are still busy this soon after a start. */
    private double idlePercent(long pid) throws Exception {
        double seconds = run.seconds(3);
        Thread.sleep(500);
        double before = cpuSecondsBesideCompilers(pid);
        Thread.sleep((long) (1000 * seconds));
        return 100 * (cpuSecondsBesideCompilers(pid) - before) / seconds;
    }

    private static double cpuSecondsBesideCompilers(long pid) throws IOException {
        return Proc.threadCpuSeconds(pid, name -> !name.contains("Compiler"));
    }

    /** Each time that Java stopped all its threads, from the request to their release. */
    private static List<Double> pauseMillis(Path log) throws IOException {
        return PAUSE.matcher(Files.readString(log))
                .results()
                .map(pause -> Long.parseLong(pause.group(1)) / 1e6)
                .toList();
    }
}
