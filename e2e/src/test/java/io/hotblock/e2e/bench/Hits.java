package io.hotblock.e2e.bench;

import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.util.List;

/** Hits from an SSD in RAM, beside nbdkit's cache. */
final class Hits {
    private static final int NBDKIT = 1;

    private Hits() {}

    static String measure(Run run, Cleanup unused) throws Exception {
        List<Contender> contenders = run.stage().contenders();
        Race deep = Race.of(run, contenders, Load.random(4 * Tools.KIB, 0, 32), 9, 1);
        Race single = Race.of(run, contenders, Load.random(4 * Tools.KIB, 0, 1), 5, 0.5);
        Race stream = Race.of(run, contenders, Load.stream(Tools.MIB, 0, 4), 5, 0.5);

        Series rate = deep.ratio(NBDKIT, Sample::perSecond);
        run.page()
                .judge(
                        Target.HITS_IN_RAM,
                        rate.median() >= 3.5,
                        "%s a second: %.2f times",
                        Figures.number(deep.median(0, Sample::perSecond)),
                        rate.median());
        double tail = deep.ratio(NBDKIT, Sample::p999Micros).median();
        run.page().judge(Target.TAIL, tail < 1, "%.0f µs in RAM: %.2f times", deep.median(0, Sample::p999Micros), tail);
        double latency = single.ratio(NBDKIT, Sample::p50Micros).median();
        double speed = stream.ratio(NBDKIT, Sample::perSecond).median();
        run.page()
                .judge(
                        Target.ONE_AT_A_TIME,
                        latency <= 1.1 && speed >= 0.9,
                        "%.1f µs: %.2f times the latency; %s MB/s: %.2f times the speed",
                        single.median(0, Sample::p50Micros),
                        latency,
                        Figures.number(stream.median(0, Sample::bytesPerSecond) / 1e6),
                        speed);
        return Table.ofLatencies(deep, single, stream).toString();
    }
}
