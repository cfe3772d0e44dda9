package io.hotblock.e2e.golden;

import static io.hotblock.e2e.Tools.KIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.IscsiClient;
import io.hotblock.e2e.NbdClient;
import io.hotblock.e2e.Tools;
import java.io.IOException;
import java.net.CookieManager;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** This build opens, whole, what each release stored. */
@ParameterizedClass
@MethodSource("archives")
class GoldenImagesTest {
    @Parameter
    Path archive;

    private final Cleanup cleanup = new Cleanup();
    private final HttpClient browser =
            HttpClient.newBuilder().cookieHandler(new CookieManager()).build();
    private Unpacked set;
    private Facts facts;
    private Appliance appliance;
    private Api api;

    static List<Path> archives() throws IOException {
        try (var files = Files.list(Path.of(System.getProperty("hotblock.root"), "e2e/golden"))) {
            return files.filter(file -> file.toString().endsWith(".tar.xz")).toList();
        }
    }

    @BeforeEach
    void unpack(@TempDir Path folder) throws Exception {
        set = cleanup.add(new Unpacked(archive, folder));
        facts = set.facts();
    }

    @AfterEach
    void tidyUp() {
        cleanup.close();
    }

    @Test
    void anUpgradeAfterAKillKeepsEverything() throws Exception {
        set.moveStoreHere();
        assertThat(Files.mismatch(set.folder.resolve("disks/adopted"), set.folder.resolve("contents/adopted")))
                .as("where the adopted disk lacks its dirty data")
                .isNotNegative();
        start();
        checkAllOfTheDataFolder();
        Tools.waitFor(
                "the alert that the release could not send",
                () -> set.webhookCalls.stream().anyMatch(call -> call.body().contains("disk-missing")));
        awaitHealthy("rebuilding");

        // The second start reads what this build has written beside the release's.
        writeToEach();
        appliance.kill();
        appliance.start();
        api = appliance.api();
        checkAllOfTheDataFolder();

        Files.move(set.folder.resolve("away/degraded-1"), set.folder.resolve("disks/degraded-1"));
        awaitHealthy("degraded");
        checkHardDisksAlone();
    }

    @Test
    void withoutTheDataFolderTheDisksAreImportedAndTheBackupIsRestored() throws Exception {
        set.loseDataFolder();
        start();
        // From their labels alone, with no licence: dirty data in an own cache, and in a shared one.
        for (String name : List.of("raid5", "raid10")) {
            JsonNode id = facts.labelled().get("/pools/" + name).get("id");
            api.call("POST", "/imports", Map.of("pool", id));
            api.export(name);
            checkBytes(set.folder.resolve("contents").resolve(name));
        }
        JsonNode first = api.call("POST", "/restores", set.backup()).get("result");
        assertThat(texts(first.get("restored"))).contains("pool raid0", "pool raid1", "pool raid6");
        importTheRest();
        JsonNode second = api.call("POST", "/restores", set.backup()).get("result");
        assertThat(second.get("skipped").findValuesAsString("what"))
                .containsExactlyInAnyOrder(
                        "spare /srv/disks/spare-0 of pool raid1",
                        "a protocol of the export of raid1",
                        "a protocol of the export of raid10");
        checkAllOfTheBackup();
    }

    private void start() throws Exception {
        appliance = cleanup.add(Golden.start(set.folder));
        api = appliance.api();
    }

    private void importTheRest() throws Exception {
        JsonNode found = api.get("/imports");
        for (JsonNode pool : found.get("pools")) {
            boolean lacksADisk = pool.get("name").asString().equals("degraded");
            api.call("POST", "/imports", Map.of("pool", pool.get("id"), "confirm", lacksADisk));
        }
        String path = appliance.diskDir().resolve("adopted").toString();
        JsonNode id = found.at("/adopted/0/id");
        api.call("POST", "/imports", Map.of("adopted", id, "path", path, "exclusive", true, "confirm", true));
    }

    private void checkAllOfTheDataFolder() throws Exception {
        checkAllOfTheBackup();
        Facts.check(api, facts.stored());
        checkFence();
    }

    private void checkAllOfTheBackup() throws Exception {
        Golden.awaitServing(api);
        Facts.check(api, facts.labelled());
        Facts.check(api, facts.backedUp());
        checkIdentifiers();
        checkBytes();
        checkSecrets();
        checkExports();
    }

    /** The release left NBD's writes volatile by default, and served NBD beside CHAP or initiator names. */
    private void checkExports() throws Exception {
        List<String> guarded = List.of("raid1", "raid10");
        for (JsonNode export : api.get("/exports")) {
            String name = export.get("virtualDisk").asString();
            assertThat(texts(export.get("durableWrites"))).as(name).containsExactlyInAnyOrder("iscsi", "nbd");
            String nbdUrl = "nbd://127.0.0.1:%d/%s".formatted(appliance.nbdPort(), name);
            if (guarded.contains(name)) {
                assertThat(texts(export.get("protocols"))).as(name).containsExactly("iscsi");
                assertThatThrownBy(() -> new NbdClient(nbdUrl).close()).as(name).isInstanceOf(IOException.class);
            } else {
                new NbdClient(nbdUrl).close();
            }
        }
        Tools.waitFor(
                "an alert for each export that lost NBD",
                () -> api.get("/alerts")
                        .valueStream()
                        .filter(alert -> alert.get("kind").asString().equals("export-unguarded"))
                        .map(alert -> alert.at("/subject/name").asString())
                        .sorted()
                        .toList()
                        .equals(guarded));
    }

