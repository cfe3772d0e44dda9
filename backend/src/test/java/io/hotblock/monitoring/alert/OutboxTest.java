package io.hotblock.monitoring.alert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class OutboxTest {
    private final List<Long> sent = new CopyOnWriteArrayList<>();
    private volatile boolean down = true;
    private final Outbox outbox = new Outbox("ops", this::send, unsent -> {}, Clock.systemUTC());

    private void send(Notification notification) throws DeliveryFailure {
        if (down) {
            throw new DeliveryFailure("It is down.", false);
        }
        sent.add(notification.alert().id());
    }

    private void add(long id, Instant at) {
        var finding = new Finding("kind", Severity.WARNING, Subject.of(Subject.Type.APPLIANCE, null, "box"), "", "");
        outbox.add(new Notification(Notification.Event.RAISED, Alert.of(id, finding, at), Severity.WARNING, at));
    }

    @AfterEach
    void stop() {
        outbox.discard();
    }

    @Test
    void aFullOutboxDropsTheOldest() {
        LongStream.range(0, Outbox.MAX_WAITING + 3).forEach(id -> add(id, Instant.now()));
        await().until(() -> outbox.delivery().lastError() != null);
        assertThat(outbox.delivery().dropped()).isEqualTo(3);
        down = false;
        outbox.hurry();
        await().until(() -> outbox.delivery().waiting() == 0);
        assertThat(sent)
                .endsWith(LongStream.range(3, Outbox.MAX_WAITING + 3).boxed().toArray(Long[]::new));
    }

    @Test
    void aStaleNotificationIsGivenUp() {
        add(1, Instant.now().minus(Outbox.GIVE_UP_AFTER).minus(Duration.ofMinutes(1)));
        add(2, Instant.now());
        await().until(() -> outbox.delivery().dropped() == 1);
        assertThat(outbox.delivery().waiting()).isEqualTo(1);
    }
}
