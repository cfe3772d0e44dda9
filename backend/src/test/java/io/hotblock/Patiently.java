package io.hotblock;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** For what takes seconds on an idle machine, and so may outlast Awaitility's ten on a loaded one. */
public final class Patiently {
    private Patiently() {}

    public static ConditionFactory await() {
        return Awaitility.await().pollDelay(Duration.ZERO).atMost(Duration.ofMinutes(1));
    }
}
