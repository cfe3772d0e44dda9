package io.hotblock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class ExportFlagsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    --protocol iscsi,nbd                        | ["nbd"]
                    --protocol iscsi,nbd --durable-writes iscsi | ["iscsi"]
                    --read-only                                 | []
                    """)
    void aProtocolThatIsAddedStartsDurable(String line, String durable) {
        JsonNode present =
                JsonMapper.shared().readTree("{\"protocols\": [\"iscsi\"], \"allow\": [], \"durableWrites\": []}");
        ExportFlags flags = CommandLine.populateCommand(new ExportFlags(), line.split(" ", -1));
        assertThat(flags.over(present).get("durableWrites")).hasToString(durable);
    }
}
