package io.hotblock.monitoring.health;

import io.hotblock.engine.RawDisk;
import io.hotblock.monitoring.health.Qualification.PatternSpeed;
import io.hotblock.monitoring.health.Qualification.Speed;
import io.hotblock.monitoring.health.Qualification.SweepPoint;
import io.hotblock.monitoring.health.Qualification.TimedSpeed;
import io.hotblock.platform.job.JobContext;
import io.hotblock.storage.disk.Disk;
import java.io.IOException;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The steps of one qualification, on a disk that is held exclusively.
 *
 * <p>The disk's two ends, where labels and signatures are, are zeroed first and never written again. So it is blank
 * wherever the run is cut off, and nothing needs to be erased after a crash, when the disk may have new data.
 */
final class QualificationRun {
    private static final long MIB = 1 << 20;
    private static final long END_BYTES = 4 * MIB;
    private static final long DISCARD_BYTES = 1024 * MIB;
    private static final long SMALLEST_SLICE_BYTES = 256 * MIB;
    private static final int MAX_SLICES = 25;
    private static final int PASSES = 2;
    private static final int PAGE_BYTES = 4096;
    private static final int DEPTH = 32;
    private static final List<Integer> BLOCK_SIZES = List.of(PAGE_BYTES, 8192, 16384, 65536, 262144, 1048576);
    private static final List<Integer> DEPTHS = List.of(1, 4, 8, 16, DEPTH, 64);

    /** Two for each point of the sweeps, which have one in common; the patterns; the flushed writes. */
    private static final int STEPS = 2 * (BLOCK_SIZES.size() + DEPTHS.size() - 1) + Workload.ALL.size() + 1;

    private final Fio fio;
    private final RawDisk raw;
    private final Disk disk;
    private final Plan plan;
    private final JobContext job;
    private final Clock clock;
    private final Consumer<Qualification> display;
    private final Instant startedAt;
    private final long startNanos = System.nanoTime();
    private final long areaBytes;

    private final List<TimedSpeed> fill = new ArrayList<>();
    private final List<TimedSpeed> rounds = new ArrayList<>();
    private final List<SweepPoint> blockSizes = new ArrayList<>();
    private final List<SweepPoint> queueDepths = new ArrayList<>();
    private final List<PatternSpeed> patterns = new ArrayList<>();
    private String phase = "erasing";
    private boolean trimmed;
    private @Nullable Speed fresh;
    private @Nullable Speed durableWrite;
    private int stepsDone;

    /** A step of a sweep, or a pattern, takes half a round. */
    record Plan(double roundSeconds, int maxRounds) {}

    QualificationRun(
            Fio fio, RawDisk raw, Disk disk, Plan plan, JobContext job, Clock clock, Consumer<Qualification> display) {
        this.fio = fio;
        this.raw = raw;
        this.disk = disk;
        this.plan = plan;
        this.job = job;
        this.clock = clock;
        this.display = display;
        this.startedAt = clock.instant();
        this.areaBytes = (disk.sizeBytes() - 2 * END_BYTES) / MIB * MIB;
    }

    /** The head goes last: while its label is there, the disk can be found by it. */
    void eraseEnds() throws IOException {
        show("erasing");
        long tailBytes = END_BYTES + areaBytes;
        raw.zero(tailBytes, disk.sizeBytes() - tailBytes);
        raw.zero(0, END_BYTES);
    }

    /** Returns false if the disk cannot discard, or {@code giveUp} came first. */
    boolean trim(BooleanSupplier giveUp) throws IOException {
        for (long done = 0; done < areaBytes; done += DISCARD_BYTES) {
            if (giveUp.getAsBoolean() || !raw.discard(END_BYTES + done, Math.min(DISCARD_BYTES, areaBytes - done))) {
                return false;
            }
        }
        return true;
    }

