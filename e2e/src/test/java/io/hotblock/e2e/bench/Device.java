package io.hotblock.e2e.bench;

import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.util.Map;

/** Hits and write-back writes on the device, beside the bare device. */
final class Device {
    private static final int BARE = 1;

    /** About what eight hard disks take in random writes of 4 KiB. */
    private static final long HARD_DISK_BYTES_PER_SECOND = 8_000_000;

    private Device() {}

    static String measure(Run run, Cleanup unused) throws Exception {
        Stage stage = run.stage(Place.DEVICE);
        Load writing = Load.random(4 * Tools.KIB, 100, 32);
        Race reads = Race.of(run, stage.contenders(), Load.random(4 * Tools.KIB, 0, 32), 5, 1);
        Race writes = Race.of(run, stage.contenders(), writing, 5, 0.7);
        Race durable = Race.of(run, stage.contenders(), writing.durable(), 3, 0.5);
        capWritingBack(stage, HARD_DISK_BYTES_PER_SECOND);
        Race capped =
                Race.of(run, stage.contenders().subList(0, 2), writing, 5, 0.7).named(writing.name() + ", capped");
        capWritingBack(stage, 0);

        double ofReads = reads.ratio(BARE, Sample::perSecond).median();
        run.page()
                .judge(
                        Target.HITS_ON_DEVICE,
                        ofReads >= 0.85,
                        "%s a second: %.0f%%",
                        Figures.number(reads.median(0, Sample::perSecond)),
                        100 * ofReads);
        double ofWrites = writes.ratio(BARE, Sample::perSecond).median();
        run.page()
                .judge(
                        Target.WRITE_BACK,
                        ofWrites >= 0.35,
                        "%s a second: %.0f%% (%.0f%% with writing back capped)",
                        Figures.number(writes.median(0, Sample::perSecond)),
                        100 * ofWrites,
                        100 * capped.ratio(BARE, Sample::perSecond).median());
        return Table.ofLatencies(reads, writes, capped, durable).toString();
    }

    private static void capWritingBack(Stage stage, long bytesPerSecond) throws Exception {
        stage.appliance
                .api()
                .call("PATCH", Disks.cachePath(Stage.WRITE_DISK), Map.of("writeBackBytesPerSecond", bytesPerSecond));
    }
}
