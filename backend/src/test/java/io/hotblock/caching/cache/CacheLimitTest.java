package io.hotblock.caching.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class CacheLimitTest {
    @Test
    void countsEachSsdInWholeGb() {
        assertThat(CacheLimit.countedGb(Collections.nCopies(5, 480_103_981_056L), null, false))
                .isEqualTo(2400);
        List<Long> two = Collections.nCopies(2, 3_840_000_000_000L);
        assertThat(CacheLimit.countedGb(two, 3_900_000_000L, false)).isEqualTo(2);
        assertThat(CacheLimit.countedGb(two, 3_900_000_000L, true)).isEqualTo(6);
    }

    @Test
    void theLargestSizeFitsAndTwoMibMoreDoNot() {
        var dice = new Random(1);
        for (int round = 0; round < 1000; round++) {
            int roomGb = dice.nextInt(2401);
            boolean mirror = dice.nextBoolean();
            List<Long> ssds = Collections.nCopies(1 + dice.nextInt(8), Long.MAX_VALUE);
            long largest = CacheLimit.largestSizeBytes(roomGb, ssds.size(), mirror);
            assertThat(CacheLimit.countedGb(ssds, largest, mirror)).isLessThanOrEqualTo(roomGb);
            assertThat(CacheLimit.countedGb(ssds, largest + (2 << 20), mirror)).isGreaterThan(roomGb);
        }
    }
}
