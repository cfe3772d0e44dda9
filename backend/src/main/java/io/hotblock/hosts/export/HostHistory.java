package io.hotblock.hosts.export;

import io.hotblock.hosts.export.HostEvent.Kind;
import io.hotblock.platform.log.LogFolder;
import io.hotblock.platform.log.RotatedFile;
import io.hotblock.platform.log.Spool;
import io.hotblock.platform.settings.ServeSettings;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;

/**
 * The newest {@link HostEvent}s. Event loops call here, so nothing waits: events are in memory, and a file follows.
 * That is apart from the store, so that hosts cannot make the store write, and so that it can be read without it.
 */
@Component
public class HostHistory implements AutoCloseable {
    public static final int REFUSALS_PER_ADDRESS = 10;

    static final int KEPT = 10_000;

    /** Hosts retry for ever. So a refusal counts once in this time, and one address cannot use up the room of all. */
    private static final Duration PERIOD = Duration.ofMinutes(1);

    private static final int REFUSALS = 60;
    private static final int MAX_TEXT_CHARS = 300;
    private static final ObjectWriter JSON = JsonMapper.shared().writerFor(HostEvent.class);

    private final Clock clock;
    private final Spool spool;
    private final TreeMap<Long, HostEvent> events = new TreeMap<>();
    private final Map<List<?>, InetAddress> refusals = new HashMap<>();
    private Instant periodStart = Instant.EPOCH;

    HostHistory(ServeSettings settings, Clock clock) {
        this.clock = clock;
        RotatedFile file = LogFolder.of(settings.dataDir()).hostSessions();
        spool = Spool.start("host-history", () -> restore(read(settings.dataDir())), file::append, lost -> "");
    }

    /** What the file holds, oldest first. */
    public static List<HostEvent> read(Path dataDir) throws IOException {
        List<HostEvent> found = new ArrayList<>();
        RotatedFile file = LogFolder.of(dataDir).hostSessions();
        file.tail((int) file.maxBytes() * file.files()).lines().lines().forEach(line -> {
            try {
                HostEvent event = JsonMapper.shared().readValue(line, HostEvent.class);
                if (event != null && event.kind() != null && event.time() != null) {
                    found.add(event);
                }
            } catch (JacksonException torn) {
                // A power cut or a full file system costs this line, and no other.
            }
        });
        return found.subList(Math.max(0, found.size() - KEPT), found.size());
    }

    /** Returns false, and records nothing, for one that only repeats another or is one too many. */
    public synchronized boolean refused(
            Protocol protocol, InetSocketAddress host, @Nullable String initiator, @Nullable String asked, String why) {
        Instant now = clock.instant();
        if (Duration.between(periodStart, now).abs().compareTo(PERIOD) >= 0) {
            periodStart = now;
            refusals.clear();
        }
        InetAddress address = host.getAddress();
        if (refusals.size() >= REFUSALS
                || Collections.frequency(refusals.values(), address) >= REFUSALS_PER_ADDRESS
                || refusals.putIfAbsent(Arrays.asList(protocol, address, initiator, asked, why), address) != null) {
            return false;
        }
        add(Kind.REFUSED, protocol, host, initiator, asked, null, why);
        return true;
    }

    synchronized HostEvent connected(Peer peer, ExportInfo export) {
        String initiator = peer.initiator() == null ? null : peer.initiator().name();
        return add(Kind.CONNECTED, peer.protocol(), peer.host(), initiator, export.name(), export.snapshotName(), null);
    }

    synchronized void disconnected(HostEvent connect, String why) {
        add(connect.ended(nextId(), clock.instant(), printable(why)));
    }

    /** Newest first. */
    public synchronized List<HostEvent> before(long id) {
        return List.copyOf(events.headMap(id, false).descendingMap().values());
    }

    @Override
    public void close() {
        spool.close();
    }

    private synchronized void restore(List<HostEvent> earlier) {
        Map<List<?>, HostEvent> unended = new LinkedHashMap<>();
        for (HostEvent event : earlier) {
            keep(event);
            List<?> connection = Arrays.asList(event.protocol(), event.address(), event.port(), event.virtualDisk());
            if (event.kind() == Kind.CONNECTED) {
                unended.put(connection, event);
            } else if (event.kind() == Kind.DISCONNECTED) {
                unended.remove(connection);
            }
        }
        for (HostEvent connect : unended.values()) {
            disconnected(connect, "No end was recorded before this start: Hotblock was killed, crashed or lost power.");
        }
    }

    private HostEvent add(
            Kind kind,
            Protocol protocol,
            InetSocketAddress host,
            @Nullable String initiator,
            @Nullable String virtualDisk,
            @Nullable String snapshot,
            @Nullable String reason) {
        return add(new HostEvent(
                nextId(),
                clock.instant(),
                kind,
                protocol,
                NetUtil.toAddressString(host.getAddress()),
                host.getPort(),
                printable(initiator),
                printable(virtualDisk),
                printable(snapshot),
                printable(reason),
                null));
    }

    private HostEvent add(HostEvent event) {
        keep(event);
        spool.add(JSON.writeValueAsString(event) + "\n");
        return event;
    }

    private void keep(HostEvent event) {
        events.put(event.id(), event);
        if (events.size() > KEPT) {
            events.pollFirstEntry();
        }
    }

    /** From the clock, so that it follows those of earlier runs even while the file has not been read. */
    private long nextId() {
        return Math.max(clock.millis() * 1000, events.isEmpty() ? 0 : events.lastKey() + 1);
    }

    private static @Nullable String printable(@Nullable String text) {
        return text == null
                ? null
                : text.substring(0, Math.min(text.length(), MAX_TEXT_CHARS)).replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", "?");
    }
}
