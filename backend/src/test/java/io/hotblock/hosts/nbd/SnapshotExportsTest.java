package io.hotblock.hosts.nbd;

import static io.hotblock.hosts.nbd.RawClient.ACK;
import static io.hotblock.hosts.nbd.RawClient.BLOCK_STATUS;
import static io.hotblock.hosts.nbd.RawClient.EINVAL;
import static io.hotblock.hosts.nbd.RawClient.EPERM;
import static io.hotblock.hosts.nbd.RawClient.ERR_INVALID;
import static io.hotblock.hosts.nbd.RawClient.ERR_TLS_REQD;
import static io.hotblock.hosts.nbd.RawClient.ERR_TOO_BIG;
import static io.hotblock.hosts.nbd.RawClient.ERR_UNKNOWN;
import static io.hotblock.hosts.nbd.RawClient.OPT_EXPORT_NAME;
import static io.hotblock.hosts.nbd.RawClient.OPT_GO;
import static io.hotblock.hosts.nbd.RawClient.OPT_INFO;
import static io.hotblock.hosts.nbd.RawClient.OPT_LIST;
import static io.hotblock.hosts.nbd.RawClient.OPT_LIST_META_CONTEXT;
import static io.hotblock.hosts.nbd.RawClient.OPT_SET_META_CONTEXT;
import static io.hotblock.hosts.nbd.RawClient.OPT_STRUCTURED_REPLY;
import static io.hotblock.hosts.nbd.RawClient.REQ_ONE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.engine.BlockingIo;
import io.hotblock.engine.EngineException;
import io.hotblock.engine.VirtualDiskHandle;
import io.hotblock.hosts.export.ExportFixture;
import io.hotblock.hosts.export.HostAccess;
import io.hotblock.hosts.export.HostSession;
import io.hotblock.hosts.export.Leaks;
import io.hotblock.hosts.nbd.RawClient.Chunk;
import io.hotblock.hosts.nbd.RawClient.OptionReply;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Snapshots as {@code NAME@SNAPSHOT}, and block status. */
class SnapshotExportsTest extends ExportFixture {
    private static final int PAGE = 4096;
    private static final String HOLES = "base:allocation";
    private static final String SINCE = "qemu:dirty-bitmap:";

    private record Extent(long lengthBytes, int flags) {}

    @Test
    void aSnapshotIsReadOnlyAndKeepsItsDataAndSize() throws IOException {
        write(0, noise(PAGE, 1));
        snapshot("one");
        write(0, noise(PAGE, 2));
        appliance.patch(diskPath(), Map.of("sizeBytes", 2 * SIZE_BYTES)).ok();
        try (var leaks = new Leaks(appliance);
                RawClient host = negotiate()) {
            // The request comes early, and must wait while the snapshot is being opened.
            host.option(OPT_EXPORT_NAME, (name + "@one").getBytes(UTF_8))
                    .request(RawClient.READ, 0, 7, 0, PAGE)
                    .send();
            ByteBuffer announced = ByteBuffer.wrap(host.receive(10));
            assertThat(announced.getLong()).isEqualTo(SIZE_BYTES);
            assertThat(announced.getShort() & 2).as("READ_ONLY").isNotZero();
            assertThat(host.errorOf(7)).isZero();
            assertThat(host.receive(PAGE)).isEqualTo(noise(PAGE, 1));
            assertThat(host.write(0, noise(PAGE, 3))).isEqualTo(EPERM);
            assertThat(host.call(RawClient.TRIM, 0, 0, MIB)).isEqualTo(EPERM);
            assertThat(host.call(RawClient.FLUSH, 0, 0, 0)).isZero();
            assertThat(host.call(RawClient.READ, 0, SIZE_BYTES, PAGE)).isEqualTo(EINVAL);
            assertThat(connections().findValuesAsString("snapshot")).containsExactly("one");
            assertThat(appliance.get("/host-sessions").ok().findValuesAsString("snapshot"))
                    .contains("one");
        }
    }

