package io.hotblock.monitoring.alert;

import java.util.ArrayList;
import java.util.List;
import org.springframework.stereotype.Component;

/** A channel that cannot deliver hides every other alert from those who rely on it. */
@Component
class FailingChannels implements AlertSource {
    private final Channels channels;
    private final Alerts alerts;

    FailingChannels(Channels channels, Alerts alerts) {
        this.channels = channels;
        this.alerts = alerts;
    }

    @Override
    public List<Finding> findings() {
        List<Finding> found = new ArrayList<>();
        for (String name : channels.all().keySet()) {
            Outbox.Delivery delivery = channels.deliveryOf(name);
            if (delivery.lastError() != null) {
                found.add(new Finding(
                        "alert-channel-failing",
                        Severity.WARNING,
                        Subject.channel(name),
                        "Alerts cannot be sent through the channel \"%s\". %s".formatted(name, delivery.lastError()),
                        "Mend the channel or its server, and send a test."));
            } else if (delivery.lastSentAt() == null) {
                // A restart forgets the error, and only a delivery shows that it is over.
                alerts.activeOf(this).stream()
                        .filter(finding -> finding.subject().isChannel(name))
                        .forEach(found::add);
            }
        }
        return found;
    }
}
