package io.hotblock.e2e.bench;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The performance page, which has the targets' rows, and its appendix, which has the regions and plots. Each change is
 * saved at once, so that a later failure loses nothing.
 */
record Page(Path summary, Path appendix) {
    static Page in(Path folder) {
        return new Page(folder.resolve("performance.md"), folder.resolve("benchmarks.md"));
    }

    /** Replaces any earlier copy in that folder. */
    Page copyTo(Path folder) throws IOException {
        Page copy = in(Files.createDirectories(folder));
        Files.copy(summary, copy.summary, StandardCopyOption.REPLACE_EXISTING);
        Files.copy(appendix, copy.appendix, StandardCopyOption.REPLACE_EXISTING);
        return copy;
    }

    /** Replaces what stands between {@code <!-- bench NAME -->} and the next {@code <!-- end -->}. */
    void fill(String region, String markdown) throws IOException {
        String text = Files.readString(appendix);
        String mark = "<!-- bench " + region + " -->\n";
        int from = text.indexOf(mark);
        int to = text.indexOf("<!-- end -->", from);
        assertThat(from >= 0 && to > from)
                .withFailMessage("%s lacks the region %s", appendix, region)
                .isTrue();
        Files.writeString(
                appendix, text.substring(0, from) + mark + "\n" + markdown.strip() + "\n\n" + text.substring(to));
    }

    void judge(Target target, boolean isMet, String format, Object... values) throws IOException {
        setRow(target, Figures.text(format, values), isMet ? "Met" : "**Missed**");
    }

    void markFailed(Target target) throws IOException {
        setRow(target, "Its part failed.", "**Unknown**");
    }

    String targets() throws IOException {
        List<String> lines = Files.readAllLines(summary);
        return Stream.of(Target.values())
                .map(target -> lines.get(find(target, lines)))
                .collect(joining("\n"));
    }

    /** Saves a plot beside the appendix, and returns the Markdown that shows it. */
    String plot(String name, String description, String svg) throws IOException {
        Files.writeString(
                Files.createDirectories(appendix.resolveSibling("performance")).resolve(name + ".svg"), svg);
        return "![" + description + "](performance/" + name + ".svg)\n\n";
    }

    private void setRow(Target target, String measured, String verdict) throws IOException {
        List<String> lines = new ArrayList<>(Files.readAllLines(summary));
        int row = find(target, lines);
        String[] cells = lines.get(row).split("\\|", -1);
        lines.set(row, "|" + cells[1] + "|" + cells[2] + "| " + measured + " | " + verdict + " |");
        Files.write(summary, lines);
    }

    private int find(Target target, List<String> lines) {
        return IntStream.range(0, lines.size())
                .filter(row -> lines.get(row).startsWith("| " + target.beginning))
                .findFirst()
                .orElseThrow(() -> new AssertionError(summary + " lacks the row \"" + target.beginning + "\""));
    }
}
