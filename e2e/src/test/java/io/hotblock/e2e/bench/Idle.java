package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** An appliance that has been used, and is then left alone while the other parts run. */
final class Idle {
    private static final double LEAST_SECONDS = 60;

    /** The charts' last points are saved 30 s after the last request. */
    private static final long SETTLING_SECONDS = 40;

    private record Reading(long nanos, double cpuSeconds, long writtenBytes) {}

    private final Appliance appliance;
    private final Future<Reading> first;

    private Idle(Run run) throws Exception {
        Cleanup cleanup = run.scope();
        appliance = cleanup.add(Appliance.start(run.folder(cleanup, Place.DEVICE)));
        Contender host = NbdLoad.of("host", appliance, appliance.addVirtualDisk("vd", 16 * Tools.MIB));
        Disks.cache(appliance, "vd", 2, 64 * Tools.MIB, Map.of("mode", "write-back", "mirror", true));
        host.driver().drive(Load.random(4 * Tools.KIB, 30, 32), run.seconds(1));
        Disks.writeBack(appliance.api(), "vd");
        var reading = new FutureTask<>(this::read);
        CompletableFuture.delayedExecutor(SETTLING_SECONDS, TimeUnit.SECONDS).execute(reading);
        first = reading;
    }

    /** Returns what ends the watch, or reports why it could not begin. */
    static Part.Body begin(Run run) {
        try {
            Idle idle = new Idle(run);
            return (sameRun, unused) -> idle.end(sameRun);
        } catch (Exception | AssertionError e) {
            return (sameRun, unused) -> {
                throw e;
            };
        }
    }

    private String end(Run run) throws Exception {
        Reading before = first.get();
        assertThat(before.writtenBytes)
                .as("the kernel's count of written bytes")
                .isPositive();
        TimeUnit.NANOSECONDS.sleep(before.nanos + (long) (1e9 * run.seconds(LEAST_SECONDS)) - System.nanoTime());
        Reading after = read();
        double seconds = (after.nanos - before.nanos) / 1e9;
        double corePercent = 100 * (after.cpuSeconds - before.cpuSeconds) / seconds;
        long writtenBytes = after.writtenBytes - before.writtenBytes;
        run.page()
                .judge(
                        Target.IDLE,
                        corePercent < 1 && writtenBytes == 0,
                        "%.2f%% of a core; %s written",
                        corePercent,
                        Figures.size(writtenBytes));
        return Figures.text(
                "The watch began %d s after the last request, and lasted %.0f s.", SETTLING_SECONDS, seconds);
    }

    private Reading read() throws Exception {
        return new Reading(System.nanoTime(), Proc.cpuSeconds(appliance.pid()), Proc.writtenBytes(appliance.pid()));
    }
}
