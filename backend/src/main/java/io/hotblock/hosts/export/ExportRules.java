package io.hotblock.hosts.export;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Who may use a virtual disk, and how. Initiators and CHAP bind the whole export, and TLS binds NBD alone.
 *
 * @param protocols those that were asked for, of which hosts get only the {@link #served}
 * @param durableWrites the protocols whose every change is durable before it is answered
 * @param initiators empty lets in every name
 */
public record ExportRules(
        List<Protocol> protocols,
        List<Network> allow,
        boolean readOnly,
        boolean requireTls,
        List<Protocol> durableWrites,
        List<String> initiators,
        @Nullable ChapAccount chap,
        @Nullable ChapAccount mutualChap) {

    List<Protocol> served() {
        return protocols.stream().filter(this::isGuardedOver).toList();
    }

    /** Those that would let hosts around CHAP or the initiator names. Only an earlier release can have stored any. */
    public List<Protocol> withheld() {
        return protocols.stream().filter(protocol -> !isGuardedOver(protocol)).toList();
    }

    /** A sentence without its full stop, where some are {@link #withheld}. */
    public String whyWithheld() {
        String guards = chap == null ? "initiator names" : initiators.isEmpty() ? "CHAP" : "CHAP or initiator names";
        String names = withheld().stream().map(Protocol::title).collect(Collectors.joining(" and "));
        return names + " cannot check " + guards;
    }

    /** It then lets no host in. */
    public boolean needsSecret() {
        return ChapAccount.lacksSecret(chap) || ChapAccount.lacksSecret(mutualChap);
    }

    ExportRules withoutSecrets() {
        return with(ChapAccount.withoutSecret(chap), ChapAccount.withoutSecret(mutualChap));
    }

    /** With those secrets that it lacks, and that {@code other} has for the same users. */
    ExportRules completedFrom(ExportRules other) {
        return with(ChapAccount.completed(chap, other.chap), ChapAccount.completed(mutualChap, other.mutualChap));
    }

    boolean hasAccountsOf(ExportRules other) {
        return Objects.equals(chap, other.chap) && Objects.equals(mutualChap, other.mutualChap);
    }

    ExportRules with(@Nullable ChapAccount newChap, @Nullable ChapAccount newMutualChap) {
        return new ExportRules(
                protocols, allow, readOnly, requireTls, durableWrites, initiators, newChap, newMutualChap);
    }

    private boolean isGuardedOver(Protocol protocol) {
        return protocol.checksCredentials() || (chap == null && initiators.isEmpty());
    }

    /** Whether the host may know of the virtual disk. */
    boolean shows(Peer peer) {
        return objection(peer).isEmpty();
    }

    boolean permits(Peer peer) {
        return shows(peer)
                && !missesTls(peer)
                && (peer.initiator() == null
                        || chap == null
                        || chap.equals(peer.initiator().proven()));
    }

    boolean missesTls(Peer peer) {
        return requireTls && peer.protocol() == Protocol.NBD && !peer.encrypted();
    }

    /** Why the host may not know of the virtual disk, for the admin's eyes. */
    Optional<String> objection(Peer peer) {
        if (needsSecret()) {
            return Optional.of("is closed until its CHAP secret is given again");
        }
        if (!protocols.contains(peer.protocol())) {
            return Optional.of("is not exported over this protocol");
        }
        if (!isGuardedOver(peer.protocol())) {
            return Optional.of("is withheld from this protocol, as " + whyWithheld());
        }
        if (allow.stream().noneMatch(network -> network.contains(peer.host().getAddress()))) {
            return Optional.of("is not exported to this address");
        }
        if (peer.initiator() != null
                && !initiators.isEmpty()
                && !initiators.contains(peer.initiator().name())) {
            return Optional.of("is not exported to this initiator name");
        }
        return Optional.empty();
    }

    /** What its ETag covers. */
    List<?> settings(UUID virtualDisk) {
        return Arrays.asList(
                virtualDisk, protocols, cidrs(), readOnly, requireTls, durableWrites, initiators, chap, mutualChap);
    }

    List<String> cidrs() {
        return allow.stream().map(Network::cidr).toList();
    }
}