    @Test
    void theExportsGuardsCoverItsSnapshots() throws IOException {
        snapshot("one");
        try (RawClient host = negotiate();
                RawClient stranger = connectFrom("127.0.0.2").greet()) {
            assertThat(names(host.option(OPT_LIST))).contains(name, name + "@one");
            assertThat(names(stranger.option(OPT_LIST))).isEmpty();
            assertThat(answersTo(stranger, name + "@one")).containsOnly(ERR_UNKNOWN);
            for (String wrong : List.of(name + "@", name + "@two", name + "@one@one", "@one")) {
                assertThat(answersTo(host, wrong)).containsOnly(ERR_UNKNOWN);
            }

            var allow = List.of("127.0.0.1");
            appliance
                    .put(exportPath(), Map.of("protocols", List.of("nbd"), "allow", allow, "requireTls", true))
                    .ok();
            assertThat(answersTo(host, name + "@one")).containsOnly(ERR_TLS_REQD);
            assertThat(names(host.option(OPT_LIST))).doesNotContain(name + "@one");

            appliance
                    .put(exportPath(), Map.of("protocols", List.of("iscsi"), "allow", allow))
                    .ok();
            assertThat(answersTo(host, name + "@one")).containsOnly(ERR_UNKNOWN);
        }
    }

    @Test
    void contextsAreListedByWildcardsAndSelectedByName() throws IOException {
        IntStream.rangeClosed(0, 16).forEach(number -> snapshot("s" + number));
        String second = name + "@s1";
        try (RawClient host = negotiate()) {
            assertThat(host.contexts(OPT_SET_META_CONTEXT, second, HOLES)
                            .optionReply()
                            .type())
                    .isEqualTo(ERR_INVALID);
            host.option(OPT_STRUCTURED_REPLY).awaitAck();
            assertThat(names(host.contexts(OPT_LIST_META_CONTEXT, name))).containsExactly(HOLES);
            assertThat(names(host.contexts(OPT_LIST_META_CONTEXT, second))).containsExactly(HOLES, SINCE + "s0");
            assertThat(names(host.contexts(OPT_LIST_META_CONTEXT, second, "base:", "x-other:")))
                    .containsExactly(HOLES);
            assertThat(names(host.contexts(OPT_LIST_META_CONTEXT, second, "qemu:", SINCE, SINCE + "s0")))
                    .containsExactly(SINCE + "s0");
            assertThat(names(host.contexts(OPT_SET_META_CONTEXT, second, "base:", SINCE, SINCE + "s1", SINCE + "s2")))
                    .isEmpty();
            for (byte[] data : List.of(new byte[7], new byte[9], new byte[] {0, 0, 0, 0, -1, -1, -1, -1})) {
                assertThat(host.option(OPT_SET_META_CONTEXT, data).optionReply().type())
                        .isEqualTo(ERR_INVALID);
            }
            String[] all =
                    names(host.contexts(OPT_LIST_META_CONTEXT, name + "@s16")).toArray(String[]::new);
            assertThat(host.contexts(OPT_SET_META_CONTEXT, name + "@s16", all)
                            .optionReply()
                            .type())
                    .isEqualTo(ERR_TOO_BIG);

            // They were selected for another export.
            assertThat(names(host.contexts(OPT_SET_META_CONTEXT, second, HOLES)))
                    .hasSize(1);
            assertThat(statusError(host.go(name), 0, PAGE)).isEqualTo(EINVAL);
        }
    }

