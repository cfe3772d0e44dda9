package io.hotblock.hosts.export;

import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.engine.VirtualDiskHandle;
import io.hotblock.hosts.export.Denial.Reason;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.MachineMemory;
import io.hotblock.storage.virtualdisk.ReplicaMarks;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.SnapshotsDeleted;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskClosed;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskReadOnlyChanged;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskRollingBack;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * Decides which hosts get in, and knows those that are in, for every protocol. One lock covers both, so no host slips
 * past a change of the rules. Nothing blocks under it: event loops call here.
 */
@Component
public class HostAccess {
    public static final int MAX_SESSIONS_PER_VIRTUAL_DISK = 128;

    /** A host with fewer sessions on a virtual disk may pass that limit, to twice it. So none can keep it out. */
    static final int FEW_SESSIONS = 8;

    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final ReplicaMarks replicas;
    private final HostHistory history;
    private final BufferQuotas quotas = new BufferQuotas(MachineMemory.now());
    private final Map<UUID, ExportRules> rulesByDisk = new HashMap<>();
    private final Set<UUID> flawed = new HashSet<>();
    private final Set<UUID> barred = new HashSet<>();
    private final Set<UUID> rollingBack = new HashSet<>();
    private final Set<UUID> served = new HashSet<>();
    private final Set<HostSession> sessions = new LinkedHashSet<>();
    private final Map<UUID, Set<HostSession>> sessionsByDisk = new HashMap<>();
    private final Set<Protocol> listening = new HashSet<>();

    HostAccess(
            VirtualDisks virtualDisks, VirtualDiskReconciler reconciler, ReplicaMarks replicas, HostHistory history) {
        this.replicas = replicas;
        this.reconciler = reconciler;
        this.virtualDisks = virtualDisks;
        this.history = history;
    }

    public synchronized void open(Protocol protocol) {
        listening.add(protocol);
    }

    /** Ends the protocol's sessions, and lets no more begin. */
    public synchronized void close(Protocol protocol) {
        listening.remove(protocol);
        sessions.stream()
                .filter(session -> session.peer().protocol() == protocol)
                .forEach(session -> session.revoke("Hotblock stopped."));
    }

    /** Lets hosts into a virtual disk that has opened, once its reservations are in force. */
    public synchronized void serve(UUID id) {
        served.add(id);
    }

    synchronized List<VirtualDisk> usableBy(Peer peer) {
        return shownTo(peer)
                .filter(disk -> !rulesByDisk.get(disk.id()).missesTls(peer))
                .toList();
    }

    /** The targets that this initiator may use, once it has passed their CHAP. */
    public synchronized List<Target> targetsFor(Peer peer) {
        return shownTo(peer).map(this::targetOf).toList();
    }

    /** One of {@link #targetsFor}. The denial's words are for the log: iSCSI sends the host only a number. */
    public synchronized Target target(String targetName, Peer peer) throws Denial {
        VirtualDisk disk = virtualDisks.all().stream()
                .filter(candidate -> IscsiNames.isTargetOf(targetName, candidate))
                .findAny()
                .orElseThrow(() -> new Denial(Reason.UNKNOWN, "There is no such target."));
        ExportRules rules = rulesByDisk.get(disk.id());
        Optional<String> objection = rules == null ? Optional.of("is not exported") : rules.objection(peer);
        if (objection.isPresent()) {
            throw new Denial(Reason.UNKNOWN, "Virtual disk %s %s.".formatted(disk.name(), objection.get()));
        }
        return targetOf(disk);
    }

    synchronized ExportInfo exportInfo(String name, Peer peer) throws Denial {
        ExportInfo export = reach(name, peer);
        if (rollingBack.contains(export.virtualDiskId())) {
            throw new Denial(Reason.OFFLINE, "Virtual disk %s is being rolled back.".formatted(name));
        }
        return export;
    }

