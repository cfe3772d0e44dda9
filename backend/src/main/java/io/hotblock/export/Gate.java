package io.hotblock.export;

import io.hotblock.engine.Attachment;
import io.hotblock.export.Denial.Reason;
import io.hotblock.problem.Refusal;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDiskClosed;
import io.hotblock.virtualdisk.VirtualDisks;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Clock;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * Decides which hosts get in, and knows those that are in, for every protocol. One lock covers both, so no host slips
 * past a change of the rules. Nothing blocks under it: event loops call here.
 */
@Component
public class Gate {
    public static final int MAX_SESSIONS_PER_VIRTUAL_DISK = 128;

    private final VirtualDisks virtualDisks;
    private final Clock clock;
    private final Allowance overall = Allowance.overall();
    private final Map<UUID, ExportRules> rulesByDisk = new HashMap<>();
    private final Set<UUID> barred = new HashSet<>();
    private final Set<Session> sessions = new LinkedHashSet<>();
    private final Set<Protocol> serving = new HashSet<>();

    Gate(VirtualDisks virtualDisks, Clock clock) {
        this.virtualDisks = virtualDisks;
        this.clock = clock;
    }

    public synchronized void open(Protocol protocol) {
        serving.add(protocol);
    }

    /** Ends the protocol's sessions, and lets no more begin. */
    public synchronized void close(Protocol protocol) {
        serving.remove(protocol);
        sessions.stream().filter(session -> session.protocol() == protocol).forEach(Session::revoke);
    }

    /** The names of the virtual disks that this host may use. */
    public synchronized List<String> namesFor(Protocol protocol, InetAddress host) {
        return virtualDisks.all().stream()
                .filter(disk -> permits(disk.id(), protocol, host))
                .map(VirtualDisk::name)
                .toList();
    }

    public synchronized Offer offer(String name, Protocol protocol, InetAddress host) throws Denial {
        if (!serving.contains(protocol)) {
            throw new Denial(Reason.STOPPING, "Hotblock is stopping.");
        }
        UUID id = virtualDisks
                .find(name)
                .map(VirtualDisk::id)
                .filter(found -> permits(found, protocol, host))
                .orElseThrow(() -> new Denial(
                        Reason.UNKNOWN,
                        "No virtual disk of that name is exported to " + NetUtil.toAddressString(host) + "."));
        Attachment attachment = virtualDisks
                .attachment(id)
                .filter(open -> !virtualDisks.isStranded(id))
                .orElseThrow(() -> new Denial(Reason.OFFLINE, "Virtual disk " + name + " is offline."));
        return new Offer(id, name, attachment, rulesByDisk.get(id).readOnly());
    }

    /** Lets a host in. The caller must {@link Session#end} the session. */
    public synchronized Session admit(String name, Protocol protocol, InetSocketAddress host) throws Denial {
        Offer offer = offer(name, protocol, host.getAddress());
        List<Session> others = sessionsOf(offer.virtualDiskId());
        if (others.size() >= MAX_SESSIONS_PER_VIRTUAL_DISK) {
            throw new Denial(
                    Reason.TOO_MANY_CONNECTIONS,
                    "Virtual disk %s has %d connections, which is the limit.".formatted(name, others.size()));
        }
        MemoryShare memory = new MemoryShare(allowanceFor(host.getAddress(), others));
        Session session = new Session(this, offer, protocol, host, memory, clock.instant());
        sessions.add(session);
        return session;
    }

    synchronized void forget(Session session) {
        sessions.remove(session);
    }

    synchronized List<Session> connected(UUID id) {
        return sessionsOf(id).stream().filter(Session::isConnected).toList();
    }

    synchronized Optional<ExportRules> rules(UUID id) {
        return Optional.ofNullable(rulesByDisk.get(id));
    }

    synchronized void apply(UUID id, ExportRules rules) {
        rulesByDisk.put(id, rules);
        sessionsOf(id).forEach(session -> session.obey(rules));
    }

    synchronized void withdraw(UUID id) {
        rulesByDisk.remove(id);
        sessionsOf(id).forEach(Session::revoke);
    }

    /** Keeps hosts out of a virtual disk that is about to be deleted or closed, or refuses because some are in. */
    synchronized void bar(UUID id, String name) {
        String hosts = connected(id).stream()
                .map(session -> NetUtil.toAddressString(session.host().getAddress()))
                .distinct()
                .collect(Collectors.joining(", "));
        if (!hosts.isEmpty()) {
            throw Refusal.conflict(
                    "hosts-connected",
                    "Virtual disk \"%s\" is in use by %s. Detach it there, or delete its export, first."
                            .formatted(name, hosts));
        }
        barred.add(id);
    }

    synchronized void unbar(UUID id) {
        barred.remove(id);
    }

    synchronized boolean isBarred(UUID id) {
        return barred.contains(id);
    }

    @EventListener
    synchronized void on(VirtualDiskClosed event) {
        sessionsOf(event.id()).forEach(Session::revoke);
    }

    private boolean permits(UUID id, Protocol protocol, InetAddress host) {
        ExportRules rules = rulesByDisk.get(id);
        return rules != null && !barred.contains(id) && rules.permits(protocol, host);
    }

    private List<Session> sessionsOf(UUID id) {
        return sessions.stream()
                .filter(session -> session.offer().virtualDiskId().equals(id))
                .toList();
    }

    /** An allowance lives as long as a session uses it, so it is found through the virtual disk's other sessions. */
    private Allowance allowanceFor(InetAddress host, List<Session> others) {
        for (Session other : others) {
            if (other.host().getAddress().equals(host)) {
                return other.memory().allowance();
            }
        }
        Allowance ofVirtualDisk = others.isEmpty()
                ? overall.forVirtualDisk()
                : others.get(0).memory().allowance().parent();
        return ofVirtualDisk.forHost();
    }
}