    @Test
    void blockStatusTellsHolesAndChangesAtOnce() throws IOException {
        write(0, noise(MIB, 1));
        snapshot("one");
        write(PAGE, noise(PAGE, 2));
        snapshot("two");
        write(3 * PAGE, noise(512, 3));
        snapshot("three");
        try (var leaks = new Leaks(appliance);
                RawClient host = attachWith(name + "@three", HOLES, SINCE + "one", SINCE + "two");
                RawClient live = attachWith(name, HOLES)) {
            List<List<Extent>> all = status(host, 0, 0, SIZE_BYTES);
            assertThat(all.get(0)).extracting(Extent::flags).containsExactly(0, 3);
            assertThat(all.get(0).get(0).lengthBytes()).isBetween((long) MIB, 16L * MIB);
            Extent clean = new Extent(PAGE, 0);
            Extent dirty = new Extent(PAGE, 1);
            Extent rest = new Extent(SIZE_BYTES - 4 * PAGE, 0);
            assertThat(all.get(1)).containsExactly(clean, dirty, clean, dirty, rest);
            assertThat(all.get(2)).containsExactly(new Extent(3 * PAGE, 0), dirty, rest);

            assertThat(status(host, REQ_ONE, PAGE, 8 * PAGE))
                    .containsExactly(
                            List.of(new Extent(8 * PAGE, 0)), List.of(dirty), List.of(new Extent(2 * PAGE, 0)));
            assertThat(status(live, 0, 32 * MIB, PAGE)).containsExactly(List.of(new Extent(PAGE, 3)));
            assertThat(live.write(32 * MIB, noise(PAGE, 4))).isZero();
            assertThat(status(live, 0, 32 * MIB, PAGE)).containsExactly(List.of(clean));
            assertThat(statusError(host, SIZE_BYTES - PAGE, 2 * PAGE)).isEqualTo(EINVAL);
            assertThat(statusError(host, 0, 0)).isEqualTo(EINVAL);
        }
    }

    @Test
    void moreChangesThanAReplyHoldsComeInSeveral() throws IOException {
        int pages = 1500;
        write(0, new byte[2 * pages * PAGE]);
        snapshot("one");
        try (RawClient host = attach()) {
            for (int page = 0; page < pages; page++) {
                host.request(RawClient.WRITE, 0, page, 2L * page * PAGE, PAGE)
                        .bytes(noise(PAGE, page))
                        .send();
            }
            for (int page = 0; page < pages; page++) {
                assertThat(host.simpleReply().error()).isZero();
            }
        }
        snapshot("two");
        try (RawClient host = attachWith(name + "@two", SINCE + "one")) {
            List<Long> dirtyAt = new ArrayList<>();
            int replies = 0;
            for (long at = 0; at < SIZE_BYTES; replies++) {
                for (Extent extent : status(host, 0, at, SIZE_BYTES - at).get(0)) {
                    for (long page = 0; extent.flags() == 1 && page < extent.lengthBytes(); page += PAGE) {
                        dirtyAt.add(at + page);
                    }
                    at += extent.lengthBytes();
                }
            }
            assertThat(replies).isGreaterThan(1);
            assertThat(dirtyAt)
                    .isEqualTo(IntStream.range(0, pages)
                            .mapToObj(page -> 2L * page * PAGE)
                            .toList());
        }
    }

    @Test
    void sessionsEndWithTheSnapshotsThatTheyUseAndWithTheExport() throws IOException {
        List.of("one", "two", "three").forEach(this::snapshot);
        try (var leaks = new Leaks(appliance);
                RawClient onOne = negotiate().go(name + "@one");
                RawClient sinceOne = attachWith(name + "@two", SINCE + "one");
                RawClient onThree = negotiate().go(name + "@three")) {
            HostSession last = appliance.bean(HostAccess.class).connected().get(2);
            var view = new VirtualDiskHandle(last.export().binding(), last.handle(null), SIZE_BYTES);

            appliance.delete(diskPath() + "/snapshots/one").ok();
            assertThat(onOne.isHungUp()).isTrue();
            assertThat(sinceOne.isHungUp()).isTrue();
            assertThat(onThree.read(0, PAGE)).containsOnly(0);
            assertThat(isOpen(view)).isTrue();

            appliance.delete(exportPath()).ok();
            assertThat(onThree.isHungUp()).isTrue();
            await().until(() -> !isOpen(view));
        }
    }

