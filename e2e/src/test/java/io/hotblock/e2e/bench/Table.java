package io.hotblock.e2e.bench;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A Markdown table. */
final class Table {
    private final StringBuilder text = new StringBuilder();

    Table(Object... heads) {
        row(heads).row(Collections.nCopies(heads.length, "---").toArray());
    }

    /** A line for each race: every contender's rate and CPU time, and the first one's lead. */
    static Table ofRates(String head, List<Race> races) {
        List<String> names = races.get(0).names();
        List<String> heads = new ArrayList<>(List.of(head, names.get(0) + ", requests/s", "MB/s"));
        names.stream().skip(1).forEach(name -> heads.add(name + " = 1"));
        heads.add("CPU µs a request: " + String.join(" / ", names));
        Table table = new Table(heads.toArray());
        for (Race race : races) {
            List<Object> cells = new ArrayList<>(List.of(
                    race.load().name(),
                    race.series(0, Sample::perSecond),
                    race.median(0, Sample::bytesPerSecond) / 1e6));
            IntStream.range(1, names.size()).forEach(peer -> cells.add(race.ratio(peer, Sample::perSecond)));
            cells.add(IntStream.range(0, names.size())
                    .mapToObj(contender -> Figures.number(race.median(contender, Sample::cpuMicros)))
                    .collect(joining(" / ")));
            table.row(cells.toArray());
        }
        return table;
    }

    /** A line for each contender of each race, with its latencies. */
    static Table ofLatencies(Race... races) {
        Table table =
                new Table("Load", "Server", "Requests/s", "Median, µs", "99.9th percentile, µs", "CPU µs a request");
        for (Race race : races) {
            for (int contender = 0; contender < race.names().size(); contender++) {
                table.row(
                        contender == 0 ? race.load().name() : "",
                        race.names().get(contender),
                        race.series(contender, Sample::perSecond),
                        race.series(contender, Sample::p50Micros),
                        race.series(contender, Sample::p999Micros),
                        race.series(contender, Sample::cpuMicros));
            }
        }
        return table;
    }

    Table row(Object... cells) {
        text.append(Stream.of(cells)
                .map(cell -> cell instanceof Double number ? Figures.number(number) : cell.toString())
                .collect(joining(" | ", "| ", " |\n")));
        return this;
    }

    /** Hidden until the reader asks for it. */
    String folded() {
        return "<details><summary>The figures</summary>\n\n" + text + "\n</details>\n\n";
    }

    @Override
    public String toString() {
        return text + "\n";
    }
}
