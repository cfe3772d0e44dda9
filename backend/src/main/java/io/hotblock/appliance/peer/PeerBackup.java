package io.hotblock.appliance.peer;

import io.hotblock.platform.backup.BackupPart;
import io.hotblock.platform.backup.Restoration;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Size;
import java.util.List;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Peers, with their tokens. A restore contacts none. */
@Component
@Order(90)
class PeerBackup implements BackupPart<PeerBackup.Saved> {
    private final Peers peers;

    record Saved(@NotNull @Size(max = Peers.MAX_PEERS) List<@Valid Peer> peers) {}

    PeerBackup(Peers peers) {
        this.peers = peers;
    }

    @Override
    public String name() {
        return "peers";
    }

    @Override
    public Class<Saved> type() {
        return Saved.class;
    }

    @Override
    public Saved save() {
        return new Saved(peers.all());
    }

    @Override
    public void check(Saved saved) {
        saved.peers().forEach(PeerBackup::checked);
    }

    @Override
    public void restore(Saved saved, Restoration restoration) {
        for (Peer peer : saved.peers()) {
            restoration.attempt("peer " + peer.name(), () -> peers.save(new PeerClient(checked(peer))));
        }
    }

    private static Peer checked(Peer peer) {
        return PeerRules.check(peer.name(), peer.url(), peer.token(), peer.fingerprint());
    }
}
