package io.hotblock.hosts.export;

import io.hotblock.engine.Engine;
import io.hotblock.engine.EngineLoop;
import java.time.Clock;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.springframework.stereotype.Component;

/**
 * Once a second, takes back the buffer memory that is of no use where it is. One stalled host cannot use up a quota
 * that hosts share, but several can. Only then are they disconnected: a host that was paused may come back.
 */
@Component
public class BufferReclaimer {
    /** Well within the 30 seconds for which hosts wait for a reply. */
    static final int PATIENCE_LOOKS = 10;

    private final HostAccess access;
    private final Clock clock;
    private final Set<BufferQuota> suspended = new HashSet<>();

    BufferReclaimer(Engine engine, HostAccess access, Clock clock) {
        this.access = access;
        this.clock = clock;
        engine.loops().forEach(loop -> everySecond(loop, () -> loop.buffers().trim()));
        everySecond(engine.loops().get(engine.loops().size() - 1), this::look);
    }

    /** Whether it has been so for long enough not to be a slow network. */
    public static boolean isLongStalled(HostSession session) {
        return session.memory().standing().stalledLooks() >= PATIENCE_LOOKS;
    }

    synchronized void look() {
        suspended.forEach(quota -> quota.suspend(false));
        suspended.clear();
        Instant now = clock.instant();
        List<HostSession> sessions = access.connected();
        sessions.forEach(session -> session.memory().look(now));
        sessions.stream()
                .filter(session -> session.memory().hasLoan())
                .forEach(session -> session.export().binding().execute(session.memory()::repaySpare));
        List<HostSession> stalled =
                sessions.stream().filter(BufferReclaimer::isLongStalled).toList();
        for (HostSession waiting : sessions) {
            BufferQuota scarce = waiting.memory().standing().shortOf();
            if (scarce != null && scarce.isShared()) {
                stalled.stream()
                        .filter(holder -> holder.isConnected()
                                && holder.memory().owes(scarce)
                                && !holder.sharesHostWith(waiting.peer()))
                        .forEach(holder -> evict(holder, waiting));
            }
        }
    }

    private void evict(HostSession holder, HostSession waiting) {
        // Until the next look, or its host's other connections would take what it frees.
        BufferQuota ofHost = holder.memory().hostQuota();
        ofHost.suspend(true);
        suspended.add(ofHost);
        holder.revoke("The host had stopped reading replies or sending data, and %s needed the memory that it held."
                .formatted(waiting.peer().address()));
    }

    private static void everySecond(EngineLoop loop, Runnable step) {
        var unused = loop.scheduleWithFixedDelay(step, 1, 1, TimeUnit.SECONDS);
    }
}
