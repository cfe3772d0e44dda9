package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Cleanup;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@code make bench}: writes docs/benchmarks.md and the targets' rows. Its name keeps it out of {@code make test}. */
class BenchCheck {
    private static final List<Part> PARTS = List.of(
            new Part("hits", Hits::measure, Target.HITS_IN_RAM, Target.TAIL, Target.ONE_AT_A_TIME),
            new Part("depths", Sweeps::depths),
            new Part("sizes", Sweeps::sizes),
            new Part("disks", SeveralDisks::measure),
            new Part("cores", Cores::measure, Target.CORES),
            new Part("aged", Aged::measure, Target.AGED_READS, Target.AGED_WRITES),
            new Part("iscsi", Iscsi::measure),
            new Part("raid", Raid::measure),
            new Part("pools", PoolCosts::measure, Target.POOLS),
            new Part(
                    "snapshots",
                    SnapshotCosts::measure,
                    Target.TAKING,
                    Target.FIRST_WRITES,
                    Target.AGED_STREAM,
                    Target.MANY_SNAPSHOTS),
            new Part("slow", SlowDisks::measure, Target.MISSES),
            new Part("neighbours", Neighbours::measure),
            new Part("storms", Storms::measure, Target.STORMS),
            new Part("memory", Memory::measure, Target.MEMORY),
            new Part("growth", Growth::measure, Target.GROWTH),
            new Part("start", Start::measure, Target.START),
            new Part("limits", Limits::measure, Target.LIMITS),
            new Part("many", ManyDisks::measure, Target.MANY_DISKS),
            new Part("replays", Replays::measure));

    /** It has no place among the others, since it watches an appliance for as long as they take. */
    private static final String IDLE = "idle";

    private final List<String> failed = new ArrayList<>();

    @Test
    void measure() throws Exception {
        List<String> chosen = chosenNames();
        try (Run run = new Run()) {
            Host host = new Host(run);
            Part.Body idle = chosen.contains(IDLE) ? Idle.begin(run) : null;
            for (Part part : PARTS) {
                if (chosen.contains(part.name())) {
                    measure(run, part);
                }
            }
            if (idle != null) {
                measure(run, new Part(IDLE, idle, Target.IDLE));
            }
            run.page().fill("machine", host.describe());
            Page page = run.page();
            System.out.printf("%s%nThe results are in %s and %s%n", page.targets(), page.summary(), page.appendix());
        }
        assertThat(failed).as("parts that failed").isEmpty();
    }

    private void measure(Run run, Part part) throws IOException {
        System.out.println("== " + part.name());
        long startNanos = System.nanoTime();
        String text;
        try (Cleanup cleanup = run.scope()) {
            text = part.body().measure(run, cleanup);
        } catch (Exception | AssertionError e) {
            e.printStackTrace();
            failed.add(part.name());
            text = "**The part `" + part.name() + "` failed.**";
            for (Target target : part.targets()) {
                run.page().markFailed(target);
            }
            run.closeStage();
        }
        run.page().fill(part.name(), text);
        System.out.printf("%s%n== %s took %.0f s%n%n", text, part.name(), (System.nanoTime() - startNanos) / 1e9);
    }

    private static List<String> chosenNames() {
        List<String> all =
                Stream.concat(PARTS.stream().map(Part::name), Stream.of(IDLE)).toList();
        String wanted = System.getProperty("bench.parts", "").strip();
        List<String> chosen = wanted.isEmpty() ? all : List.of(wanted.split("[, ]+"));
        assertThat(chosen)
                .withFailMessage("PARTS is \"%s\", but the parts are %s.", wanted, all)
                .isSubsetOf(all);
        return chosen;
    }
}
