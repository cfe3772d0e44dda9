package io.hotblock.platform.concurrent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ObjectLocksTest {
    @Test
    void waitersTakeALockInTheOrderOfTheirComing() {
        var locks = new ObjectLocks();
        List<Integer> order = new ArrayList<>();
        locks.run("pool", () -> {
            for (int number : List.of(0, 1, 2, 3)) {
                var waiter = new Thread(() -> locks.run("pool", () -> order.add(number)));
                waiter.start();
                await().until(() -> waiter.getState() == Thread.State.TIMED_WAITING);
            }
        });
        locks.run("pool", () -> order.add(4));
        assertThat(order).containsExactly(0, 1, 2, 3, 4);
    }
}
