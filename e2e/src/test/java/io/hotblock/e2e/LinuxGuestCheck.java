package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Linux in QEMU as the appliance's host. Its name keeps it out of `make test`; `make guest-test` runs it. */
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
                    "SCENARIO", "restarts",
                    "INITIATOR", INITIATOR,
                    "TARGET", target,
                    "CHAP_USER", CHAP.get("user"),
                    "CHAP_SECRET", CHAP.get("secret"),
                    "MUTUAL_USER", MUTUAL_CHAP.get("user"),
                    "MUTUAL_SECRET", MUTUAL_CHAP.get("secret"));
            String network = Guest.network(
                    Guest.nbdAt("10.0.2.100", appliance.nbdPort()),
                    Guest.iscsiAt("10.0.2.100", "127.0.0.1", appliance.iscsiPort()));
            try (Guest guest = new Guest(settings, List.of("-nic", network))) {
                restart(guest, appliance, appliance::stop);
                restart(guest, appliance, appliance::kill);
                guest.await("passed");
            } finally {
                System.out.println(appliance.log());
            }
        }
    }

    @Test
    void theManualsMultipathStepsOutliveEachPathAndAKill(@TempDir Path folder) throws Exception {
        try (Appliance appliance =
                Appliance.start(folder, Map.of(), "--data-bind=127.0.0.1", "--data-bind=127.0.0.2")) {
            appliance.addCachedVirtualDisk("vm1", 1024 * MIB, 64 * MIB);
            var export = Map.of("protocols", List.of("iscsi"), "allow", List.of("127.0.0.0/8"));
            String target = appliance
                    .api()
                    .call("PUT", "/virtual-disks/vm1/export", export)
                    .get("iscsiTarget")
                    .asString();
            var settings = Map.of("SCENARIO", "multipath", "INITIATOR", INITIATOR, "TARGET", target);
            var hardware = List.of(
                    "-nic", path("192.168.10", "127.0.0.1", appliance),
                    "-nic", path("192.168.20", "127.0.0.2", appliance));
            try (Guest guest = new Guest(settings, hardware)) {
                restart(guest, appliance, appliance::kill);
                guest.await("passed");
            } finally {
                System.out.println(appliance.log());
            }
        }
    }

    /** A network on which the appliance has the address that the manual gives it. */
    private static String path(String network, String address, Appliance appliance) {
        return Guest.network(
                "net=" + network + ".0/24",
                "host=" + network + ".1",
                Guest.iscsiAt(network + ".2", address, appliance.iscsiPort()));
    }

    private static void restart(Guest guest, Appliance appliance, Api.Step end) throws Exception {
        guest.await("end the appliance");
        end.run();
        guest.proceed();
        guest.await("start the appliance");
        appliance.start();
        guest.proceed();
    }
}