    @Test
    void onlyHostsOnTheDiskItselfBlockARollback() throws IOException {
        write(0, noise(PAGE, 1));
        snapshot("one");
        write(0, noise(PAGE, 2));
        snapshot("two");
        String rollback = diskPath() + "/snapshots/one/rollback?wait=true";
        try (RawClient backup = negotiate().go(name + "@two")) {
            try (RawClient host = attach()) {
                assertThat(appliance.post(rollback).code()).isEqualTo("hosts-connected");
                host.disconnect();
            }
            appliance.post(rollback).ok();
            assertThat(backup.read(0, PAGE)).isEqualTo(noise(PAGE, 2));
        }
        try (RawClient host = attach()) {
            assertThat(host.read(0, PAGE)).isEqualTo(noise(PAGE, 1));
        }
    }

    private static boolean isOpen(VirtualDiskHandle view) {
        try {
            return new BlockingIo(view, 1).read(0, PAGE).await().length == PAGE;
        } catch (EngineException closed) {
            return false;
        }
    }

    private String diskPath() {
        return "/virtual-disks/" + name;
    }

    private void snapshot(String snapshot) {
        appliance.post(diskPath() + "/snapshots", Map.of("name", snapshot)).ok();
    }

    private void write(long offsetBytes, byte[] data) throws IOException {
        try (RawClient host = attach()) {
            assertThat(host.write(offsetBytes, data)).isZero();
            host.disconnect();
        }
    }

    private RawClient attachWith(String export, String... contexts) throws IOException {
        RawClient host = negotiate().option(OPT_STRUCTURED_REPLY).awaitAck();
        assertThat(names(host.contexts(OPT_SET_META_CONTEXT, export, contexts))).containsExactly(contexts);
        return host.go(export);
    }

    /** To each option that names an export. */
    private static List<Integer> answersTo(RawClient host, String export) throws IOException {
        host.option(OPT_STRUCTURED_REPLY).awaitAck();
        return List.of(
                host.info(OPT_INFO, export).optionReply().type(),
                host.info(OPT_GO, export).optionReply().type(),
                host.contexts(OPT_LIST_META_CONTEXT, export).optionReply().type(),
                host.contexts(OPT_SET_META_CONTEXT, export, HOLES).optionReply().type());
    }

    /** Of exports or of contexts: either follows four bytes. */
    private static List<String> names(RawClient host) throws IOException {
        List<String> names = new ArrayList<>();
        for (OptionReply reply = host.optionReply(); reply.type() != ACK; reply = host.optionReply()) {
            assertThat(reply.type()).isPositive();
            names.add(UTF_8.decode(reply.data().position(4)).toString());
        }
        return names;
    }

    private static List<List<Extent>> status(RawClient host, int flags, long offsetBytes, long lengthBytes)
            throws IOException {
        host.request(BLOCK_STATUS, flags, 9, offsetBytes, (int) lengthBytes).send();
        List<List<Extent>> contexts = new ArrayList<>();
        Chunk chunk;
        do {
            chunk = host.chunk();
            assertThat(List.of(chunk.type(), (int) chunk.cookie(), chunk.data().getInt()))
                    .containsExactly(5, 9, contexts.size());
            List<Extent> extents = new ArrayList<>();
            while (chunk.data().hasRemaining()) {
                extents.add(new Extent(
                        Integer.toUnsignedLong(chunk.data().getInt()),
                        chunk.data().getInt()));
            }
            contexts.add(extents);
        } while (chunk.flags() == 0);
        return contexts;
    }

    private static int statusError(RawClient host, long offsetBytes, int lengthBytes) throws IOException {
        Chunk chunk = host.request(BLOCK_STATUS, 0, 9, offsetBytes, lengthBytes)
                .send()
                .chunk();
        assertThat(chunk.type()).isEqualTo(0x8001);
        return chunk.data().getInt();
    }
}
