package io.hotblock.platform.settings;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MachineMemoryTest {
    private static final long MIB = 1 << 20;

    @ParameterizedTest
    @CsvSource({"500, 0, 409", "2000, 1132, 484", "12800, 11392, 1024", "64000, 60032, 1024"})
    void buffersStayWithinWhatIndexesLeave(long totalMib, long indexMib, long bufferMib) {
        var memory = new MachineMemory(totalMib * MIB);
        assertThat(memory.indexBytes()).isEqualTo(indexMib * MIB);
        assertThat(memory.bufferBytes()).isEqualTo(bufferMib * MIB);
    }
}
