package io.hotblock.monitoring.support.findings;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import tools.jackson.databind.JsonNode;

/**
 * The findings of one section of the summary. A value that is JSON came from the appliance, and is cleaned; all else
 * is the product's own words, which masking must leave alone.
 */
final class Report {
    enum Weight {
        PROBLEM,
        WARNING,
        NOTE
    }

    private record Finding(Weight weight, String text) {}

    private final UnaryOperator<String> clean;
    private final List<Finding> findings = new ArrayList<>();

    Report(UnaryOperator<String> clean) {
        this.clean = clean;
    }

    void problem(String text, Object... values) {
        add(Weight.PROBLEM, text, values);
    }

    void warning(String text, Object... values) {
        add(Weight.WARNING, text, values);
    }

    void note(String text, Object... values) {
        add(Weight.NOTE, text, values);
    }

    void add(Weight weight, String text, Object... values) {
        findings.add(new Finding(weight, fill(text, values)));
    }

    /** Each {} takes the next value. */
    String fill(String text, Object... values) {
        Object[] shown = Arrays.stream(values)
                .map(value -> value instanceof JsonNode node ? show(node) : value)
                .toArray();
        return String.format(Locale.ROOT, text.replace("%", "%%").replace("{}", "%s"), shown)
                .replaceAll(" {2,}", " ")
                .strip();
    }

    boolean hasProblem() {
        return findings.stream().anyMatch(finding -> finding.weight() == Weight.PROBLEM);
    }

    /** The gravest first, and otherwise in the order of their finding. */
    List<String> lines() {
        return findings.stream()
                .sorted(Comparator.comparing(Finding::weight))
                .map(finding -> "%-8s %s".formatted(finding.weight(), finding.text()))
                .toList();
    }

    private String show(JsonNode node) {
        return clean.apply(node.isContainer() ? node.toString() : node.asString(""))
                .replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", " ");
    }
}
