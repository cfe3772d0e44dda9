package io.hotblock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.hotblock.StorageFixture;
import io.hotblock.engine.Engine;
import io.hotblock.platform.store.Store;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.json.JsonMapper;

class SupportBundleTest extends StorageFixture {
    private static final String TIMEOUT = "hotblock.support.timeout-seconds";
    private static final String STORED = "configuration/stored.json";
    private static final String CHAP = "chap-opensesame";
    private static final String MAIL = "mail-opensesame";
    private static final String HOOK = "/hook-opensesame";

    /** The files of the bundle that the command writes, in their order. */
    private Map<String, String> bundle(String... flags) throws IOException {
        Path file = folder.resolve(UUID.randomUUID() + ".zip");
        var output = new StringWriter();
        String[] line = Stream.concat(
                        Stream.of("support-bundle", "--data-dir=" + box.dataDir(), "--output=" + file),
                        Stream.of(flags))
                .toArray(String[]::new);
        var writer = new PrintWriter(output, true);
        int status = HotblockCommand.commandLine().setOut(writer).setErr(writer).execute(line);
        assertThat(status).as(output.toString()).isZero();
        Map<String, String> files = new LinkedHashMap<>();
        try (var zip = new ZipInputStream(Files.newInputStream(file))) {
            for (var entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                files.put(entry.getName(), new String(zip.readAllBytes(), UTF_8));
            }
        }
        assertThat(files.keySet()).first().isEqualTo("summary.txt");
        assertThat(files.get("summary.txt")).doesNotContain("findings are incomplete");
        return files;
    }

    /** Whether the kernel's logs can be read depends on the machine. */
    private static List<String> filesWithGaps(Map<String, String> bundle) {
        return JsonMapper.shared()
                .readTree(bundle.get("contents.json"))
                .valueStream()
                .filter(listing -> !listing.get("gaps").isEmpty())
                .map(listing -> text(listing, "file"))
                .filter(file -> !file.startsWith("logs/kernel"))
                .toList();
    }

    private Map<Path, String> dataFolder() throws IOException {
        Map<Path, String> files = new TreeMap<>();
        try (Stream<Path> all = Files.walk(box.dataDir())) {
            for (Path file : all.toList()) {
                files.put(file, Files.getLastModifiedTime(file) + " " + Files.size(file));
            }
        }
        return files;
    }

    @Test
    void aBundleExplainsAndBetraysNothingWithTheServiceOrWithout() throws IOException {
        virtualDisk("payroll");
        startEvaluation();
        String ssd = ssd("quick", 64 * MIB);
        succeeded(setCache("payroll", Map.of("ioType", "database", "disks", List.of(ssd))));
        hostIo("payroll", "write -P 0x51 0 2M", "read 0 2M");
        var export = Map.of(
                "protocols",
                List.of("iscsi"),
                "allow",
                List.of("192.0.2.7"),
                "chap",
                Map.of("user", "hostuser", "secret", CHAP));
        box.put("/virtual-disks/payroll/export", export).ok();
        var mail = Map.of(
                "host",
                "localhost",
                "port",
                box.nbdPort(),
                "user",
                "u",
                "password",
                MAIL,
                "from",
                "a@example.com",
                "to",
                List.of("b@example.com"));
        box.put("/alert-channels/mailing", Map.of("email", mail)).ok();
        box.put("/alert-channels/hooking", Map.of("webhook", Map.of("url", "http://127.0.0.1:" + box.nbdPort() + HOOK)))
                .ok();
        String password =
                Files.readString(box.dataDir().resolve("admin.password")).strip();
        LoggerFactory.getLogger(getClass()).warn("Slipped {} {} {} {} {}", CHAP, MAIL, HOOK, password, box.token());
        String[] secrets = {"opensesame", password, box.token(), "$2a$", "QQQQQQQQ", "UVFRUVFR"};
        String[] names = {
            "payroll", "192.0.2.7", "hostuser", "example.com", folder.toString(), text(get("/license"), "serial")
        };

        Map<String, String> plain = bundle();
        assertThat(filesWithGaps(plain)).as(plain.get("summary.txt")).isEmpty();
        assertThat(plain.toString()).contains(names).doesNotContain(secrets);
        assertThat(plain.get("summary.txt"))
                .contains("reads of payroll hit its cache", "The cache is cold", "loopback only");
        assertThat(plain.get("logs/hotblock.log")).contains("Slipped [removed] [removed]");
        assertThat(plain.get("performance/statistics.json")).contains("histogram");
        assertThat(plain.get("hosts/sessions.json")).contains("The host logged out.");
        assertThat(plain.get("machine/threads.txt")).contains("io.hotblock.monitoring.support");

        Map<String, String> masked = bundle("--mask");
        assertThat(masked.toString()).contains(ssd).doesNotContain(secrets).doesNotContain(names);
        String alias = JsonMapper.shared()
                .readTree(masked.get("configuration/virtual-disks.json"))
                .at("/0/name")
                .asString();
        assertThat(masked.get("summary.txt")).contains("reads of " + alias + " hit");
        assertThat(masked.get("audit.json")).contains("/virtual-disks/" + alias + "/export");

        box.restart();
        assertThat(each(get("/support-bundles"), "masked")).containsExactly("true", "false");
        String newest =
                "/support-bundles/" + each(get("/support-bundles"), "id").get(0);
        box.delete(newest).ok();
        refused(box.get(newest + "/archive"), "not-found");
        box.stop();

        Files.delete(path("quick"));
        Map<Path, String> before = dataFolder();
        Map<String, String> stopped = bundle();
        assertThat(dataFolder()).isEqualTo(before);
        assertThat(filesWithGaps(stopped)).as(stopped.get("summary.txt")).isEmpty();
        assertThat(stopped.toString()).doesNotContain(secrets);
        assertThat(stopped.get("summary.txt"))
                .contains("Hotblock was stopped at", ssd + ") cannot be read")
                .doesNotContain("is not at that path");
        assertThat(stopped.get("audit.json")).contains("/virtual-disks/payroll/export");
        assertThat(bundle("--mask").toString()).doesNotContain(names);

        Files.writeString(Store.file(box.dataDir()), "damaged".repeat(2000));
        assertThat(catchThrowable(box::start)).isNotNull();
        before = dataFolder();
        Map<String, String> damaged = bundle("--disk-dir=" + box.diskDir());
        assertThat(dataFolder()).isEqualTo(before);
        assertThat(damaged.get("summary.txt")).contains("The last run failed to start", "The store cannot be read");
        assertThat(damaged.get("disks/labels.json")).contains("payroll-pool");
    }

    @Test
    void aHungLoopAndAFolderThatTakesNothingStillGiveABundle() throws IOException {
        virtualDisk("payroll");
        Files.createFile(box.dataDir().resolve("support"));
        var released = new CompletableFuture<Void>();
        box.bean(Engine.class).loops().get(0).execute(released::join);
        try {
            System.setProperty(TIMEOUT, "3");
            Map<String, String> files = bundle();
            if (!files.get("summary.txt").contains("Engine loop 0")
                    || filesWithGaps(files).contains(STORED)) {
                // A busy machine needs the usual time for what does not hang.
                System.clearProperty(TIMEOUT);
                files = bundle();
            }

            assertThat(files.get("summary.txt"))
                    .contains("Engine loop 0 does not answer", "configuration/pools.json: It did not finish");
            assertThat(files.get(STORED)).contains("payroll-pool");
            assertThat(each(get("/support-bundles"), "saved")).containsExactly("false");
        } finally {
            System.clearProperty(TIMEOUT);
            released.complete(null);
        }
    }
}
