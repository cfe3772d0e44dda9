package io.hotblock.hosts.iscsi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.TestAppliance.Reply;
import io.hotblock.hosts.nbd.RawClient;
import io.hotblock.platform.log.LogFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HostHistoryTest extends LoginFixture {
    private static final Map<String, ?> BOTH =
            Map.of("protocols", List.of("nbd", "iscsi"), "allow", List.of("127.0.0.1"));

    private void awaitNewest(String... expected) {
        await().untilAsserted(() -> assertThat(appliance
                        .get("/host-sessions?limit=" + expected.length)
                        .ok()
                        .valueStream()
                        .map(event -> String.join(
                                        " ",
                                        event.get("protocol").asString(),
                                        event.get("address").asString(),
                                        event.get("kind").asString(),
                                        event.get("reason").asString(""))
                                .strip()))
                .containsExactly(expected));
    }

    @Test
    void aDisconnectHasItsReason() throws IOException {
        exportWith(BOTH);
        try (RawClient host = attach()) {
            host.disconnect();
        }
        awaitNewest("nbd 127.0.0.1 disconnected The host logged out.", "nbd 127.0.0.1 connected");
        try (RawClient host = attach()) {
            host.read(0, 512);
            host.vanish();
        }
        awaitNewest("nbd 127.0.0.1 disconnected The connection was reset, or the host stopped answering.");
        logIn(connect()).close();
        awaitNewest("iscsi 127.0.0.1 disconnected The host closed the connection without logging out.");
        logIn(connect());
        appliance.delete(exportPath()).ok();
        awaitNewest("iscsi 127.0.0.1 disconnected The export was deleted.", "iscsi 127.0.0.1 connected");
        exportWith(BOTH);
    }

    @Test
    void aRefusalHasItsCauseAndCountsOnce() throws IOException {
        exportWith(BOTH);
        connect("127.0.0.5", FIRST_BIND).login(LoginClient.TO_FULL_FEATURE, introduction());
        for (String asked : List.of(name, name, "no\nsuch")) {
            try (RawClient host = connectFrom("127.0.0.5").greet()) {
                host.info(RawClient.OPT_GO, asked).optionReply();
            }
        }
        String barred = " 127.0.0.5 refused Virtual disk " + name + " is not exported to this address.";
        awaitNewest("nbd 127.0.0.5 refused There is no such virtual disk.", "nbd" + barred, "iscsi" + barred);

        Reply first = appliance.get("/host-sessions?limit=1");
        assertThat(first.ok().at("/0/virtualDisk").asString()).isEqualTo("no?such");
        String next = first.headers().firstValue("Link").orElseThrow().replaceAll("</api/v1(.*)>.*", "$1");
        assertThat(appliance.get(next).ok().at("/0/virtualDisk").asString()).isEqualTo(name);
    }

    @Test
    void itSurvivesARestartAndTellsOfAKill() throws IOException {
        exportWith(BOTH);
        logIn(connect());
        try (RawClient host = attach()) {
            host.read(0, 512);
        }
        String left = "nbd 127.0.0.1 disconnected The host closed the connection without logging out.";
        awaitNewest(left);
        appliance.stop();
        // A kill would have cut the file short, here within the iSCSI host's disconnect.
        Path file = LogFolder.of(appliance.dataDir()).hostSessions().path();
        String lines = Files.readString(file);
        Files.writeString(file, lines.substring(0, lines.length() - 20));
        appliance.start();

        awaitNewest(
                "iscsi 127.0.0.1 disconnected No end was recorded before this start: "
                        + "Hotblock was killed, crashed or lost power.",
                left,
                "nbd 127.0.0.1 connected");
    }
}
