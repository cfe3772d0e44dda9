package io.hotblock.health;

import io.hotblock.alert.AlertSource;
import io.hotblock.alert.Finding;
import io.hotblock.alert.Severity;
import io.hotblock.alert.Subject;
import java.util.List;
import org.springframework.stereotype.Component;

/** Makes an alert of each concern. */
@Component
class HealthAlerts implements AlertSource {
    private final DiskHealth health;

    HealthAlerts(DiskHealth health) {
        this.health = health;
    }

    @Override
    public List<Finding> findings() {
        return health.all().stream()
                .flatMap(view -> view.concerns().stream()
                        .map(concern -> new Finding(
                                concern.kind(),
                                concern.critical() ? Severity.CRITICAL : Severity.WARNING,
                                Subject.disk(view.disk(), view.path()),
                                concern.message(),
                                concern.remedy())))
                .toList();
    }
}
