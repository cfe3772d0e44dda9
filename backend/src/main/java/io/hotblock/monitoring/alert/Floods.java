package io.hotblock.monitoring.alert;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** One fault can befall a thousand virtual disks. Their findings then become one alert, and one message. */
final class Floods {
    static final int MOST_OF_A_KIND = 10;

    private static final int NAMED = 5;

    private Floods() {}

    /** Those that are alerts already stay so, and all others keep their order. */
    static List<Finding> fold(List<Finding> findings, Predicate<Finding> isAlert) {
        Map<String, List<Finding>> byKind =
                findings.stream().filter(Floods::mayFlood).collect(Collectors.groupingBy(Finding::kind));
        List<Finding> kept = new ArrayList<>();
        List<Finding> folded = new ArrayList<>();
        for (Finding finding : findings) {
            List<Finding> alike = mayFlood(finding) ? byKind.get(finding.kind()) : List.of();
            if (alike.size() <= MOST_OF_A_KIND || isAlert.test(finding)) {
                kept.add(finding);
            } else if (folded.stream().noneMatch(other -> other.kind().equals(finding.kind()))) {
                folded.add(summary(alike));
            }
        }
        kept.addAll(folded);
        return kept;
    }

    private static boolean mayFlood(Finding finding) {
        Subject.Type type = finding.subject().type();
        return type == Subject.Type.VIRTUAL_DISK || type == Subject.Type.CACHE;
    }

    private static Finding summary(List<Finding> alike) {
        Finding worst = alike.stream()
                .reduce((one, other) -> one.severity().reaches(other.severity()) ? one : other)
                .orElseThrow();
        String others = alike.stream()
                .map(finding -> finding.subject().name())
                .filter(name -> !name.equals(worst.subject().name()))
                .sorted(Comparator.naturalOrder())
                .limit(NAMED)
                .map("\"%s\""::formatted)
                .collect(Collectors.joining(", "));
        return new Finding(
                worst.kind(),
                worst.severity(),
                Subject.of(Subject.Type.APPLIANCE, null, "%d virtual disks".formatted(alike.size())),
                "%s The like holds for %d more virtual disks, such as %s."
                        .formatted(worst.message(), alike.size() - 1, others),
                worst.remedy());
    }
}
