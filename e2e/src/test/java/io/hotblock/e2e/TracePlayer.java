package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;

import io.hotblock.e2e.Trace.Range;
import io.hotblock.e2e.Trace.Request;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Plays a trace over NBD against a virtual disk with a cold cache, as fast as it goes, and checks every read. After
 * {@code make dist}, in the project's root:
 *
 * <pre>mvn -q -pl e2e test-compile exec:java -Dexec.args="TRACE [IO_TYPE [CACHE_PERCENT [DEPTH]]]"</pre>
 *
 * <p>The cache's size is a percentage of the bytes that the trace touches. The disks are files under
 * {@code java.io.tmpdir}, so the IOPS are those of that file system, not of hard disks.
 */
public final class TracePlayer {
    private static final String NAME = "trace";
    private static final int MAX_DEPTH = 256;
    private static final long SMALLEST_CACHE_BYTES = 8L * MIB;

    private final NbdClient client;
    private final int depth;
    private final Ledger ledger = new Ledger();
    private final Map<Long, Started> inFlight = new HashMap<>();
    private long inFlightBytes;
    private long checkedBytes;

    record Result(int requests, long checkedBytes, long readBytes, long hitBytes, long cacheBytes, double seconds) {
        String summary() {
            return String.format(
                    Locale.ROOT,
                    "%,d requests; all %,d bytes read were right. Cache of %,d MiB: hit ratio %.1f%% by bytes. %,.0f IOPS.",
                    requests,
                    checkedBytes,
                    cacheBytes / MIB,
                    100.0 * hitBytes / readBytes,
                    requests / seconds);
        }
    }

    private record Started(Request request, ByteBuffer data) {}

    private TracePlayer(NbdClient client, int depth) {
        this.client = client;
        this.depth = depth;
    }

    public static void main(String[] args) throws Exception {
        if (args.length < 1 || args.length > 4) {
            throw new IllegalArgumentException("Give TRACE [IO_TYPE (database) [CACHE_PERCENT (25) [DEPTH (16)]]].");
        }
        String ioType = args.length > 1 ? args[1] : "database";
        int cachePercent = args.length > 2 ? number("CACHE_PERCENT", args[2], 1000) : 25;
        int depth = args.length > 3 ? number("DEPTH", args[3], MAX_DEPTH) : 16;
        Trace trace = Trace.read(Path.of(args[0]));
        Path folder = Files.createTempDirectory("hotblock-trace-");
        try (Appliance appliance = Appliance.start(folder)) {
            System.out.printf("%s, %s, depth %d, on files in %s%n", args[0], ioType, depth, folder.getParent());
            System.out.println(
                    play(appliance, trace, ioType, cachePercent, depth).summary());
        } finally {
            Tools.run("rm", "-rf", "--", folder);
        }
    }

    static Result play(Appliance appliance, Trace trace, String ioType, int cachePercent, int depth) throws Exception {
        Api api = appliance.api();
        List<Range> touched = trace.footprint(request -> true);
        long sizeBytes = (touched.get(touched.size() - 1).endBytes() / MIB + 1) * MIB;
        long touchedBytes = touched.stream().mapToLong(Range::lengthBytes).sum();
        long cacheBytes = Math.max(touchedBytes * cachePercent / 100 / MIB * MIB, SMALLEST_CACHE_BYTES);
        try (NbdClient client = new NbdClient(appliance.addVirtualDisk(NAME, sizeBytes))) {
            TracePlayer player = new TracePlayer(client, depth);
            player.seed(trace.footprint(request -> !request.write()));
            String ssd = appliance.addFileDisk("ssd", cacheBytes + cacheBytes / 10 + 32 * MIB, "ssd");
            api.setCache(NAME, Map.of("ioType", ioType, "disks", List.of(ssd), "sizeBytes", cacheBytes));

            long startNanos = System.nanoTime();
            for (Request request : trace.requests()) {
                player.start(request);
            }
            player.finishAll();
            double seconds = (System.nanoTime() - startNanos) / 1e9;
            return new Result(
                    trace.requests().size(),
                    player.checkedBytes,
                    api.statistic(NAME, "readBytes"),
                    api.statistic(NAME, "readHitBytes"),
                    api.statistic(NAME, "capacityBytes"),
                    seconds);
        }
    }

    /** Zeros would match each other wherever they came from, so whatever will be read gets stamped data first. */
    private void seed(List<Range> ranges) throws IOException {
        for (Range range : ranges) {
            for (long at = range.startBytes(); at < range.endBytes(); at += MIB) {
                start(new Request(true, new Range(at, Math.min(at + MIB, range.endBytes()))));
            }
        }
        finishAll();
        client.flush();
    }

    private void start(Request request) throws IOException {
        while (mustWait(request)) {
            finishOne();
        }
        long offsetBytes = request.range().startBytes();
        int lengthBytes = (int) request.range().lengthBytes();
        byte[] data = request.write() ? ledger.prepare(offsetBytes, lengthBytes) : new byte[lengthBytes];
        long cookie =
                request.write() ? client.startWrite(offsetBytes, data, false) : client.startRead(offsetBytes, data);
        inFlight.put(cookie, new Started(request, ByteBuffer.wrap(data)));
        inFlightBytes += lengthBytes;
    }

    /**
     * A write never runs beside a request that it overlaps, so each read has one right answer. The bytes in flight stay
     * below where the server would stop reading, since this thread cannot take replies while it sends.
     */
    private boolean mustWait(Request next) {
        return inFlight.size() >= depth
                || inFlightBytes + next.range().lengthBytes() > Trace.MAX_REQUEST_BYTES
                || inFlight.values().stream()
                        .map(Started::request)
                        .anyMatch(other ->
                                (other.write() || next.write()) && other.range().overlaps(next.range()));
    }

    private void finishOne() throws IOException {
        Started done = inFlight.remove(client.nextReply());
        byte[] data = done.data().array();
        long offsetBytes = done.request().range().startBytes();
        inFlightBytes -= data.length;
        if (done.request().write()) {
            ledger.record(offsetBytes, data);
        } else {
            ledger.check(offsetBytes, data);
            checkedBytes += data.length;
        }
    }

    private void finishAll() throws IOException {
        while (!inFlight.isEmpty()) {
            finishOne();
        }
    }

    private static int number(String name, String text, int most) {
        int value = text.matches("[0-9]{1,4}") ? Integer.parseInt(text) : 0;
        if (value < 1 || value > most) {
            throw new IllegalArgumentException(name + " must be a whole number from 1 to " + most + ".");
        }
        return value;
    }
}
