package io.hotblock.e2e.bench;

import io.hotblock.e2e.Tools;
import java.util.regex.Pattern;

/** Drives an iSCSI unit with scattered reads, or with scattered durable writes. */
final class IscsiLoad {
    private static final int SECTOR_BYTES = 512;
    private static final Pattern AVERAGE = Pattern.compile("iops average (\\d+)");

    /** A round of writes is a count, so its length is only nominal. */
    private static final int NOMINAL_WRITES_PER_SECOND = 30_000;

    /** A prime, so that the writes reach every place before any twice. */
    private static final long STEP_REQUESTS = 10_007;

    private record Round(double requests, double seconds) {}

    private IscsiLoad() {}

    static Contender of(String name, String url, long pid) {
        return new Contender(name, (load, seconds) -> {
            double cpuBefore = Proc.cpuSeconds(pid);
            Round round = load.writePercent() == 0 ? read(url, load, seconds) : write(url, load, seconds);
            double cpuMicros = 1e6 * (Proc.cpuSeconds(pid) - cpuBefore) / round.requests();
            double perSecond = round.requests() / round.seconds();
            return new Sample(perSecond, perSecond * load.sizeBytes(), Double.NaN, Double.NaN, cpuMicros);
        });
    }

    private static Round read(String url, Load load, double seconds) throws Exception {
        int wholeSeconds = (int) Math.ceil(seconds);
        int sectors = load.sizeBytes() / SECTOR_BYTES;
        String printed = Tools.run("iscsi-perf", "-r", "-m", load.depth(), "-b", sectors, "-t", wholeSeconds, url);
        double perSecond = AVERAGE.matcher(printed)
                .results()
                .map(average -> Double.parseDouble(average.group(1)))
                .reduce((earlier, later) -> later)
                .orElseThrow(() -> new AssertionError("iscsi-perf gave no rate: " + printed));
        return new Round(perSecond * wholeSeconds, wholeSeconds);
    }

    /** iscsi-perf only reads. */
    private static Round write(String url, Load load, double seconds) throws Exception {
        int count = (int) (seconds * NOMINAL_WRITES_PER_SECOND);
        long stepBytes = STEP_REQUESTS * load.sizeBytes();
        return new Round(count, QemuWrites.send(url, count, load.sizeBytes(), stepBytes, load.depth()));
    }
}
