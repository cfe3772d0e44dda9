package io.hotblock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.StorageFixture;
import io.hotblock.cli.client.Exit;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class RestCommandsTest extends StorageFixture {
    /** "@" stands for the folder of disks. */
    private Run hotblock(String line) {
        return Run.of(line.replace("@", box.diskDir() + "/") + " --data-dir=" + box.dataDir());
    }

    @Test
    void leadFromBareDisksToACachedExportAndThroughItsUpkeep() throws IOException {
        List.of("a", "b", "c", "s1", "s2", "s3").forEach(name -> file(name, 64 * MIB));
        fileWithData("used");
        Files.createSymbolicLink(folder.resolve("link"), path("b"));
        hotblock("disk candidates").prints("/s3", "64.0 MiB");
        hotblock("disk add @a @b @c @used --media hdd").prints("unused, blank", "unused, foreign");
        hotblock("disk add @s1 @s2 @s3 --media ssd").prints("ssd");
        hotblock("pool create tank --raid raid1 @a @../link").prints("Made the pool tank");
        hotblock("virtual-disk create vm --pool tank --size 16MiB").prints("16.0 MiB");
        hotblock("virtual-disk grow vm --by 8M").prints("24.0 MiB");
        hotblock("virtual-disk limit vm --iops 4321 --rate 50MiB").prints("4321", "50.0 MiB");
        hotblock("virtual-disk limit vm --iops 0").exits(Exit.MISUSED, "--iops");
        assertThat(hotblock("virtual-disk limit vm --none --json")
                        .prints()
                        .json()
                        .path("limits")
                        .hasNonNull("iops"))
                .isFalse();
        hotblock("virtual-disk bottlenecks").prints("No virtual disk is waiting");

        caches();
        exports();
        repairs();
        backups();
        sharedCaches();

        hotblock("virtual-disk delete vm").exits(Exit.NOT_CONFIRMED, "lost for good", "--yes");
        hotblock("pool delete tank").exits(Exit.REFUSED);
        hotblock("virtual-disk delete vm --yes").prints("Deleted");
        hotblock("pool delete tank").prints("Deleted");
        hotblock("disk remove @b").prints("no longer");
        assertThat(hotblock("pool list --json").prints().json()).isEmpty();

        hotblock("virtual-disk create old --adopt @a --exclusive").prints("64.0 MiB");
        assertThat(hotblock("virtual-disk set old --no-exclusive --json")
                        .prints()
                        .json()
                        .get("exclusive")
                        .asBoolean())
                .isFalse();
        hotblock("disk set @c --media ssd").prints("ssd");
    }

    private void caches() {
        hotblock("cache preview vm --ssd @s1").exits(Exit.REFUSED, "Refused: ");
        Run refused = hotblock("cache set vm --ssd @s1 --json").exits(Exit.REFUSED, "license evaluate");
        assertThat(text(refused.json(), "code")).isEqualTo("license-required");
        hotblock("license evaluate").prints("evaluation");
        hotblock("cache set vm --ssd @s1 --ssd @s2 --mirror --io-type database --size 32MiB")
                .prints("database");
        hotblock("cache preview vm --mode write-back").prints("Allowed", "2.4 TB");
        hotblock("cache set vm --dirty-limit-percent 200").exits(Exit.MISUSED, "hotblock: --dirty-limit-percent must");
        hotblock("cache set vm --io-type custom --block-bytes 3 --sub-block-bytes 4k --populate-on-read 1"
                        + " --populate-on-write 1")
                .exits(Exit.MISUSED, "block size must be 1, 2");
        hotblock("cache set vm --mode write-back").prints("database, write-back");
        hostIo("vm", "write -P 7 0 64k");
        hotblock("cache set vm --remove-ssd @s1 --add-ssd @s3").prints("write-back");
        hotblock("cache write-back vm").prints("written back");
        JsonNode cache = get(cacheOf("vm"));
        assertThat(cache.get("dirtyBytes").asLong()).isZero();
        assertThat(cache.get("sizeBytes").asLong()).isEqualTo(32 * MIB);
        assertThat(hotblock("cache list").prints("/s2", "/s3").out()).doesNotContain("/s1");
        hotblock("cache show vm").prints("Dirty limit percent");
        hotblock("virtual-disk stats vm").prints("64.0 KiB");

        String job =
                hotblock("cache warm vm --rate 4KiB --no-wait").prints().out().strip();
        hotblock("job list --active").prints(job);
        hotblock("job cancel " + job).prints();
        hotblock("job wait " + job).exits(Exit.JOB_FAILED, "cancelled");
        hotblock("job show " + job).prints("warm");
    }

    private void exports() throws IOException {
        hotblock("export delete vm").prints();
        hotblock("export set vm --read-only").exits(Exit.MISUSED, "--allow");
        hotblock("export set vm --protocol iscsi --allow 127.0.0.1 --mutual-chap-user box")
                .exits(Exit.MISUSED, "--chap-user");
        Files.writeString(folder.resolve("secret"), "\ufeffsecret-of-the-host \r\n");
        hotblock("export set vm --protocol iscsi --allow 127.0.0.1 --chap-user host --chap-secret-file @../secret")
                .prints("iscsi://");
        JsonNode export = hotblock("export set vm --read-only --also-allow 127.0.0.2 --json")
                .prints()
                .json();
        assertThat(export.get("allow")).hasSize(2);
        assertThat(export.get("readOnly").asBoolean()).isTrue();
        assertThat(run("iscsi-inq", text(export, "iscsiUrl").replace("//", "//host%secret-of-the-host@")))
                .contains("DIRECT_ACCESS");
        hotblock("export set vm --no-read-only --no-chap --protocol nbd,iscsi").prints("nbd://");
        assertThat(hotblock("export list").prints().out()).containsPattern("vm +nbd, iscsi +no +- ");
    }

    private void repairs() throws IOException {
        hotblock("status").prints("ok", "tank", "write-back");
        hotblock("pool replace tank @a @used").exits(Exit.REFUSED, "--wipe");
        hotblock("pool replace tank @a @used --wipe").exits(Exit.NOT_CONFIRMED, "used will be overwritten");
        assertThat(Files.readString(path("used"), StandardCharsets.ISO_8859_1).substring(0, 4))
                .isEqualTo("ZZZZ");
        hotblock("pool replace tank @a @used --wipe --yes").prints("rebuilt");
        hotblock("pool scrub tank").prints("Checked");
        hotblock("pool set tank --add-spare @c --scrub-every-days 9").prints("/c");
        hotblock("pool set tank --remove-spare @c").prints();
        assertThat(get("/pools/tank").get("spares")).isEmpty();
        assertThat(get("/pools/tank").get("scrubEveryDays").asInt()).isEqualTo(9);
        hostIo("vm", "read -P 7 0 64k");
    }

    private void backups() throws IOException {
        hotblock("backup @../backup.json").prints("Saved");
        assertThat(Files.getPosixFilePermissions(folder.resolve("backup.json")))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));
        hotblock("backup @").exits(Exit.MISUSED, "no plain file");
        hotblock("export delete vm").prints();
        hotblock("restore @../secret").exits(Exit.MISUSED);
        hotblock("restore @../backup.json").prints("Restored: ");
        hotblock("export show vm").prints("nbd://");
    }

    private void sharedCaches() {
        hotblock("cache remove vm").prints("Removed");
        hotblock("cache shared create fast @s1").prints("Made");
        hotblock("cache set vm --shared fast --max-share 16MiB").prints("adaptive");
        hotblock("cache set vm --io-type web-service").prints("web-service");
        hotblock("cache shared set fast --add-ssd @s2").prints("/s2", "web-service", "16.0 MiB");
        hotblock("cache shared set fast --mirror --size 40MiB").prints("40.0 MiB");
        hotblock("cache set-default tank").exits(Exit.MISUSED, "--shared");
        hotblock("cache set-default tank --shared fast").prints("cached in fast");
        hotblock("cache set-default tank --mode write-back").prints("adaptive, write-back");
        hotblock("cache shared set fast --no-mirror").exits(Exit.MISUSED, "--accept-unprotected");
        hotblock("virtual-disk create more --pool tank --size 1MiB").prints("Made");
        hotblock("cache show more").prints("fast", "write-back");
        hotblock("virtual-disk delete more --yes").prints("Deleted");
        hotblock("cache remove-default tank").prints("no cache");
        hotblock("cache set vm --ssd @s3").prints();
        hotblock("cache shared delete fast").prints("Deleted");
        hotblock("cache preview vm --new-shared wide --min-share 1GB")
                .exits(Exit.REFUSED, "Lower the minimum share", "2.4 TB");
        hotblock("cache set vm --new-shared wide --add-ssd @s1").prints();
        hotblock("cache shared show wide").prints("/s1", "/s3", "vm");
    }

    @Test
    void tellWhatIsWrongSafelyAndGuardTheToken() throws Exception {
        String id = hdd("a\033[2J\u202eb");
        assertThat(hotblock("disk list").prints("\\u001b[2J").out()).doesNotContain("\033", "\u202e");
        assertThat(hotblock("disk show " + id.substring(0, 8) + " --json")
                        .prints(id)
                        .out())
                .matches("[ -~\n]+");
        hotblock("disk show @none").exits(Exit.NOT_FOUND, "disk add");
        hotblock("cache set none --ssd " + id).exits(Exit.NOT_FOUND, "no virtual disk");
        hotblock("pool show gr\ufffdn").exits(Exit.MISUSED, "UTF-8");
        hotblock("virtual-disk create v --pool p --adopt " + id).exits(Exit.MISUSED, "--pool", "--adopt");
        hotblock("pool show ../users").exits(Exit.MISUSED);
        hotblock("pool create p --raid raid7 " + id).exits(Exit.MISUSED, "raid");

        String url = Files.readString(box.dataDir().resolve("url")).strip();
        hotblock("alert list --url=" + url + "/api/v1/").prints("no alerts");
        hotblock("status --url=" + url.replace("127.0.0.1", "localhost")).exits(Exit.NOT_ALLOWED, "--token-file");
        Files.writeString(folder.resolve("token"), "wrong\n");
        hotblock("status --token-file=@../token").exits(Exit.NOT_ALLOWED, "unknown");
        aLostReplyIsAskedForAgain(URI.create(url).getPort());

        hdd("spare");
        Files.delete(path("spare"));
        Awaitility.await().untilAsserted(() -> hotblock("status").exits(Exit.NEEDS_ATTENTION, "spare is missing"));
        Awaitility.await().until(() -> !get("/alerts").isEmpty());
        assertThat(hotblock("status").out()).containsOnlyOnce("spare is missing");
        box.stop();
        hotblock("status").exits(Exit.UNREACHABLE, "No Hotblock is running");
    }

    private void aLostReplyIsAskedForAgain(int port) throws Exception {
        pool("gone", hdd("gone")).ok();
        Path token = box.dataDir().resolve("admin.token");
        try (var relay = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
            var relaying = CompletableFuture.runAsync(
                    () -> {
                        relayOnce(relay, port, false);
                        relayOnce(relay, port, true);
                    },
                    task -> new Thread(task).start());
            // A second deletion would find no pool.
            hotblock("pool delete gone --url=http://127.0.0.1:%d --token-file=%s"
                            .formatted(relay.getLocalPort(), token))
                    .prints("Deleted");
            relaying.join();
        }
        assertThat(get("/pools")).isEmpty();
    }

    /** Passes on a request that has no body. */
    private static void relayOnce(ServerSocket relay, int port, boolean passReply) {
        try (Socket client = relay.accept();
                var service = new Socket(InetAddress.getLoopbackAddress(), port)) {
            var head = new StringBuilder();
            while (head.indexOf("\r\n\r\n") < 0) {
                head.append((char) client.getInputStream().read());
            }
            head.insert(head.length() - 2, "Connection: close\r\n");
            service.getOutputStream().write(head.toString().getBytes(StandardCharsets.US_ASCII));
            byte[] reply = service.getInputStream().readAllBytes();
            client.getOutputStream().write(reply, 0, passReply ? reply.length : 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void growAPoolAndRenameAndMoveAThinDisk() {
        List.of("a", "b", "c", "d", "e").forEach(name -> file(name, 64 * MIB));
        hotblock("disk add @a @b @c @d @e --media hdd").prints();
        hotblock("pool create tank --raid raid1 @a @b").prints();
        hotblock("virtual-disk create vm --pool tank --size 1GiB --thin").prints("1.0 GiB");
        hostIo("vm", "write -P 7 0 3M");
        hotblock("virtual-disk list").prints("USED", "3.0 MiB");
        hotblock("virtual-disk set vm").exits(Exit.MISUSED, "--thin");
        hotblock("virtual-disk set vm --no-thin").exits(Exit.REFUSED, "free");

        hotblock("pool add-group tank --raid raid0 @c").exits(Exit.REFUSED, "--accept-unprotected");
        hotblock("pool add-group tank --raid raid0 @c --accept-unprotected").prints("now has");
        hotblock("pool list").prints("raid1+raid0");
        hotblock("pool show tank").prints("Groups:", "CHECKSUM ERRORS", "100%");
        hotblock("pool remove-group tank " + get("/pools/tank").at("/groups/0/id"))
                .prints("disks are free");

        hotblock("pool spares").prints("No spare");
        hotblock("pool spares --add @d").prints("/d");
        hotblock("pool spares --remove @d").prints("No spare");

        hotblock("virtual-disk rename vm db").prints("Hosts know it as vm");
        hotblock("pool create other --raid raid0 @e").prints();
        hotblock("virtual-disk move db --pool other").prints("now in the pool other");
        hotblock("pool discard-move-remains tank " + UUID.randomUUID()).exits(Exit.NOT_CONFIRMED, "only copy");
        hostIo("db", "read -P 7 0 3M");
        assertThat(get("/audit").toString())
                .contains("Add a RAID group", "Remove a RAID group", "Move a virtual disk", "name: \\\"db\\\"");
    }
}
