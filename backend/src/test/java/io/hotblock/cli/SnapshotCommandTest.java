package io.hotblock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.StorageFixture;
import io.hotblock.cli.client.Exit;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.Test;

class SnapshotCommandTest extends StorageFixture {
    private Run hotblock(String line) {
        return Run.of(line + " --data-dir=" + box.dataDir());
    }

    @Test
    void leadFromASnapshotToItsCloneItsRollbackAndItsLock() throws IOException {
        virtualDisk("vm");
        virtualDisk("log");
        hotblock("snapshot list vm").prints("vm has no snapshots");
        hotblock("snapshot create vm log --name before-upgrade")
                .prints("Took vm@before-upgrade.", "Took log@before-upgrade.");
        hostIo("vm", "write -P 1 8k 4k");
        hotblock("snapshot create vm --name two").prints();
        assertThat(hotblock("snapshot changes vm@two --since before-upgrade")
                        .prints()
                        .out())
                .containsPattern("8192 +4096");
        hotblock("snapshot clone vm@two copy --size 65MiB").prints("65.0 MiB");
        hotblock("snapshot clone vm copy").exits(Exit.MISUSED, "NAME@SNAPSHOT");
        hotblock("snapshot rollback vm@before-upgrade").exits(Exit.NOT_CONFIRMED, "goes offline");
        hotblock("snapshot rollback vm@before-upgrade --yes").prints("kept as vm@rollback-");
        hostIo("vm", "read -P 0 8k 4k");
        hotblock("virtual-disk delete vm").exits(Exit.NOT_CONFIRMED, "with its 3 snapshots", "clones stay whole");

        hotblock("snapshot lock vm@two --days 2").exits(Exit.NOT_CONFIRMED, "cannot be undone");
        hotblock("snapshot lock vm@two --days 400 --yes").exits(Exit.MISUSED, "a year");
        hotblock("snapshot lock vm@two --days 2 --yes").prints("locked until");
        hotblock("snapshot delete vm@two --yes").exits(Exit.REFUSED, "locked until");
        hotblock("snapshot list vm").prints("before-upgrade", "rollback", "copy");

        hotblock("snapshot schedule log --keep-last 3").exits(Exit.MISUSED, "--every-minutes");
        hotblock("snapshot schedule log --every-minutes 60").exits(Exit.MISUSED, "Keep at least one");
        hotblock("snapshot schedule log --every-minutes 60 --keep-last 3").prints("60");
        hotblock("snapshot schedule log --keep-daily 7").prints();
        assertThat(hotblock("snapshot schedule log --json")
                        .prints()
                        .json()
                        .path("keep")
                        .toString())
                .isEqualTo("{\"last\":3,\"daily\":7,\"weekly\":0,\"monthly\":0}");

        Run.of("inspect " + path("vm-hdd")).prints("Snapshot \"two\" (manual)", "locked until", "clone of vm@two");
        assertThat(bundle("")).contains("before-upgrade", "everyMinutes");
        assertThat(bundle(" --mask")).contains("uniqueBytes").doesNotContain("before-upgrade");

        hotblock("snapshot schedule log --remove").prints("no schedule");
        hotblock("snapshot delete log@before-upgrade").exits(Exit.NOT_CONFIRMED, "for good");
        hotblock("snapshot delete log@before-upgrade --yes").prints("Deleted");
    }

    /** All of its text. */
    private String bundle(String flags) throws IOException {
        Path file = folder.resolve(UUID.randomUUID() + ".zip");
        hotblock("support-bundle --output=" + file + flags).prints();
        var text = new StringBuilder();
        try (var zip = new ZipInputStream(Files.newInputStream(file))) {
            while (zip.getNextEntry() != null) {
                text.append(new String(zip.readAllBytes(), StandardCharsets.UTF_8));
            }
        }
        return text.toString();
    }
}
