package io.hotblock.monitoring.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** The rules for help and names that {@code promtool check metrics} holds a scrape to. */
public final class MetricLint {
    private static final Pattern FAMILY = Pattern.compile("(?m)^# TYPE (\\S+) (\\w+)$");
    private static final Pattern BAD_NAME = Pattern.compile(".*([A-Z:]"
            + "|_(s|ms|us|ns|sec|b|kb|mb|gb|tb|pb|m|h|d|minutes|hours|days|weeks|bits|(milli|micro|nano|kilo|mega)\\w+"
            + "|counter|gauge|histogram|summary)(_|$)).*");

    private MetricLint() {}

    public static void assertClean(String scrape) {
        List<String> faults = new ArrayList<>();
        FAMILY.matcher(scrape).results().forEach(family -> {
            String name = family.group(1);
            String type = family.group(2);
            if (!Pattern.compile("(?m)^# HELP " + name + " +\\S")
                    .matcher(scrape)
                    .find()) {
                faults.add(name + " has no help");
            }
            if (BAD_NAME.matcher(name).matches()) {
                faults.add(name + " has capitals, a type, or a unit that is no base unit");
            }
            if (name.endsWith("_total") != type.equals("counter")
                    || (name.matches(".*_(count|sum|bucket)") && !type.matches("histogram|summary"))) {
                faults.add(name + " has the wrong ending for a " + type);
            }
        });
        assertThat(scrape).containsPattern(FAMILY);
        assertThat(faults).isEmpty();
    }
}
