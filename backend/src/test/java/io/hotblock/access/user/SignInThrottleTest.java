package io.hotblock.access.user;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SignInThrottleTest {
    private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
    private static final String HERE = "192.0.2.1";

    private final SignInThrottle throttle = new SignInThrottle();

    private long failAndWait(String name, String address) {
        throttle.failed(name, address, NOW);
        return throttle.waitFor(name, address, NOW).toSeconds();
    }

    @Test
    void theWaitDoublesUpToALimitAndIsForgotten() {
        assertThat(IntStream.range(0, 9).mapToLong(n -> failAndWait("admin", HERE)))
                .containsExactly(0L, 0L, 0L, 0L, 10L, 20L, 40L, 80L, 160L);
        assertThat(IntStream.range(0, 100)
                        .mapToLong(n -> failAndWait("admin", HERE))
                        .max())
                .hasValue(900);
        var later = NOW.plus(Duration.ofMinutes(61));
        throttle.failed("admin", HERE, later);
        assertThat(throttle.waitFor("admin", HERE, later)).isZero();
    }

    @Test
    void oneNetworkCannotTryNameAfterName() {
        IntStream.range(0, 20).forEach(n -> throttle.failed("user" + n, "2001:db8::" + n, NOW));
        throttle.succeeded("own", "2001:db8::1");
        assertThat(throttle.waitFor("admin", "2001:db8::ffff", NOW)).isPositive();
        assertThat(throttle.waitFor("admin", "2001:db8:0:1::1", NOW)).isZero();
    }

    @Test
    void aNameUnderAttackGivesEachAddressOneFreeAttempt() {
        IntStream.range(0, 10).forEach(n -> throttle.failed("admin", "198.51.100." + n, NOW));
        assertThat(throttle.waitFor("admin", HERE, NOW)).isZero();
        assertThat(failAndWait("admin", HERE)).isEqualTo(10);
    }

    @Test
    void aNewPasswordLiftsTheWaitsThatTheOldOneEarned() {
        IntStream.range(0, 30).forEach(n -> throttle.failed("admin", HERE, NOW));
        throttle.forgive("admin");
        assertThat(throttle.waitFor("admin", HERE, NOW)).isZero();
    }

    @Test
    void oldCountsMakeRoom() {
        IntStream.range(0, 5).forEach(n -> throttle.failed("admin", HERE, NOW));
        IntStream.range(0, SignInThrottle.MAX_COUNTS).forEach(n -> throttle.failed("user" + n, "192.0.2.2", NOW));
        assertThat(throttle.waitFor("admin", HERE, NOW)).isZero();
        assertThat(throttle.waitFor("admin", "192.0.2.2", NOW)).isPositive();
    }
}
