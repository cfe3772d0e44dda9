package io.hotblock.cli.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

/** Only parses: nothing is contacted. */
class ConnectionTest {
    @Test
    void plainHttpIsForLoopbackAlone() {
        assertThat(ConnectionOptions.parse("HTTP://[::1]:80/")).hasToString("http://[::1]:80");
        assertThat(ConnectionOptions.parse(" https://store.example/api/v1 ")).hasToString("https://store.example");
        assertThatThrownBy(() -> ConnectionOptions.parse("http://store.example"))
                .hasMessageContaining("https://");
        assertThatThrownBy(() -> ConnectionOptions.parse("http://127.0.0.1.example"))
                .hasMessageContaining("https://");
        assertThatThrownBy(() -> ConnectionOptions.parse("store.example:8080")).hasMessageContaining("must be like");
        assertThatThrownBy(() -> ConnectionOptions.parse("https://me:secret@store.example"))
                .message()
                .doesNotContain("secret");
    }
}
