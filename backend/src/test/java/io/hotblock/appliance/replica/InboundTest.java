package io.hotblock.appliance.replica;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import io.hotblock.appliance.transfer.Chunk;
import io.hotblock.appliance.transfer.Inbound;
import io.hotblock.appliance.transfer.Lineage;
import io.hotblock.caching.cache.CacheEvents;
import io.hotblock.hosts.nbd.RawClient;
import io.hotblock.storage.snapshot.Retention;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.hotblock.web.credentials.Secrets;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

/** Plays a sender that lies, errs and gives up. */
class InboundTest extends StorageFixture {
    private static final long SIZE_BYTES = GIB;
    private static final String REPLICA = "/virtual-disks/copy";

    private final UUID sourceId = UUID.randomUUID();
    private final Set<UUID> sent = new HashSet<>();
    private String token;
    private Retention keep = new Retention(5, 0, 0, 0);
    private UUID transfer;
    private Inbound.Position position;

    private String newToken(String name) {
        return text(
                box.post("/tokens", Map.of("name", name, "role", "replication")).ok(), "secret");
    }

    private Reply call(String route, Object body) {
        byte[] bytes = body instanceof byte[] raw ? raw : JsonMapper.shared().writeValueAsBytes(body);
        return box.send(box.anonymousRequest("/inbound" + route)
                .header("Authorization", "Bearer " + token)
                .POST(HttpRequest.BodyPublishers.ofByteArray(bytes)));
    }

    private Reply offer(UUID id, String name, Inbound.Step step, long createdAt) {
        var source = new Inbound.Source(id, name, SIZE_BYTES, sent, true);
        return call(Inbound.OFFERS, new Inbound.Offer(source, step, "same-name", createdAt, "vd-pool", keep, null));
    }

    private Reply offer(Inbound.Step step) {
        return offer(sourceId, "copy", step, System.currentTimeMillis());
    }

    private Inbound.Step stepFrom(@Nullable UUID base) {
        return new Inbound.Step(Lineage.newSnapshotOf(sourceId), base);
    }

    private void open(Inbound.Step step) {
        open(offer(step));
    }

    private void open(Reply toOffer) {
        var accepted = JsonMapper.shared().treeToValue(toOffer.ok(), Inbound.Accepted.class);
        transfer = accepted.transfer();
        position = accepted.position();
    }

    private static Chunk.Piece page(long offsetBytes, int filling) {
        byte[] data = new byte[4096];
        Arrays.fill(data, (byte) filling);
        return new Chunk.Piece(offsetBytes, data.length, data);
    }

    private Chunk.Sealed sealed(long toBytes, Chunk.Piece... pieces) {
        return new Chunk(position.offsetBytes(), toBytes, List.of(pieces)).seal(position);
    }

    private Reply upload(byte[] body) {
        return call(Inbound.route(Inbound.CHUNKS, transfer), body);
    }

    private void send(long toBytes, Chunk.Piece... pieces) {
        Chunk.Sealed chunk = sealed(toBytes, pieces);
        upload(chunk.body()).ok();
        position = chunk.after();
    }

    private Reply complete(Inbound.Position claimed) {
        return call(Inbound.route(Inbound.COMPLETION, transfer), claimed);
    }

    private UUID finish(Chunk.Piece... pieces) {
        send(SIZE_BYTES, pieces);
        UUID snapshot = UUID.fromString(text(complete(position).ok(), "snapshot"));
        sent.add(snapshot);
        return snapshot;
    }

    private void assertPages(int... fillings) throws IOException {
        box.put(REPLICA + "/export", Map.of("protocols", List.of("nbd"), "allow", List.of("127.0.0.1/32")))
                .ok();
        try (RawClient host = attach("copy")) {
            for (int page = 0; page < fillings.length; page++) {
                assertThat(host.read(page * 4096L, 4096)).as("page %d", page).containsOnly(fillings[page]);
            }
        }
    }

    @Test
    void aSenderChangesNothingButWholeSnapshotsOfItsOwnReplica() throws IOException {
        virtualDisk("vd");
        token = newToken("site");
        open(stepFrom(null));
        send(8192, page(4096, 9));
        refused(box.post(REPLICA + "/promotion"), "replica-incomplete");
        open(stepFrom(null));
        UUID base = finish(page(0, 1));
        assertPages(1, 0, 0);

        refusesBadChunks(base);
        base = forgetsAnAbandonedRun(base);
        base = resumesOnlyFromWhatIsDurable(base);
        startsOverAfterALossOfDirtyData(base);
        keepsATokenToItsOwn(base);

        open(stepFrom(base));
        send(4096, page(0, 9));
        succeeded(box.post(REPLICA + "/promotion?wait=true"));
        refused(upload(sealed(8192, page(4096, 9)).body()), Inbound.TRANSFER_ENDED);
        assertPages(1, 3, 2);
        succeeded(box.post(REPLICA + "/demotion?wait=true"));
        assertThat(get(REPLICA + "/replica").at("/keep/daily").asInt()).isPositive();
    }

    @Test
    void anOfferAloneGrowsNothingAndNoSenderWalksBackInTime() {
        virtualDisk("vd");
        token = newToken("site");
        keep = new Retention(1, 0, 0, 0);
        open(stepFrom(null));
        UUID base = finish(page(0, 1));
        long now = System.currentTimeMillis();
        var larger = new Inbound.Source(sourceId, "copy", 2 * SIZE_BYTES, sent, true);
        call(Inbound.OFFERS, new Inbound.Offer(larger, stepFrom(base), "larger", now, "vd-pool", keep, null))
                .ok();
        assertThat(get(REPLICA).get("sizeBytes").asLong()).isEqualTo(SIZE_BYTES);

        long stepMillis = Duration.ofMinutes(50).toMillis();
        open(offer(sourceId, "copy", stepFrom(base), now - stepMillis));
        base = finish();
        refused(offer(sourceId, "copy", stepFrom(base), now - 2 * stepMillis), "clock-skew");

        open(stepFrom(base));
        sent.remove(base);
        var source = new Inbound.Source(sourceId, "copy", SIZE_BYTES, sent, true);
        assertThat(call(Inbound.INQUIRIES, source).ok().hasNonNull("unfinished"))
                .isFalse();
    }

