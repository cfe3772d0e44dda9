package io.hotblock.e2e.golden;

import static io.hotblock.e2e.Tools.KIB;
import static io.hotblock.e2e.Tools.MIB;
import static io.hotblock.e2e.golden.Golden.HOME;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.IscsiClient;
import io.hotblock.e2e.NbdClient;
import io.hotblock.e2e.Tools;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Has a release write a set of {@link Golden} images. {@code e2e/golden/write} runs it, and packs what it leaves. */
public final class GoldenWriter {
    private static final int SIZE_BYTES = 3 * MIB;
    private static final List<String> WRITE_BACK = List.of("raid5", "adopted", "raid6", "raid10");
    private static final Path SCRATCH = HOME.resolve("scratch");
    private static final Path SLOW_DISK = SCRATCH.resolve("disk");

    private final Map<String, Contents> contents = new TreeMap<>();
    private final Appliance appliance;
    private Api api;

    private GoldenWriter(Appliance appliance) {
        this.appliance = appliance;
        api = appliance.api();
    }

    public static void main(String[] unused) throws Exception {
        Files.createDirectory(SCRATCH);
        Tools.run(
                Appliance.LAUNCHER,
                "license",
                "keygen",
                "--private-key=" + SCRATCH.resolve("vendor.key"),
                "--public-key=" + HOME.resolve("vendor.pem"));
        Path slow;
        try (Cleanup cleanup = new Cleanup()) {
            slow = mountSlowDisk(cleanup);
            new GoldenWriter(cleanup.add(Golden.start(HOME))).write(slow);
        }
        Files.move(SLOW_DISK, slow);
    }

    private void write(Path slowDisk) throws Exception {
        installLicence();
        JsonNode token = addPeopleAndChannels();
        addStorage();
        for (var each : contents.entrySet()) {
            try (var host = new NbdClient(api.export(each.getKey()))) {
                each.getValue().fill(host);
            }
        }
        addCaches();

        appliance.stop();
        Files.move(
                appliance.diskDir().resolve("degraded-1"),
                Files.createDirectory(HOME.resolve("away")).resolve("degraded-1"));
        appliance.start();
        api = appliance.api();
        Golden.awaitServing(api);
        Tools.waitFor(
                "an alert that cannot be sent",
                () -> api.get("/alert-channels/hook").at("/delivery/waiting").asInt() > 0);

        for (var each : contents.entrySet()) {
            try (var host = new NbdClient(api.export(each.getKey()))) {
                each.getValue().change(host);
            }
            each.getValue().saveIn(HOME.resolve("contents"));
        }
        guardExports();
        List<String> identifiers = reserve();
        startRebuild(slowDisk);
        JsonMapper.shared().writeValue(HOME.resolve("facts.json"), facts(identifiers, token));
        Files.writeString(
                HOME.resolve("backup.json"), api.send("POST", "/backups", null).body());

        for (String name : WRITE_BACK) {
            assertThat(api.statistic(name, "dirtyBytes")).as(name).isGreaterThan(64 * KIB);
        }
        assertThat(api.get("/pools/degraded").get("state").asString()).isEqualTo("degraded");
        assertThat(api.get("/pools/rebuilding").get("state").asString()).isEqualTo("rebuilding");
        appliance.kill();
    }

    private void installLicence() throws Exception {
        String licence = Tools.run(
                Appliance.LAUNCHER,
                "license",
                "issue",
                "--private-key=" + SCRATCH.resolve("vendor.key"),
                "--serial=" + api.get("/license").get("serial").asString(),
                "--licensee=Golden Müller & Co",
                "--expires=2999-12-31");
        api.call("PUT", "/license", JsonMapper.shared().readTree(licence));
    }

    /** Returns a token. */
    private JsonNode addPeopleAndChannels() throws Exception {
        api.call("POST", "/users", Map.of("name", "olive", "role", "support", "password", Golden.PASSWORD));
        String url = "http://127.0.0.1:" + Golden.WEBHOOK_PORT + "/alerts";
        api.call("PUT", "/alert-channels/hook", Map.of("webhook", Map.of("url", url, "secret", Golden.WEBHOOK_SECRET)));
        var email = Map.of(
                "host",
                "127.0.0.1",
                "port",
                Golden.MAIL_PORT,
                "user",
                "golden",
                "password",
                Golden.PASSWORD,
                "from",
                "golden@example.com",
                "to",
                List.of("ops@example.com"));
        api.call("PUT", "/alert-channels/mail", Map.of("email", email, "leastSeverity", "critical"));
        return api.call("POST", "/tokens", Map.of("name", "monitoring", "role", "viewer"));
    }

