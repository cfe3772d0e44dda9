package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The host's half of {@code e2e/guest/init}. Its name keeps it out of `make test`; `make guest-test` runs it. */
class LinuxGuestCheck {
    private static final String INITIATOR = "iqn.2026-01.test.hotblock:guest";
    private static final Map<String, String> CHAP = Map.of("user", "guest", "secret", "secret-of-guest");
    private static final Map<String, String> MUTUAL_CHAP = Map.of("user", "target", "secret", "secret-of-target");

    @Test
    void linuxKeepsItsFilesAcrossAStopAndAKill(@TempDir Path folder) throws Exception {
        try (Appliance appliance = Appliance.start(folder)) {
            for (String client : List.of("iscsi", "qemu-nbd", "nbd-client")) {
                appliance.addCachedVirtualDisk(client, 1024 * MIB, 64 * MIB);
            }
            var ridesOutCrashes =
                    Map.of("protocols", List.of("nbd"), "allow", List.of("127.0.0.1"), "durableWrites", List.of("nbd"));
            appliance.api().call("PUT", "/virtual-disks/qemu-nbd/export", ridesOutCrashes);
            // A host that carries on after a kill would not learn that its unflushed writes were lost.
            var durable =
                    Map.of("protocols", List.of("nbd"), "allow", List.of("127.0.0.1"), "durableWrites", List.of("nbd"));
            appliance.api().call("PUT", "/virtual-disks/qemu-nbd/export", durable);
            var export = Map.of(
                    "protocols", List.of("iscsi"),
                    "allow", List.of("127.0.0.1"),
                    "initiators", List.of(INITIATOR),
                    "chap", CHAP,
                    "mutualChap", MUTUAL_CHAP);
            String target = appliance
                    .api()
                    .call("PUT", "/virtual-disks/iscsi/export", export)
                    .get("iscsiTarget")
                    .asString();
            var settings = Map.of(
                    "INITIATOR", INITIATOR,
                    "TARGET", target,
                    "CHAP_USER", CHAP.get("user"),
                    "CHAP_SECRET", CHAP.get("secret"),
                    "MUTUAL_USER", MUTUAL_CHAP.get("user"),
                    "MUTUAL_SECRET", MUTUAL_CHAP.get("secret"));
            try (Guest guest = new Guest(appliance.nbdPort(), appliance.iscsiPort(), settings)) {
                for (Api.Step end : List.<Api.Step>of(appliance::stop, appliance::kill)) {
                    guest.await("end the appliance");
                    end.run();
                    guest.proceed();
                    guest.await("start the appliance");
                    appliance.start();
                    guest.proceed();
                }
                guest.await("passed");
            } finally {
                System.out.println(appliance.log());
            }
        }
    }
}
