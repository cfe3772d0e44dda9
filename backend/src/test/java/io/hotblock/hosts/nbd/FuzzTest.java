package io.hotblock.hosts.nbd;

import static io.hotblock.hosts.nbd.RawClient.DISC;
import static io.hotblock.hosts.nbd.RawClient.FLUSH;
import static io.hotblock.hosts.nbd.RawClient.OPT_EXPORT_NAME;
import static io.hotblock.hosts.nbd.RawClient.OPT_GO;
import static io.hotblock.hosts.nbd.RawClient.OPT_INFO;
import static io.hotblock.hosts.nbd.RawClient.OPT_LIST;
import static io.hotblock.hosts.nbd.RawClient.OPT_STARTTLS;
import static io.hotblock.hosts.nbd.RawClient.OPT_STRUCTURED_REPLY;
import static io.hotblock.hosts.nbd.RawClient.READ;
import static io.hotblock.hosts.nbd.RawClient.TRIM;
import static io.hotblock.hosts.nbd.RawClient.WRITE;
import static io.hotblock.hosts.nbd.RawClient.WRITE_ZEROES;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.hosts.export.ExportFixture;
import io.hotblock.hosts.export.Leaks;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Hosts send valid conversations that were damaged and cut short, while two others check their own data. A failure
 * names its seed, which decides everything but TLS's own random numbers. {@code -Dfuzz.rounds=N} runs N times as many.
 */
