package io.hotblock.platform.text;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.platform.problem.Refusal;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.json.JsonMapper;

class WordingTest {
    record Member(String path, String error) {}

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            It has 2400000000000 bytes.                                | It has 2.4 TB.
            It has 999999999 bytes.                                    | It has 1 GB.
            They hold at most 1069000000 bytes.                        | They hold at most 1.06 GB.
            It takes at least 1061000000 bytes.                        | It takes at least 1.07 GB.
            It takes 1061000000 bytes or more.                         | It takes 1.07 GB or more.
            It has 1000202788864 bytes, and needs 1000204886016 bytes. | It has 1.000203 TB, and needs 1.000205 TB.
            It had 64000000 bytes and has 64000000 bytes.              | It had 64 MB and has 64 MB.
            Its sectors have 4096 bytes.                               | Its sectors have 4096 bytes.
            "my 123456 bytes $1" has 123456 bytes.                     | "my 123456 bytes $1" has 123 kB.
            /disks/123456 bytes is gone.                               | /disks/123456 bytes is gone.
            """)
    void aRefusalGivesSizesAsTheConsoleDoes(String written, String shown) {
        assertThat(Refusal.conflict("any", written).detail()).isEqualTo(shown);
    }

    @Test
    void soDoesTheErrorOfWhatIsNotOnline() {
        var json = JsonMapper.builder().addModule(new PlainErrors()).build();
        assertThat(json.writeValueAsString(new Member("/a 123456 bytes", "It has 123456 bytes.")))
                .contains("/a 123456 bytes", "It has 123 kB.");
    }

    @Test
    void sizesAndTimesAreWrittenOut() {
        assertThat(Wording.size(0)).isEqualTo("0 bytes");
        assertThat(Wording.size(Long.MAX_VALUE)).isEqualTo("9.22 EB");
        assertThat(Wording.time(Instant.parse("2030-12-31T18:00:05.123Z"))).isEqualTo("31 December 2030, 18:00 UTC");
    }
}
