package io.hotblock.access;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GuessesTest {
    private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
    private static final String HERE = "192.0.2.1";

    private final Guesses guesses = new Guesses();

    private long failAndWait(String name, String address) {
        guesses.failed(name, address, NOW);
        return guesses.waitFor(name, address, NOW).toSeconds();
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
        guesses.failed("admin", HERE, later);
        assertThat(guesses.waitFor("admin", HERE, later)).isZero();
    }

    @Test
    void oneNetworkCannotTryNameAfterName() {
        IntStream.range(0, 20).forEach(n -> guesses.failed("user" + n, "2001:db8::" + n, NOW));
        guesses.succeeded("own", "2001:db8::1");
        assertThat(guesses.waitFor("admin", "2001:db8::ffff", NOW)).isPositive();
        assertThat(guesses.waitFor("admin", "2001:db8:0:1::1", NOW)).isZero();
    }

    @Test
    void aNameUnderAttackGivesEachAddressOneFreeAttempt() {
        IntStream.range(0, 10).forEach(n -> guesses.failed("admin", "198.51.100." + n, NOW));
        assertThat(guesses.waitFor("admin", HERE, NOW)).isZero();
        assertThat(failAndWait("admin", HERE)).isEqualTo(10);
    }

    @Test
    void aNewPasswordLiftsTheWaitsThatTheOldOneEarned() {
        IntStream.range(0, 30).forEach(n -> guesses.failed("admin", HERE, NOW));
        guesses.forgive("admin");
        assertThat(guesses.waitFor("admin", HERE, NOW)).isZero();
    }

    @Test
    void oldCountsMakeRoom() {
        IntStream.range(0, 5).forEach(n -> guesses.failed("admin", HERE, NOW));
        IntStream.range(0, Guesses.MAX_COUNTS).forEach(n -> guesses.failed("user" + n, "192.0.2.2", NOW));
        assertThat(guesses.waitFor("admin", HERE, NOW)).isZero();
        assertThat(guesses.waitFor("admin", "192.0.2.2", NOW)).isPositive();
    }
}