@Timeout(value = 10, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FuzzTest extends ExportFixture {
    private static final int ROUNDS = Integer.getInteger("fuzz.rounds", 1);
    private static final String BYSTANDER = "127.0.0.2";
    private static final int GREETING_BYTES = 18;
    private static final int REQUEST_HEADER_BYTES = 28;
    private static final byte REQUEST_MAGIC_START = 0x25;

    /** A host that has been sent this much vanishes, with the rest unread. */
    private static final int MAX_REPLY_BYTES = MIB;

    private static final int[] COMMANDS = {READ, READ, WRITE, WRITE, FLUSH, TRIM, WRITE_ZEROES};
    private static final int[] EDGES = {
        0, 1, -1, 511, 512, 8192, 8193, 0xffff, 2 * MIB, 32 * MIB, 32 * MIB + 1, Integer.MAX_VALUE, Integer.MIN_VALUE
    };

    private final ExecutorService readers = Executors.newCachedThreadPool();
    private SSLContext trust;

    /** Takes a new connection as far as it likes, and returns the bytes to end it with. */
    private interface Script {
        byte[] prepare(RawClient client, Random random) throws IOException;
    }

    @AfterAll
    void stopReaders() {
        readers.shutdownNow();
    }

    @Test
    void negotiation() throws Exception {
        fuzz(500, (client, random) -> {
            List<byte[]> messages = new ArrayList<>();
            messages.add(new byte[] {0, 0, 0, (byte) random.nextInt(4)});
            client.receive(GREETING_BYTES);
            messages.addAll(options(client, random));
            messages.addAll(requests(client, random, 2));
            return damage(messages, random);
        });
    }

    @Test
    void transmission() throws Exception {
        fuzz(400, (client, random) -> {
            client.greet();
            if (random.nextBoolean()) {
                client.option(OPT_STRUCTURED_REPLY).awaitAck();
            }
            return damage(requests(client.go(name), random, 1 + random.nextInt(24)), random);
        });
        assertThat(appliance
                        .get("/virtual-disks/" + name + "/stats")
                        .ok()
                        .get("writeRequests")
                        .asLong())
                .as("writes that reached the engine")
                .isGreaterThan(100);
    }

    @Test
    void tlsHandshakes() throws Exception {
        fuzz(250, (client, random) -> {
            client.greet().option(OPT_STARTTLS).awaitAck();
            List<byte[]> records = new ArrayList<>();
            if (random.nextInt(8) > 0) {
                records.add(clientHello(version(random)));
            }
            records.add(falseRecord(random));
            return damage(records, random);
        });
    }

    @Test
    void withinAndBeneathTls() throws Exception {
        fuzz(60, (client, random) -> {
            client.greet().startTls(trust, version(random));
            List<byte[]> messages = new ArrayList<>(options(client, random));
            messages.addAll(requests(client, random, random.nextInt(16)));
            if (random.nextInt(4) > 0) {
                return damage(messages, random);
            }
            client.go(name).request(READ, 0, 0, 0, 2 * MIB).send();
            try {
                client.tcp().getOutputStream().write(damage(List.of(falseRecord(random)), random));
            } catch (SocketException hungUp) {
                // The first bytes were enough.
            }
            return new byte[0];
        });
    }

    private void fuzz(int cases, Script script) throws Exception {
        trust = Trust.in(appliance);
        // Virtual disks alternate between the pools, so each loop has a bystander.
        List<String> disks = List.of(bystandersDisk(), bystandersDisk());
        try (Leaks leaks = new Leaks(appliance);
                RawClient plain = connectFrom(BYSTANDER).greet().go(disks.get(0));
                RawClient secure = connectFrom(BYSTANDER)
                        .greet()
                        .startTls(trust, "TLSv1.3")
                        .go(disks.get(1))) {
            for (int seed = 0; seed < cases * ROUNDS; seed++) {
                RawClient bystander = seed % 2 == 0 ? plain : secure;
                byte[] data = noise(4096, seed);
                long offsetBytes = 512L * (seed % 1000);
                try (RawClient client = connectFrom("127.0.0.1")) {
                    // Neighbouring seeds would begin with nearly the same numbers.
                    Random random = new Random(seed * 0x9e3779b97f4a7c15L);
                    byte[] stream = script.prepare(client, random);
                    bystander
                            .request(WRITE, 0, seed, offsetBytes, data.length)
                            .bytes(data)
                            .send();
                    play(client, stream, random);
                    assertThat(bystander.errorOf(seed)).isZero();
                    assertThat(bystander.read(offsetBytes, data.length)).isEqualTo(data);
                } catch (Exception | AssertionError e) {
                    throw new AssertionError("Seed " + seed, e);
                }
            }
            assertThat(leaks.held("sessions")).isGreaterThanOrEqualTo(2);
            assertThat(leaks.held("buffers")).isPositive();
        }
    }

    /** Returns once the connection is over. A server that hangs runs into the client's time limit for reads. */
    private void play(RawClient client, byte[] stream, Random random) throws Exception {
        Future<?> reading = readers.submit(() -> {
            try {
                if (client.tcp().getInputStream().readNBytes(MAX_REPLY_BYTES).length == MAX_REPLY_BYTES) {
                    client.vanish();
                }
            } catch (SocketException reset) {
                // One of the ways in which a connection ends.
            }
            return null;
        });
        try {
            client.bytes(stream).sendInPieces(1 + stream.length / (1 + random.nextInt(40)));
            switch (random.nextInt(5)) {
                case 0 -> client.vanish();
                case 1 -> client.endOutput();
                default -> client.tcp().shutdownOutput();
            }
        } catch (SocketException | SSLException hungUp) {
            client.close();
        }
        reading.get();
    }

    private String bystandersDisk() {
        String disk = createVirtualDisk();
        appliance
                .put(
                        "/virtual-disks/" + disk + "/export",
                        Map.of("protocols", List.of("nbd"), "allow", List.of(BYSTANDER)))
                .ok();
        return disk;
    }

    /** Some options, and then one that begins transmission. */
    private List<byte[]> options(RawClient client, Random random) throws IOException {
        List<byte[]> messages = new ArrayList<>();
        for (int left = random.nextInt(5); left > 0; left--) {
            switch (random.nextInt(4)) {
                case 0 -> client.option(OPT_LIST);
                case 1 -> client.option(OPT_STRUCTURED_REPLY);
                case 2 -> client.info(OPT_INFO, name);
                default -> client.option(random.nextInt(12), noise(random.nextInt(3) * 6, random.nextLong()));
            }
            messages.add(client.takeGathered());
        }
        if (random.nextBoolean()) {
            client.info(OPT_GO, name);
        } else {
            client.option(OPT_EXPORT_NAME, name.getBytes(UTF_8));
        }
        messages.add(client.takeGathered());
        return messages;
    }

    private static List<byte[]> requests(RawClient client, Random random, int count) throws IOException {
        List<byte[]> messages = new ArrayList<>();
        for (int cookie = 0; cookie < count; cookie++) {
            int command = COMMANDS[random.nextInt(COMMANDS.length)];
            int lengthBytes = 512 << random.nextInt(8);
            int flags = random.nextInt(8) == 0 ? random.nextInt(32) : 0;
            client.request(command, flags, cookie, 512L * random.nextInt(4096), lengthBytes);
            if (command == WRITE) {
                client.bytes(noise(lengthBytes, cookie));
            }
            messages.add(client.takeGathered());
        }
        if (random.nextBoolean()) {
            messages.add(client.request(DISC, 0, 0, 0, 0).takeGathered());
        }
        return messages;
    }

    private byte[] clientHello(String version) throws IOException {
        SSLEngine engine = trust.createSSLEngine();
        engine.setUseClientMode(true);
        engine.setEnabledProtocols(new String[] {version});
        ByteBuffer hello = ByteBuffer.allocate(engine.getSession().getPacketBufferSize());
        engine.wrap(ByteBuffer.allocate(0), hello);
        return Arrays.copyOf(hello.array(), hello.position());
    }

    /** Noise behind a record's header, of one of the four types. */
    private static byte[] falseRecord(Random random) {
        byte[] body = noise(random.nextInt(1 << random.nextInt(16)), random.nextLong());
        return ByteBuffer.allocate(5 + body.length)
                .put((byte) (20 + random.nextInt(4)))
                .putShort((short) 0x0303)
                .putShort((short) body.length)
                .put(body)
                .array();
    }

    private static String version(Random random) {
        return random.nextBoolean() ? "TLSv1.2" : "TLSv1.3";
    }

    private static byte[] damage(List<byte[]> valid, Random random) {
        List<byte[]> messages = new ArrayList<>(valid);
        for (int left = random.nextInt(4); left > 0; left--) {
            int index = random.nextInt(messages.size());
            byte[] message = messages.get(index).clone();
            // No parser looks at the payload of a write.
            int parsedBytes =
                    message[0] == REQUEST_MAGIC_START ? Math.min(REQUEST_HEADER_BYTES, message.length) : message.length;
            int at = random.nextInt(parsedBytes);
            switch (random.nextInt(7)) {
                case 0, 1 -> message[at] ^= (byte) (1 << random.nextInt(8));
                case 2 -> message[at] = (byte) random.nextInt();
                case 3, 4 -> {
                    if (at / 4 * 4 + 4 <= message.length) {
                        ByteBuffer.wrap(message).putInt(at / 4 * 4, EDGES[random.nextInt(EDGES.length)]);
                    }
                }
                case 5 -> message = Arrays.copyOf(message, at + 1);
                default -> messages.add(random.nextInt(index, messages.size()) + 1, message);
            }
            messages.set(index, message);
        }
        ByteArrayOutputStream stream = new ByteArrayOutputStream();
        messages.forEach(stream::writeBytes);
        int keptBytes = random.nextInt(3) == 0 ? random.nextInt(stream.size()) : stream.size();
        return Arrays.copyOf(stream.toByteArray(), keptBytes);
    }
}