    private void checkIdentifiers() throws Exception {
        try (IscsiClient host = Golden.logIn(appliance, "reserved", Golden.HOLDER_ISID)) {
            assertThat(Golden.identifiers(host)).containsAll(facts.identifiers());
        }
    }

    private void checkBytes() throws Exception {
        assertThat(set.contents()).isNotEmpty();
        for (Path contents : set.contents()) {
            checkBytes(contents);
        }
    }

    private void checkBytes(Path contents) throws Exception {
        Tools.run("qemu-img", "compare", "-f", "raw", "-F", "raw", contents, urlOf(contents));
    }

    private void checkFence() throws Exception {
        byte[] unchanged = Arrays.copyOf(Files.readAllBytes(set.folder.resolve("contents/reserved")), 4 * KIB);
        try (IscsiClient holder = Golden.logIn(appliance, "reserved", Golden.HOLDER_ISID);
                IscsiClient other = Golden.logIn(appliance, "reserved", Golden.HOLDER_ISID + 1)) {
            holder.startWrite(0, unchanged, true);
            holder.nextReply();
            other.startWrite(0, new byte[unchanged.length], true);
            assertThatThrownBy(other::nextReply).as("RESERVATION CONFLICT").hasMessageMatching(".*header 21..0018.*");
        }
        try (var host = new NbdClient("nbd://127.0.0.1:" + appliance.nbdPort() + "/reserved")) {
            assertThatThrownBy(() -> host.write(0, new byte[unchanged.length], true))
                    .as("EPERM")
                    .hasMessageEndingWith("and error 1");
        }
    }

    private void checkSecrets() throws Exception {
        send(request("/pools").header("Authorization", "Bearer " + facts.token()));
        String signIn = "{\"username\": \"olive\", \"password\": \"%s\"}".formatted(Golden.PASSWORD);
        send(request("/session")
                .header("Content-Type", "application/json")
                .header(
                        "X-CSRF-TOKEN",
                        send(request("/session")).get("csrfToken").asString())
                .POST(HttpRequest.BodyPublishers.ofString(signIn)));

        api.call("POST", "/alert-channels/hook/test", null);
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(Golden.WEBHOOK_SECRET.getBytes(UTF_8), mac.getAlgorithm()));
        assertThat(set.webhookCalls).isNotEmpty().allSatisfy(call -> {
            byte[] signature = mac.doFinal(call.body().getBytes(UTF_8));
            assertThat(call.signature()).isEqualTo("sha256=" + HexFormat.of().formatHex(signature));
        });
    }

    /** Over dirty data, clean data, and what was never written. */
    private void writeToEach() throws Exception {
        for (Path contents : set.contents()) {
            if (contents.endsWith("reserved")) {
                continue;
            }
            for (Object target : List.of(contents, urlOf(contents))) {
                Tools.run("qemu-io", "-f", "raw", "-c", "write -P 1 32k 128k", "-c", "write -P 2 2500k 5k", target);
            }
        }
    }

    /** With nothing cached, each byte comes from the hard disks; and a scrub reads the redundancy behind it. */
    private void checkHardDisksAlone() throws Exception {
        for (JsonNode disk : api.get("/virtual-disks")) {
            if (!disk.get("cache").isNull()) {
                api.removeCache(disk.get("name").asString());
            }
        }
        checkBytes();
        for (String pool : List.of("raid0", "raid1", "raid10", "raid5", "raid6", "degraded", "rebuilding")) {
            JsonNode result = scrub(pool);
            assertThat(result.get("checkedBytes").asLong()).as(pool).isPositive();
            assertThat(List.of("mismatchedBytes", "lostBytes", "repairedBytes"))
                    .allSatisfy(count -> assertThat(result.get(count).asLong())
                            .as("%s of %s", count, pool)
                            .isZero());
        }
    }

    /** The images are old enough for scheduled scrubs to start at any moment, and then one of those serves. */
    private JsonNode scrub(String pool) throws Exception {
        Tools.waitFor("a scrub of " + pool, () -> {
            try {
                api.call("POST", "/pools/" + pool + "/scrubs", null);
                return true;
            } catch (AssertionError refusal) {
                assertThat(refusal).hasMessageContaining("\"busy\"");
                return false;
            }
        });
        return api.get("/pools/" + pool).at("/scrub/last");
    }

    private void awaitHealthy(String pool) throws Exception {
        Tools.waitFor(
                "the pool " + pool + " to be whole",
                () -> api.get("/pools/" + pool).get("state").asString().equals("online"));
    }

    private String urlOf(Path contents) throws Exception {
        JsonNode export = api.get("/virtual-disks/" + contents.getFileName() + "/export");
        if (export.get("iscsiUrl").isNull()) {
            return export.get("nbdUrl").asString();
        }
        String account = export.get("chap").isNull() ? "" : Golden.CHAP_USER + "%" + Golden.CHAP_SECRET + "@";
        return export.get("iscsiUrl").asString().replace("://", "://" + account);
    }

    private HttpRequest.Builder request(String route) {
        return HttpRequest.newBuilder(URI.create(appliance.baseUrl() + "/api/v1" + route));
    }

    private JsonNode send(HttpRequest.Builder request) throws Exception {
        var reply = browser.send(request.build(), HttpResponse.BodyHandlers.ofString());
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
        return JsonMapper.shared().readTree(reply.body());
    }

    private static List<String> texts(JsonNode array) {
        return array.valueStream().map(JsonNode::asString).toList();
    }
}