    private void refusesBadChunks(UUID base) throws IOException {
        open(stepFrom(base));
        Chunk.Sealed first = sealed(4096, page(0, 9));
        send(4096, page(0, 9));
        byte[] wrongDigest = sealed(8192, page(4096, 9)).body();
        wrongDigest[0] ^= 1;
        byte[] good = sealed(8192, page(4096, 9)).body();
        byte[] bomb = Zstd.compress(new byte[64 << 20]);
        List<byte[]> bodies = List.of(
                new byte[0],
                Secrets.random(2000),
                Secrets.random((1 << 20) + 100),
                wrongDigest,
                Arrays.copyOf(good, good.length - 1),
                ByteBuffer.allocate(32 + bomb.length).position(32).put(bomb).array(),
                first.body(),
                new Chunk(8192, 12_288, List.of()).seal(position).body(),
                sealed(4096).body(),
                sealed(SIZE_BYTES + 4096).body(),
                sealed(8192, page(0, 9)).body(),
                sealed(8192, page(8192, 9)).body(),
                sealed(16_384, page(4097, 9)).body(),
                sealed(16_384, page(8192, 9), page(4096, 9)).body(),
                sealed(16_384, new Chunk.Piece(4096, 8192, new byte[4096])).body(),
                sealed(16_384, new Chunk.Piece(4096, 512, new byte[4096])).body(),
                sealed(16_384, new Chunk.Piece(4096, -4096, null)).body(),
                sealed(16_384, new Chunk.Piece(Long.MAX_VALUE - 511, 4096, null))
                        .body(),
                sealed(SIZE_BYTES, new Chunk.Piece(4096, GIB / 2, null)).body());
        bodies.forEach(body -> refused(upload(body), Inbound.BAD_CHUNK));
        refused(complete(position), Inbound.BAD_CHUNK);
        send(SIZE_BYTES);
        refused(complete(new Inbound.Position(SIZE_BYTES, first.after().digest())), Inbound.BAD_CHUNK);
        assertPages(1, 0, 0);
        assertThat(get(REPLICA + "/snapshots")).hasSize(1);
    }

    private UUID forgetsAnAbandonedRun(UUID base) throws IOException {
        UUID abandoned = transfer;
        open(stepFrom(base));
        refused(call(Inbound.route(Inbound.CHUNKS, abandoned), sealed(4096).body()), Inbound.TRANSFER_ENDED);
        UUID next = finish(page(8192, 2));
        assertPages(1, 0, 2);
        return next;
    }

    private UUID resumesOnlyFromWhatIsDurable(UUID base) throws IOException {
        Inbound.Step step = stepFrom(base);
        open(step);
        send(4096);
        open(step);
        assertThat(position.offsetBytes()).isEqualTo(4096);
        send(SIZE_BYTES, page(4096, 3));
        Inbound.Position end = position;
        box.restart();
        refused(complete(end), Inbound.TRANSFER_ENDED);
        assertPages(1, 0, 2);
        open(step);
        assertThat(position).isEqualTo(end);
        complete(end).ok();
        sent.add(step.snapshot());
        refused(offer(step), Inbound.TRANSFER_ENDED);
        assertPages(1, 3, 2);
        return step.snapshot();
    }

    private void startsOverAfterALossOfDirtyData(UUID base) {
        Inbound.Step step = stepFrom(base);
        open(step);
        send(SIZE_BYTES, page(0, 9));
        box.bean(Transfers.class)
                .on(new CacheEvents.LossAccepting(
                        box.bean(VirtualDisks.class).require("copy").id()));
        refused(complete(position), Inbound.TRANSFER_ENDED);
        box.restart();
        open(step);
        assertThat(position.offsetBytes()).isZero();
    }

    private void keepsATokenToItsOwn(UUID base) {
        UUID stranger = UUID.randomUUID();
        var strangers = new Inbound.Step(Lineage.newSnapshotOf(stranger), null);
        long now = System.currentTimeMillis();
        refused(offer(stranger, "copy", strangers, now), Inbound.NAME_TAKEN);
        Set<UUID> known = Set.copyOf(sent);
        sent.clear();
        refused(offer(stranger, "vd", strangers, now), Inbound.NAME_TAKEN);
        sent.addAll(known);
        refused(offer(stepFrom(stranger)), Inbound.TRANSFER_ENDED);
        refused(offer(strangers), "invalid-request");
        for (long days : new long[] {-2, 2}) {
            refused(
                    offer(
                            sourceId,
                            "copy",
                            stepFrom(base),
                            now + Duration.ofDays(days).toMillis()),
                    "clock-skew");
        }

        keep = new Retention(1, 2, 0, 0);
        open(stepFrom(base));
        assertThat(get(REPLICA + "/replica").get("keep").toString()).contains("\"last\":5", "\"daily\":2");
        box.patch(REPLICA + "/replica", Map.of("keep", Map.of("last", 4))).ok();
        assertThat(get(REPLICA + "/replica").at("/keep/last").asInt()).isEqualTo(4);

        token = newToken("another site");
        refused(offer(stepFrom(base)), "other-token");
        refused(upload(sealed(4096).body()), Inbound.TRANSFER_ENDED);
        token = newToken("site");
    }
}
