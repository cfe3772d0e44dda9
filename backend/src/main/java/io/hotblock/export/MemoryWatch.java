package io.hotblock.export;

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
 * Once a second, takes back the buffer memory that is of no use where it is. One stalled host cannot use up an
 * allowance that hosts share, but several can. Only then are they disconnected: a host that was paused may come back.
 */
@Component
class MemoryWatch {
    /** Well within the 30 seconds for which hosts wait for a reply. */
    static final int PATIENCE_LOOKS = 10;

    private final Gate gate;
    private final Clock clock;
    private final Set<Allowance> suspended = new HashSet<>();

    MemoryWatch(Engine engine, Gate gate, Clock clock) {
        this.gate = gate;
        this.clock = clock;
        engine.loops().forEach(loop -> everySecond(loop, () -> loop.buffers().trim()));
        everySecond(engine.loops().get(engine.loops().size() - 1), this::look);
    }

    /** Whether it has been so for long enough not to be a slow network. */
    static boolean isLongStalled(Session session) {
        return session.memory().standing().stalledLooks() >= PATIENCE_LOOKS;
    }

    synchronized void look() {
        suspended.forEach(allowance -> allowance.suspend(false));
        suspended.clear();
        Instant now = clock.instant();
        List<Session> sessions = gate.connected();
        sessions.forEach(session -> session.memory().look(now));
        List<Session> stalled =
                sessions.stream().filter(MemoryWatch::isLongStalled).toList();
        for (Session waiting : sessions) {
            Allowance scarce = waiting.memory().standing().shortOf();
            if (scarce != null && scarce.isShared()) {
                stalled.stream()
                        .filter(holder -> holder.isConnected()
                                && holder.memory().owes(scarce)
                                && !holder.sharesHostWith(waiting.peer()))
                        .forEach(holder -> evict(holder, waiting));
            }
        }
    }

    private void evict(Session holder, Session waiting) {
        // Until the next look, or its host's other connections would take what it frees.
        Allowance ofHost = holder.memory().hostAllowance();
        ofHost.suspend(true);
        suspended.add(ofHost);
        holder.revoke("The host had stopped reading replies or sending data, and %s needed the memory that it held."
                .formatted(waiting.peer().address()));
    }

    private static void everySecond(EngineLoop loop, Runnable step) {
        var unused = loop.scheduleWithFixedDelay(step, 1, 1, TimeUnit.SECONDS);
    }
}
