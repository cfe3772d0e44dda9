package io.hotblock.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** A page of docs/, whose commands a test runs. */
record Manual(String text) {
    private static final Pattern BLOCK = Pattern.compile("^```sh\n(.*?)^```", Pattern.DOTALL | Pattern.MULTILINE);

    static Manual page(String name) throws IOException {
        return new Manual(Files.readString(Path.of(System.getProperty("hotblock.root"), "docs", name)));
    }

    /** What stands between this heading and the next of any level. */
    Manual section(String heading) {
        List<String> found = Pattern.compile("^#+ ", Pattern.MULTILINE)
                .splitAsStream(text)
                .filter(section -> section.startsWith(heading + "\n"))
                .toList();
        assertThat(found).as("sections called \"%s\"", heading).hasSize(1);
        return new Manual(found.get(0));
    }

    List<String> blocks() {
        List<String> blocks =
                BLOCK.matcher(text).results().map(block -> block.group(1)).toList();
        assertThat(blocks).as("commands in: %s", text).isNotEmpty();
        return blocks;
    }
}
