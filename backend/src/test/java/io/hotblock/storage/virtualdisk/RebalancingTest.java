package io.hotblock.storage.virtualdisk;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.storage.virtualdisk.Rebalancing.Demand;
import io.hotblock.storage.virtualdisk.Rebalancing.Option;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class RebalancingTest {
    @Test
    void aLoopIsOverloadedOnlyIfItIsSaturatedAndAnotherHasRoom() {
        assertThat(Rebalancing.isOverloaded(0, List.of(0.9, 0.8, 0.2))).isTrue();
        assertThat(Rebalancing.isOverloaded(0, List.of(0.6, 0.0))).isFalse();
        assertThat(Rebalancing.isOverloaded(0, List.of(1.0, 0.8))).isFalse();
        assertThat(Rebalancing.isOverloaded(0, List.of(1.0))).isFalse();
    }

    @Test
    void theVirtualDiskThatEvensTheLoopsOutBestGoesToTheIdlest() {
        List<Demand> demands = List.of(cached(0, 10), cached(0, 35), cached(0, 55), cached(1, 40));
        List<Option> options =
                Rebalancing.optionsFor(0, List.of(1.0, 0.5, 0.2), demands).toList();
        assertThat(options.get(0).id()).isEqualTo(demands.get(1).id());
        assertThat(options).hasSize(3).allMatch(option -> option.to() == 2);
    }

    @Test
    void noneGoesThatWouldOnlyFillAnotherLoop() {
        Demand uncached = new Demand(UUID.randomUUID(), 0, 100, 0);
        assertThat(Rebalancing.optionsFor(0, List.of(1.0, 0.0), List.of(cached(0, 100))))
                .isEmpty();
        assertThat(Rebalancing.optionsFor(0, List.of(1.0, 0.0), List.of(uncached)))
                .isEmpty();
        assertThat(Rebalancing.optionsFor(0, List.of(1.0, 0.5), List.of(cached(0, 50), cached(0, 50))))
                .isEmpty();
    }

    @Test
    void aPoolsWorkForOtherLoopsCountsAndStays() {
        List<Demand> demands = List.of(cached(0, 50), new Demand(UUID.randomUUID(), 1, 50, 0));
        assertThat(Rebalancing.optionsFor(0, List.of(1.0, 0.5, 0.0), demands))
                .containsExactly(new Option(demands.get(0).id(), 2, 0.5, 0.5));
    }

    private static Demand cached(int loop, long work) {
        return new Demand(UUID.randomUUID(), loop, work, null);
    }
}
