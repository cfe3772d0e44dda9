package io.hotblock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

class CacheColumnsTest {
    @Test
    void anOfflineDisksDirtyDataIsUnknownNotZero() {
        var disks = new JsonMapper().readTree("""
                [{"state": "offline", "cache": {"mode": "write-back", "activeMode": "write-through", "dirtyBytes": null}},
                 {"state": "degraded", "cache": {"mode": "write-back", "activeMode": "write-through", "dirtyBytes": 0}},
                 {"state": "offline"}]
                """);
        assertThat(Layout.table(disks, new TerminalFormats(id -> id), List.of(CacheColumns.MODE, CacheColumns.DIRTY)))
                .containsExactly(
                        "MODE           DIRTY", "write-back     unknown", "write-through  0 bytes", "-              -");
    }
}
