package io.hotblock.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BufferPoolTest {
    private final BufferPool pool = new BufferPool();

    @AfterEach
    void free() {
        pool.freeIdle();
    }

    @ParameterizedTest
    @CsvSource({"0,4096", "512,4096", "4096,4096", "4608,8192", "12288,16384", "33554432,33554432"})
    void buffersAreAlignedAndReused(int lengthBytes, int capacityBytes) {
        IoBuffer buffer = pool.take(lengthBytes);
        assertThat(buffer.capacityBytes()).isEqualTo(capacityBytes);
        assertThat(buffer.address() % 4096).isZero();
        pool.giveBack(buffer);
        assertThat(pool.take(lengthBytes)).isSameAs(buffer);
        pool.giveBack(buffer);
    }

    @Test
    void keepsOnlySoMuchIdle() {
        List<IoBuffer> first = takeFiveOfTheLargest();
        first.forEach(pool::giveBack);
        List<IoBuffer> second = takeFiveOfTheLargest();
        assertThat(second.stream().filter(first::contains)).hasSize(2);
        second.forEach(pool::giveBack);
    }

    @Test
    void freesWhatLiesUnusedAndKeepsWhatIsUsed() {
        IoBuffer unused = pool.take(4096);
        IoBuffer used = pool.take(4096);
        unused.bytes().put(0, (byte) 1);
        pool.giveBack(unused);
        for (int i = 0; i < BufferPool.IDLE_TRIMS; i++) {
            pool.giveBack(used);
            pool.trim();
            assertThat(pool.take(4096)).isSameAs(used);
        }
        IoBuffer next = pool.take(4096);
        assertThat(next).isNotSameAs(unused);
        assertThat(next.bytes().get(0)).as("a page that the system had back").isZero();
        List.of(used, next).forEach(pool::giveBack);
    }

    private List<IoBuffer> takeFiveOfTheLargest() {
        return Stream.generate(() -> pool.take(BufferPool.LARGEST_BYTES))
                .limit(5)
                .toList();
    }
}
