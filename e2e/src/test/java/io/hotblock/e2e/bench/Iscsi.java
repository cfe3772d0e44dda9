package io.hotblock.e2e.bench;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Ports;
import io.hotblock.e2e.Tools;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Hits over iSCSI, beside tgt. The client is libiscsi's iscsi-perf, which only reads. */
final class Iscsi {
    private static final String TARGET = "iqn.2000-01.invalid:peer";
    private static final int SECTOR_BYTES = 512;
    private static final Pattern AVERAGE = Pattern.compile("iops average (\\d+)");

    private Iscsi() {}

    static String measure(Run run, Cleanup cleanup) throws Exception {
        Load load = Load.random(4 * Tools.KIB, 0, 32);
        List<Race> races = new ArrayList<>();
        for (Place place : Place.values()) {
            Stage stage = run.stage(place);
            Api api = stage.appliance.api();
            Contender hotblock = client(Stage.HOTBLOCK, api.exportOverIscsiToo(Stage.READ_DISK), stage.appliance.pid())
                    .checked(api, Stage.READ_DISK, Evidence::ofHits);
            // Java compiles the path meanwhile.
            hotblock.driver().drive(load, run.seconds(2));
            races.add(Race.of(run, List.of(hotblock, tgt(cleanup, stage.peerFile, place)), load, 3, 1)
                    .named("Files " + place.words));
        }
        return Table.ofRates(load.name(), races).toString();
    }

    private static Contender client(String name, String url, long pid) {
        return new Contender(name, (load, seconds) -> {
            int wholeSeconds = (int) Math.ceil(seconds);
            int sizeBytes = Collections.max(load.percentBySize().keySet());
            double cpuBefore = Proc.cpuSeconds(pid);
            String printed = Tools.run(
                    "iscsi-perf", "-r", "-m", load.depth(), "-b", sizeBytes / SECTOR_BYTES, "-t", wholeSeconds, url);
            double cpuSeconds = Proc.cpuSeconds(pid) - cpuBefore;
            double perSecond = AVERAGE.matcher(printed)
                    .results()
                    .map(average -> Double.parseDouble(average.group(1)))
                    .reduce((earlier, later) -> later)
                    .orElseThrow(() -> new AssertionError("iscsi-perf gave no rate: " + printed));
            return new Sample(
                    perSecond,
                    perSecond * sizeBytes,
                    Double.NaN,
                    Double.NaN,
                    1e6 * cpuSeconds / wholeSeconds / perSecond);
        });
    }

    private static Contender tgt(Cleanup cleanup, Path file, Place place) throws Exception {
        int port = Ports.reserve();
        // With a control socket of its own, it leaves the machine's tgtd alone.
        Path socket = file.resolveSibling("tgt");
        Process server = Tools.spawn(
                cleanup,
                "env",
                "TGT_IPC_SOCKET=" + socket,
                "tgtd",
                "-f",
                "-C",
                1,
                "--iscsi",
                "portal=127.0.0.1:" + port);
        Tools.waitFor("tgtd", () -> Files.exists(Path.of(socket + ".1")) || !server.isAlive());
        administer(socket, "--mode=target", "--op=new", "--targetname=" + TARGET);
        List<String> unit =
                new ArrayList<>(List.of("--mode=logicalunit", "--op=new", "--lun=1", "--backing-store=" + file));
        if (place == Place.DEVICE) {
            unit.add("--bsoflags=direct");
        }
        administer(socket, unit.toArray(String[]::new));
        administer(socket, "--mode=target", "--op=bind", "--initiator-address=127.0.0.1");
        return client("tgt", "iscsi://127.0.0.1:" + port + "/" + TARGET + "/1", server.pid());
    }

    private static void administer(Path socket, String... words) throws Exception {
        Stream<String> program =
                Stream.of("env", "TGT_IPC_SOCKET=" + socket, "tgtadm", "-C", "1", "--lld=iscsi", "--tid=1");
        Tools.run(Stream.concat(program, Stream.of(words)).toArray());
    }
}
