package io.hotblock.monitoring.contention;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.engine.Reply.BottleneckKind;
import io.hotblock.engine.Reply.Contender;
import io.hotblock.monitoring.contention.Bottleneck.Party;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BottleneckTest {
    /** Each virtual disk is named by its place in {@code waiting}, and has had the same service. */
    private static Optional<Bottleneck> of(BottleneckKind kind, double... waiting) {
        List<Contender> all = IntStream.range(0, waiting.length)
                .mapToObj(at -> new Contender(new UUID(0, at), kind, null, 100, 7, waiting[at]))
                .toList();
        return Bottleneck.of(kind, "tank", all, id -> "vd" + id.getLeastSignificantBits());
    }

    private static List<String> crowding(double... waiting) {
        return of(BottleneckKind.POOL, waiting).orElseThrow().virtualDisks().stream()
                .filter(Party::crowding)
                .map(Party::virtualDisk)
                .toList();
    }

    @Test
    void thoseWithMostOfTheQueueCrowdTheOthers() {
        assertThat(of(BottleneckKind.POOL, 1, 120).orElseThrow().virtualDisks())
                .containsExactly(
                        new Party("vd1", 0.5, 100, 120, 1.2e6, true), new Party("vd0", 0.5, 100, 1, 1e4, false));
        assertThat(crowding(60, 0.2, 64)).containsExactly("vd2", "vd0");
        assertThat(crowding(30, 33)).isEmpty();
    }

    @Test
    void aShortQueueOrOneWithoutNeighboursIsNoNews() {
        assertThat(of(BottleneckKind.POOL, 0.1, 0.2)).isEmpty();
        assertThat(of(BottleneckKind.POOL, 50)).isEmpty();
        assertThat(of(BottleneckKind.LIMITS, 0.01, 8).orElseThrow().virtualDisks())
                .containsExactly(new Party("vd1", null, 100, 8, 8e4, false));
    }
}
