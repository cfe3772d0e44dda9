package io.hotblock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.PeerFixture;
import io.hotblock.TestAppliance;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ReplicationCommandsTest extends PeerFixture {
    private static Run on(TestAppliance appliance, String line) {
        return Run.of(line + " --data-dir=" + appliance.dataDir());
    }

    @Test
    void leadFromANewPeerToAFailover() throws IOException {
        Path token = Files.writeString(
                folder.resolve("token"),
                on(far, "peer token site").prints("hb_").out());
        assertThat(on(far, "peer fingerprint").prints().out()).matches("(\\p{XDigit}{2}:){31}\\p{XDigit}{2}\\s*");
        on(box, "peer add far %s --peer-token-file %s".formatted(urlOf(far), token))
                .prints("Added the peer far");
        on(box, "peer test far").prints("vault");
        on(box, "peer set far --peer-token-file " + token).prints("127.0.0.1");

        on(box, "replication set vd --peer far --pool vault --rate 1MiB --keep-last 2")
                .prints("vault");
        JsonNode changed = on(box, "replication set vd --rate 0 --keep-daily 3 --json")
                .prints()
                .json();
        assertThat(changed.get("bytesPerSecond").isNull()).isTrue();
        assertThat(changed.get("keep").toString()).contains("\"last\":2", "\"daily\":3");
        on(box, "replication run vd").prints("The replica has replication-");
        on(box, "replication list").prints("vd", "idle");
        on(box, "peer list").prints("far", "vd");

        on(far, "replication replicas").prints("vd", "replication-");
        assertThat(on(far, "replication keep vd --keep-last 1 --json")
                        .prints()
                        .json()
                        .at("/keep/last")
                        .asInt())
                .isOne();
        on(far, "replication promote vd").prints("vd is writable");
        assertThat(on(box, "replication run vd").err()).contains("was promoted");
        on(far, "replication demote vd").prints("vd is a replica");
        on(box, "replication run vd --full").prints("were sent");
        on(box, "replication delete vd").prints("no longer");
        on(box, "peer delete far").prints("Deleted");
    }
}