    /** Holds a host to all that guards both a virtual disk and its snapshots. */
    synchronized ExportInfo reach(String name, Peer peer) throws Denial {
        if (!listening.contains(peer.protocol())) {
            throw new Denial(Reason.STOPPING, "Hotblock is stopping.");
        }
        Optional<VirtualDisk> named = virtualDisks.findByExportName(name);
        if (named.flatMap(found -> rules(found.id()))
                .filter(rules -> rules.shows(peer) && rules.missesTls(peer))
                .isPresent()) {
            throw new Denial(Reason.TLS_REQUIRED, "Virtual disk " + name + " requires TLS. Use its nbds:// URL.");
        }
        VirtualDisk disk = named.filter(found ->
                        rules(found.id()).filter(rules -> rules.permits(peer)).isPresent())
                .orElseThrow(() -> new Denial(
                        Reason.UNKNOWN, "No virtual disk of that name is exported to " + peer.address() + "."));
        UUID id = disk.id();
        // SCSI could say "becoming ready" instead, but Linux gives up on that, and then takes the size for 0.
        boolean opening = reconciler.isOpening(disk);
        VirtualDiskHandle attachment = virtualDisks
                .attachment(id)
                .filter(open -> served.contains(id) && !barred.contains(id) && !virtualDisks.isStranded(id))
                .orElseThrow(() -> new Denial(
                        Reason.OFFLINE, "Virtual disk %s is %s.".formatted(name, opening ? "loading" : "offline")));
        return new ExportInfo(
                id, disk.name(), attachment, rulesByDisk.get(id).readOnly() || replicas.isReplica(id), null);
    }

    /** Lets a host in, in place of its older iSCSI session if it has one. The caller must {@link HostSession#end} it. */
    public synchronized HostSession admit(String name, Peer peer) throws Denial {
        return begin(name, exportInfo(name, peer), List.of(), peer);
    }

    synchronized HostSession admitToSnapshot(
            String name, SnapshotStatus snapshot, List<SnapshotStatus> compared, Peer peer) throws Denial {
        return begin(name, reach(name, peer).at(snapshot), compared, peer);
    }

    private HostSession begin(String name, ExportInfo export, List<SnapshotStatus> compared, Peer peer) throws Denial {
        List<HostSession> others = sessionsOf(export.virtualDiskId());
        onPathOf(peer, export.virtualDiskId()).forEach(old -> old.revoke("The host logged in again on the same path."));
        boolean hasFew =
                others.stream().filter(other -> other.sharesHostWith(peer)).count() < FEW_SESSIONS;
        if (others.size() >= (hasFew ? 2 : 1) * MAX_SESSIONS_PER_VIRTUAL_DISK) {
            throw new Denial(
                    Reason.TOO_MANY_CONNECTIONS,
                    "Virtual disk %s has %d connections, which is the limit.".formatted(name, others.size()));
        }
        ConnectionBuffers memory = quotas.open(peer.host().getAddress(), export.virtualDiskId());
        ExportRules rules = rulesByDisk.get(export.virtualDiskId());
        HostSession session = new HostSession(this, export, rules, compared, peer, memory, history);
        session.obey(rules, replicas.isReplica(export.virtualDiskId()));
        sessions.add(session);
        sessionsByDisk
                .computeIfAbsent(export.virtualDiskId(), id -> new LinkedHashSet<>())
                .add(session);
        return session;
    }

    /** As {@link #admit}, by a target's name. The rules are those of now, whatever they were when CHAP began. */
    public synchronized HostSession admitToTarget(String targetName, Peer peer) throws Denial {
        VirtualDisk disk = virtualDisks
                .find(target(targetName, peer).virtualDiskId())
                .orElseThrow(() -> new Denial(Reason.UNKNOWN, "There is no such target."));
        return admit(disk.exportName(), peer);
    }

    /** Records an NBD host's denial, with the cause that the host is not told. */
    public synchronized void refused(String name, Peer peer, Denial denial) {
        String why = denial.getMessage();
        if (denial.reason() == Reason.UNKNOWN) {
            String exportName = NbdName.parse(name).export();
            why = virtualDisks
                    .findByExportName(exportName)
                    .map(disk -> rules(disk.id()).flatMap(rules -> rules.objection(peer)))
                    .map(objection -> "Virtual disk %s %s.".formatted(exportName, objection.orElse("is not exported")))
                    .orElse("There is no such virtual disk.");
        }
        history.refused(peer.protocol(), peer.host(), null, name, why);
    }

    /** Records that an NBD host did not get as far as asking for a virtual disk. */
    public void refused(Peer peer, String why) {
        history.refused(peer.protocol(), peer.host(), null, null, why);
    }

