package io.hotblock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.cli.client.Exit;
import java.io.PrintWriter;
import java.io.StringWriter;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One run of {@code hotblock}, in this process. */
record Run(int status, String out, String err) {
    static Run of(String line) {
        var out = new StringWriter();
        var err = new StringWriter();
        String[] words = line.split(" ", -1);
        int status = HotblockCommand.commandLine(words[0])
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(words);
        return new Run(status, out.toString(), err.toString());
    }

    Run exits(Exit expected, String... parts) {
        assertThat(status).as(out + err).isEqualTo(expected.status());
        assertThat(out + err).doesNotContain("\tat ");
        for (String part : parts) {
            assertThat(out + err).contains(part);
        }
        return this;
    }

    Run prints(String... parts) {
        return exits(Exit.DONE, parts);
    }

    JsonNode json() {
        return JsonMapper.shared().readTree(out);
    }
}