    private void addStorage() throws Exception {
        addPool("raid0", "raid0", 24, 28);
        addPool("raid1", "raid1", 24, 24);
        addPool("raid10", "raid10", 24, 24, 24, 24);
        addPool("raid5", "raid5", 24, 24, 24);
        addPool("raid6", "raid6", 24, 24, 24, 24);
        addPool("degraded", "raid6", 24, 24, 24, 24, 24);
        addPool("rebuilding", "raid5", 24, 24, 24);
        api.call("PATCH", "/pools/raid1", Map.of("spares", disks("spare", "hdd", 24), "scrubEveryDays", 7));

        // It grows past a neighbour, and past the end of the smaller disk.
        api.call("POST", "/virtual-disks", Map.of("name", "reserved", "pool", "raid0", "sizeBytes", MIB));
        long restBytes = api.get("/pools/raid0").get("freeBytes").asLong() - 2 * MIB;
        api.call("POST", "/virtual-disks", Map.of("name", "unexported", "pool", "raid0", "sizeBytes", restBytes));
        api.call("PATCH", "/virtual-disks/reserved", Map.of("sizeBytes", SIZE_BYTES));
        contents.put("reserved", new Contents("reserved", SIZE_BYTES));

        String own = appliance.addFileDisk("adopted", SIZE_BYTES, "hdd");
        api.call("POST", "/virtual-disks", Map.of("name", "adopted", "adoptDisk", own, "exclusive", true));
        contents.put("adopted", new Contents("adopted", SIZE_BYTES));
    }

    /** With a virtual disk of the same name. */
    private void addPool(String name, String raid, int... sizesMib) throws Exception {
        api.call("POST", "/pools", Map.of("name", name, "raid", raid, "disks", disks(name, "hdd", sizesMib)));
        api.call("POST", "/virtual-disks", Map.of("name", name, "pool", name, "sizeBytes", SIZE_BYTES));
        contents.put(name, new Contents(name, SIZE_BYTES));
    }

    private List<String> disks(String name, String media, int... sizesMib) throws Exception {
        List<String> ids = new ArrayList<>();
        for (int sizeMib : sizesMib) {
            ids.add(appliance.addFileDisk(name + "-" + ids.size(), (long) sizeMib * MIB, media));
        }
        return ids;
    }

    private void addCaches() throws Exception {
        List<String> through = disks("through", "ssd", 32);
        api.call("PUT", "/disks/" + through.get(0) + "/rating", Map.of("terabytesWritten", 600));
        api.setCache("raid1", Map.of("ioType", "database", "disks", through));
        writeBack("raid5", Map.of("ioType", "adaptive", "disks", disks("mirror", "ssd", 32, 32), "mirror", true));
        writeBack(
                "adopted",
                Map.of("ioType", "file-system", "disks", disks("lone", "ssd", 32), "acceptUnprotected", true));
        api.call(
                "POST",
                "/shared-caches",
                Map.of("name", "fast", "disks", disks("shared", "ssd", 96, 96), "mirror", true));
        writeBack("raid6", Map.of("ioType", "adaptive", "sharedCache", "fast", "minShareBytes", 8 * MIB));
        writeBack("raid10", Map.of("ioType", "web-service", "sharedCache", "fast"));
        for (String name : List.of("raid1", "raid6")) {
            var pins = Map.of("ranges", List.of(Map.of("offsetBytes", MIB, "lengthBytes", MIB)));
            api.call("PUT", "/virtual-disks/" + name + "/ssd-cache/pins", pins);
        }
    }

    /** So slowly that the data stays dirty. */
    private void writeBack(String name, Map<String, Object> settings) throws Exception {
        var all = new HashMap<>(settings);
        all.putAll(Map.of("mode", "write-back", "writeBackBytesPerSecond", 1));
        api.setCache(name, all);
    }

    private void guardExports() throws Exception {
        api.exportOverIscsiToo("reserved");
        guard("raid1", "chap", Map.of("user", Golden.CHAP_USER, "secret", Golden.CHAP_SECRET));
        guard("raid10", "initiators", List.of("iqn.2008-11.org.linux-kvm"));
    }

    private void guard(String name, String field, Object guard) throws Exception {
        var export = Map.of("protocols", List.of("iscsi", "nbd"), "allow", List.of("127.0.0.0/8"), field, guard);
        api.call("PUT", "/virtual-disks/" + name + "/export", export);
    }