    Qualification measure() throws IOException {
        trimmed = trim(job::cancelled);
        show("preconditioning");
        // Short, so that even a small, fast SSD is still mostly empty at its end.
        fresh = timed(plan.roundSeconds() / 6, random("randwrite", PAGE_BYTES, DEPTH));
        precondition();
        settle();
        for (int blockBytes : BLOCK_SIZES) {
            show("sweeps");
            blockSizes.add(point(blockBytes, DEPTH));
        }
        for (int depth : DEPTHS) {
            show("sweeps");
            queueDepths.add(depth == DEPTH ? blockSizes.get(0) : point(PAGE_BYTES, depth));
        }
        for (Workload workload : Workload.ALL) {
            show("patterns");
            List<String> options = new ArrayList<>(workload.options(disk.sectorBytes()));
            options.add("--iodepth=" + DEPTH);
            patterns.add(new PatternSpeed(workload.name(), step(options)));
        }
        durableWrite = step(List.of("--rw=randwrite", "--bs=" + PAGE_BYTES, "--ioengine=psync", "--fdatasync=1"));

        var figures = new Verdict.Figures(
                Math.max(fresh.iops(), Collections.max(roundIops())),
                SteadyState.mean(roundIops()),
                SteadyState.isReached(roundIops()),
                blockSizes.get(0).read().iops(),
                queueDepths.get(0).read().p99Micros(),
                durableWrite.iops());
        phase = "ended";
        return soFar(clock.instant(), Verdict.of(figures, trimmed, plan.roundSeconds()));
    }

    /** In slices, each a point of the plot: many SSDs slow down when their fast buffer is full. */
    private void precondition() throws IOException {
        long slices = Math.max(1, Math.min(MAX_SLICES, areaBytes / SMALLEST_SLICE_BYTES));
        List<String> sequential = List.of("--rw=write", "--bs=131072", "--iodepth=" + DEPTH);
        long phaseNanos = System.nanoTime();
        for (long done = 0; done < PASSES * slices; done++) {
            long from = areaBytes / MIB * (done % slices) / slices * MIB;
            long to = areaBytes / MIB * (done % slices + 1) / slices * MIB;
            Speed speed = fio.run(raw, END_BYTES + from, to - from, sequential, job::cancelled);
            double seconds = secondsSince(phaseNanos);
            fill.add(new TimedSpeed(seconds, speed));
            estimate(seconds / fill.size() * (PASSES * slices - fill.size()), plan.maxRounds());
            show("preconditioning");
        }
    }

    private void settle() throws IOException {
        long phaseNanos = System.nanoTime();
        while (rounds.size() < plan.maxRounds() && !SteadyState.isReached(roundIops())) {
            show("settling");
            Speed speed = timed(plan.roundSeconds(), random("randwrite", PAGE_BYTES, DEPTH));
            rounds.add(new TimedSpeed(secondsSince(phaseNanos), speed));
            estimate(0, plan.maxRounds() - rounds.size());
        }
    }

    private SweepPoint point(int blockBytes, int depth) throws IOException {
        Speed write = step(random("randwrite", blockBytes, depth));
        return new SweepPoint(blockBytes, depth, step(random("randread", blockBytes, depth)), write);
    }

    private Speed step(List<String> options) throws IOException {
        Speed speed = timed(plan.roundSeconds() / 2, options);
        stepsDone++;
        estimate(0, 0);
        return speed;
    }

    private Speed timed(double seconds, List<String> options) throws IOException {
        List<String> all = new ArrayList<>(options);
        all.addAll(List.of("--time_based", "--runtime=" + Math.max(1, Math.round(seconds * 1000)) + "ms"));
        return fio.run(raw, END_BYTES, areaBytes, all, job::cancelled);
    }

    private static List<String> random(String direction, int blockBytes, int depth) {
        return List.of("--rw=" + direction, "--bs=" + blockBytes, "--iodepth=" + depth);
    }

    private List<Double> roundIops() {
        return rounds.stream().map(round -> round.speed().iops()).toList();
    }

    /** The time left assumes that every round is needed. */
    private void estimate(double fillSeconds, int roundsLeft) {
        double left = fillSeconds + plan.roundSeconds() * (roundsLeft + (STEPS - stepsDone) / 2.0);
        double spent = secondsSince(startNanos);
        job.secondsLeft(Math.round(left));
        job.progress(spent / (spent + left));
    }

    private static double secondsSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e9;
    }

    private void show(String newPhase) {
        if (job.cancelled()) {
            throw new CancellationException();
        }
        phase = newPhase;
        display.accept(soFar(null, null));
    }

    private Qualification soFar(@Nullable Instant endedAt, @Nullable Verdict verdict) {
        return new Qualification(
                startedAt,
                endedAt,
                phase,
                plan.roundSeconds(),
                disk.simulated(),
                trimmed,
                fresh,
                List.copyOf(fill),
                List.copyOf(rounds),
                SteadyState.isReached(roundIops()),
                List.copyOf(blockSizes),
                List.copyOf(queueDepths),
                List.copyOf(patterns),
                durableWrite,
                verdict);
    }
}
