package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import tools.jackson.databind.json.JsonMapper;

/** Whether the time that a replay saves is saved: one trace, through {@code hotblock replay} and through the appliance. */
final class Replays {
    private static final long DISK_BYTES = 1024L * Tools.MIB;
    private static final long CACHE_BYTES = 16 * Tools.MIB;
    private static final int PAGE = 4 * Tools.KIB;

    /** A null {@code ioType} is no cache. */
    private record Setup(String ioType, String mode) {}

    private static final List<Setup> SETUPS = List.of(
            new Setup(null, "write-through"),
            new Setup("database", "write-through"),
            new Setup("web-service", "write-through"),
            new Setup("adaptive", "write-through"),
            new Setup("adaptive", "write-back"));

    private Replays() {}

    static String measure(Run run, Cleanup cleanup) throws Exception {
        run.closeStage();
        assertThat(Tools.hasFuse())
                .withFailMessage("Simulated disks need /dev/fuse.")
                .isTrue();
        Path folder = run.folder(cleanup, Place.RAM);
        Path trace = Files.write(folder.resolve("trace.iolog"), trace((int) run.seconds(5000)));
        List<Path> files = new ArrayList<>();
        for (int number = 0; number < SETUPS.size(); number++) {
            Path store = Tools.sparseFile(folder.resolve("store" + number), DISK_BYTES);
            files.add(new PacedDisk(cleanup, store, folder.resolve("disks").resolve("paced" + number)).file());
        }
        Appliance appliance = cleanup.add(Appliance.start(folder));
        var table = new Table("Cache", "Replay, s", "Live, s", "Replay, no cache = 1", "Live, no cache = 1");
        double[] uncached = null;
        for (int number = 0; number < SETUPS.size(); number++) {
            Setup setup = SETUPS.get(number);
            double[] seconds = {replay(trace, setup), live(appliance, "vd" + number, files.get(number), trace, setup)};
            uncached = uncached == null ? seconds : uncached;
            String name = setup.ioType() == null ? "None" : "`" + setup.ioType() + "`, " + setup.mode();
            table.row(name, seconds[0], seconds[1], seconds[0] / uncached[0], seconds[1] / uncached[1]);
        }
        return table.toString();
    }

    /** Skewed visits to places of 128 KiB, which read a few pages there, write one, or read all of it in order. */
    private static List<String> trace(int visits) {
        var dice = new Random(1);
        List<String> lines = new ArrayList<>(List.of("fio version 2 iolog", "disk add", "disk open"));
        for (int visit = 0; visit < visits; visit++) {
            long places = DISK_BYTES / (32 * PAGE);
            long rank = (long) (Math.pow(dice.nextDouble(), 6) * places);
            long start = rank * 7919 % places * 32 * PAGE;
            int kind = dice.nextInt(20);
            int requests = kind == 0 ? 32 : kind < 7 ? 1 : 1 + dice.nextInt(5);
            for (int step = 0; step < requests; step++) {
                long offset = start + (long) PAGE * (kind == 0 ? step : dice.nextInt(32));
                lines.add("disk %s %d %d".formatted(kind > 0 && kind < 7 ? "write" : "read", offset, PAGE));
            }
        }
        lines.add("disk close");
        return lines;
    }

    private static double replay(Path trace, Setup setup) throws Exception {
        String type = setup.ioType() != null
                ? setup.ioType()
                : "custom --block-bytes=1MiB --sub-block-bytes=4KiB --populate-on-read=0 --populate-on-write=0";
        List<Object> command = new ArrayList<>(List.of(Appliance.LAUNCHER, "replay", "--json", "--trace=" + trace));
        command.addAll(List.of("--cache-size=" + CACHE_BYTES, "--mode=" + setup.mode()));
        command.addAll(List.of(("--io-type=" + type).split(" ")));
        return JsonMapper.shared()
                .readTree(Tools.run(command.toArray()))
                .required("simulatedHardDiskSeconds")
                .asDouble();
    }

    /** What a host takes for it, one request at a time, and what it takes to write the dirty data back. */
    private static double live(Appliance appliance, String name, Path file, Path trace, Setup setup) throws Exception {
        String url = Disks.adopt(appliance, name, file);
        if (setup.ioType() != null) {
            Map<String, Object> settings = Map.of(
                    "ioType",
                    setup.ioType(),
                    "mode",
                    setup.mode(),
                    "acceptUnprotected",
                    true,
                    "sizeBytes",
                    CACHE_BYTES);
            Disks.cache(appliance, name, 1, 4 * CACHE_BYTES, settings);
        }
        long began = System.nanoTime();
        Tools.runWithin(
                600, "fio", "--thread", "--name=host", "--ioengine=nbd", "--uri=" + url, "--read_iolog=" + trace);
        if (setup.mode().equals("write-back")) {
            Disks.writeBack(appliance.api(), name);
        }
        return (System.nanoTime() - began) / 1e9;
    }
}