    synchronized void forget(HostSession session) {
        session.disconnect("The connection ended during its login.");
        if (sessions.remove(session)) {
            sessionsByDisk.computeIfPresent(
                    session.export().virtualDiskId(), (id, own) -> own.remove(session) && own.isEmpty() ? null : own);
            session.closeHandles();
            quotas.close(session.peer().host().getAddress(), session.export().virtualDiskId());
        }
    }

    public synchronized List<HostSession> connected() {
        return sessions.stream().filter(HostSession::isConnected).toList();
    }

    public synchronized List<HostSession> connected(UUID id) {
        return sessionsOf(id).stream().filter(HostSession::isConnected).toList();
    }

    public synchronized Optional<ExportRules> rules(UUID id) {
        return Optional.ofNullable(rulesByDisk.get(id));
    }

    /** The virtual disks whose exports withhold a protocol, or lack a secret. */
    public synchronized Set<UUID> flawed() {
        return Set.copyOf(flawed);
    }

    synchronized void apply(UUID id, ExportRules rules) {
        rulesByDisk.put(id, rules);
        flawed.remove(id);
        if (!rules.withheld().isEmpty() || rules.needsSecret()) {
            flawed.add(id);
        }
        sessionsOf(id).forEach(session -> session.obey(rules, replicas.isReplica(id)));
    }

    synchronized void withdraw(UUID id) {
        rulesByDisk.remove(id);
        flawed.remove(id);
        sessionsOf(id).forEach(session -> session.revoke("The export was deleted."));
    }

    /** Keeps hosts out of a virtual disk that is about to be deleted or closed, or refuses because some are in. */
    synchronized void bar(UUID id, String name) {
        requireNoHosts(name, connected(id).stream());
        barred.add(id);
    }

    private static void requireNoHosts(String name, Stream<HostSession> inTheWay) {
        String hosts =
                inTheWay.map(session -> session.peer().address()).distinct().collect(Collectors.joining(", "));
        if (!hosts.isEmpty()) {
            throw Refusal.conflict(
                    "hosts-connected",
                    "Virtual disk \"%s\" is in use by %s. Detach it there, or delete its export, first."
                            .formatted(name, hosts));
        }
    }

    synchronized int sessionCount() {
        return sessions.size();
    }

    long borrowedBytes() {
        return quotas.lentBytes();
    }

    synchronized void unbar(UUID id) {
        barred.remove(id);
        rollingBack.remove(id);
    }

    synchronized boolean isBarred(UUID id) {
        return barred.contains(id);
    }

    @EventListener
    synchronized void on(VirtualDiskClosed event) {
        served.remove(event.id());
        sessionsOf(event.id()).forEach(session -> session.revoke("The virtual disk was closed."));
    }

    /** Keeps hosts out of the virtual disk, but not of its snapshots, until {@link #unbar}. */
    @EventListener
    synchronized void on(VirtualDiskRollingBack event) {
        requireNoHosts(event.name(), connected(event.id()).stream().filter(session -> !session.isOnSnapshot()));
        rollingBack.add(event.id());
    }

    @EventListener
    synchronized void on(SnapshotsDeleted event) {
        sessionsOf(event.id()).stream()
                .filter(session -> session.needsAnyOf(event.snapshots()))
                .forEach(session -> session.revoke("A snapshot that the host was using was deleted."));
    }

    @EventListener
    synchronized void on(VirtualDiskReadOnlyChanged event) {
        rules(event.id()).ifPresent(rules -> apply(event.id(), rules));
    }

    private Stream<VirtualDisk> shownTo(Peer peer) {
        return virtualDisks.all().stream()
                .filter(disk ->
                        rules(disk.id()).filter(rules -> rules.shows(peer)).isPresent());
    }

    private Target targetOf(VirtualDisk disk) {
        ExportRules rules = rulesByDisk.get(disk.id());
        return new Target(
                IscsiNames.targetOf(disk), disk.id(), disk.name(), rules.allow(), rules.chap(), rules.mutualChap());
    }

    private Stream<HostSession> onPathOf(Peer peer, UUID id) {
        return sessionsOf(id).stream()
                .filter(other -> peer.initiator() != null
                        && peer.initiator().sharesPathWith(other.peer().initiator()));
    }

    private List<HostSession> sessionsOf(UUID id) {
        return List.copyOf(sessionsByDisk.getOrDefault(id, Set.of()));
    }
}
