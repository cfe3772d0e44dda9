package io.hotblock.caching.cache;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.Format.Share;
import io.hotblock.storage.virtualdisk.RecordedCache;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MemoryFootprintTest {
    private static final long MIB = 1 << 20;
    private static final long GIB = 1 << 30;
    private static final long TABLE_BYTES = 384 * MIB;
    private static final UUID SHARED = UUID.randomUUID();

    /** A "dense" index takes 4 MiB for each GiB, and any other 1 MiB. The shared cache has 1 TiB. */
    private final MemoryFootprint footprint = new MemoryFootprint(
            cache -> (cache.settings().ioType().equals("dense") ? 4.0 : 1.0) / 1024, id -> 1024 * GIB);

    private static RecordedCache tenant(String ioType, long mostBytes, long memoryBytes) {
        var settings = new CacheSettings(
                ioType, null, null, null, null, null, null, null, null, new Share(SHARED, null, mostBytes));
        return new RecordedCache(settings, null, List.of(), mostBytes, memoryBytes);
    }

    @Test
    void aFewSmallTenantsCountAsIfTheyWereAlone() {
        footprint.add(tenant("dense", GIB, 10 * MIB));
        assertThat(footprint.addedBytes(tenant("sparse", GIB, 7 * MIB))).isEqualTo(7 * MIB);
        assertThat(footprint.bytes()).isEqualTo(TABLE_BYTES + 10 * MIB);
    }

    @Test
    void theDensestFillTheSsdsAndEachFurtherTenantCostsLittle() {
        footprint.add(tenant("dense", 512 * GIB, 2088 * MIB));
        RecordedCache sparse = tenant("sparse", 8 * GIB, 48 * MIB);
        IntStream.range(0, 999).forEach(i -> footprint.add(sparse));
        assertThat(footprint.bytes()).isEqualTo(TABLE_BYTES + (2048 + 1024 + 16 * 40 + 250) * MIB);
        assertThat(footprint.addedBytes(sparse)).isEqualTo(MIB / 4);
    }
}
