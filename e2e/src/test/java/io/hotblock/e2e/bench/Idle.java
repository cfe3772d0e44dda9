package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.util.Map;

/** An appliance that has been used, and is then left alone while the other parts run. */
final class Idle {
    private static final double LEAST_SECONDS = 60;

    private final Appliance appliance;
    private final double cpuSecondsBefore;
    private final long writtenBytesBefore;
    private final long startNanos;

    private Idle(Run run) throws Exception {
        Cleanup cleanup = run.scope();
        appliance = cleanup.add(Appliance.start(run.folder(cleanup, Place.DEVICE)));
        Contender host = NbdLoad.of("host", appliance, appliance.addVirtualDisk("vd", 16 * Tools.MIB));
        Disks.cache(appliance, "vd", 2, 64 * Tools.MIB, Map.of("mode", "write-back", "mirror", true));
        host.driver().drive(Load.random(4 * Tools.KIB, 30, 32), run.seconds(1));
        Disks.writeBack(appliance.api(), "vd");
        // For the last commits of the journal and the store.
        Thread.sleep(5000);
        cpuSecondsBefore = Proc.cpuSeconds(appliance.pid());
        writtenBytesBefore = Proc.writtenBytes(appliance.pid());
        assertThat(writtenBytesBefore).as("the kernel's count of written bytes").isPositive();
        startNanos = System.nanoTime();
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
        Thread.sleep((long) (1000 * Math.max(0, run.seconds(LEAST_SECONDS) - seconds())));
        double corePercent = 100 * (Proc.cpuSeconds(appliance.pid()) - cpuSecondsBefore) / seconds();
        long writtenBytes = Proc.writtenBytes(appliance.pid()) - writtenBytesBefore;
        run.page()
                .judge(
                        Target.IDLE,
                        corePercent < 1 && writtenBytes == 0,
                        "%.2f%% of a core; %s written",
                        corePercent,
                        Figures.size(writtenBytes));
        return Figures.text("The watch lasted %.0f s.", seconds());
    }

    private double seconds() {
        return (System.nanoTime() - startNanos) / 1e9;
    }
}