    /** Returns the identifiers that the host saw. */
    private List<String> reserve() throws Exception {
        long key = 0x601d;
        byte register = 0;
        byte reserve = 1;
        try (IscsiClient host = Golden.logIn(appliance, "reserved", Golden.HOLDER_ISID)) {
            reserveOut(host, register, 0, key);
            reserveOut(host, reserve, key, 0);
            return Golden.identifiers(host);
        }
    }

    private static void reserveOut(IscsiClient host, byte action, long key, long newKey) throws Exception {
        byte writeExclusive = 1;
        byte[] keys = ByteBuffer.allocate(24).putLong(key).putLong(newKey).array();
        host.startWriting(new byte[] {0x5f, action, writeExclusive, 0, 0, 0, 0, 0, (byte) keys.length, 0}, keys);
        host.nextReply();
    }

    private void startRebuild(Path slowDisk) throws Exception {
        String replacement = api.addDisk(slowDisk, "hdd");
        String old = api.get("/pools/rebuilding").at("/disks/2").asString();
        api.send("POST", "/pools/rebuilding/replacements", Map.of("old", old, "new", replacement));
        Tools.waitFor(
                "the rebuild",
                () -> api.get("/pools/rebuilding").get("state").asString().equals("rebuilding"));
    }

    /** Its rebuild lasts until the kill. */
    private static Path mountSlowDisk(Cleanup cleanup) throws Exception {
        Path socket = SCRATCH.resolve("socket");
        Tools.spawn(
                cleanup,
                "nbdkit",
                "-f",
                "--log=null",
                "-U",
                socket,
                "--filter=delay",
                "file",
                Tools.sparseFile(SLOW_DISK, 24 * MIB),
                "delay-write=3");
        Tools.waitFor("nbdkit", () -> Files.exists(socket));
        return Tools.mountThroughFuse(cleanup, HOME.resolve("disks/slow"), "nbd+unix:///?socket=" + socket);
    }

    private Facts facts(List<String> identifiers, JsonNode token) throws Exception {
        var facts = new Facts(
                new TreeMap<>(),
                new TreeMap<>(),
                new TreeMap<>(),
                identifiers,
                token.get("secret").asString());
        for (JsonNode pool : api.get("/pools")) {
            String route = "/pools/" + pool.get("name").asString();
            Facts.note(api, facts.labelled(), route, "id", "raid", "disks", "capacityBytes", "freeBytes");
            Facts.note(api, facts.backedUp(), route, "scrubEveryDays");
            Facts.note(api, facts.stored(), route, "spares");
        }
        for (JsonNode disk : api.get("/virtual-disks")) {
            String route = "/virtual-disks/" + disk.get("name").asString();
            Facts.note(api, facts.labelled(), route, "id", "pool", "sizeBytes", "exclusive", "state");
            if (!disk.get("cache").isNull()) {
                noteCache(facts, route + "/ssd-cache");
            }
        }
        for (String name : contents.keySet()) {
            String route = "/virtual-disks/" + name + "/export";
            Facts.note(api, facts.backedUp(), route, "allow", "readOnly", "initiators", "chap", "iscsiTarget");
        }
        Facts.note(api, facts.labelled(), "/shared-caches/fast", "id", "disks", "mirror", "capacityBytes", "state");
        Facts.note(api, facts.backedUp(), "/license", "serial", "state", "licensee", "features", "expires");
        Facts.note(api, facts.backedUp(), "/users/olive", "role");
        Facts.note(api, facts.stored(), "/tokens/" + token.get("id").asString(), "name", "owner", "role", "expires");
        Facts.note(api, facts.backedUp(), "/alert-channels/hook", "leastSeverity", "webhook");
        Facts.note(api, facts.backedUp(), "/alert-channels/mail", "leastSeverity", "email");
        // The subject comes from the key, which hosts trust.
        Facts.note(api, facts.stored(), "/tls-certificate", "subject");
        Facts.note(api, facts.stored(), "/virtual-disks/reserved/reservations", "reservation", "registrations");
        return facts;
    }

    private void noteCache(Facts facts, String route) throws Exception {
        Facts.note(api, facts.labelled(), route + "/pins", "ranges");
        Facts.note(
                api,
                facts.labelled(),
                route,
                "state",
                "ioType",
                "mode",
                "disks",
                "mirror",
                "sharedCache",
                "minShareBytes",
                "writeBackBytesPerSecond");
    }
}
