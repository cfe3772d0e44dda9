package io.hotblock.appliance.peer;

import io.hotblock.appliance.transfer.Inbound;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.web.etag.Conditions;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** Adds, changes and deletes peers. One is stored only once it has answered. */
@Component
class PeerService {
    private final Peers peers;
    private final PeerUsers users;
    private final ObjectLocks locks;
    private final Semaphore greetings = new Semaphore(4);

    private record Name(String name) {}

    PeerService(Peers peers, PeerUsers users, ObjectLocks locks) {
        this.peers = peers;
        this.users = users;
        this.locks = locks;
    }

    Peer add(Peer peer) {
        return locks.call(new Name(peer.name()), () -> {
            if (peers.find(peer.name()).isPresent()) {
                throw Refusal.conflict("already-exists", "There is already a peer \"%s\".".formatted(peer.name()))
                        .onField("name");
            }
            return proveAndSave(peer);
        });
    }

    /** What is null stays as it is. */
    Peer change(
            String name,
            @Nullable String url,
            @Nullable String token,
            @Nullable String certificate,
            Conditions conditions) {
        return locks.call(new Name(name), () -> {
            Peer old = unchanged(name, conditions);
            String origin = url == null ? old.url() : PeerRules.origin(url);
            if (token == null && !origin.equals(old.url())) {
                throw Refusal.invalid("token", "Give the token. A stored one stays only with its URL.");
            }
            return proveAndSave(PeerRules.check(
                    name,
                    origin,
                    Objects.requireNonNullElse(token, old.token()),
                    certificate == null && PeerRules.isEncrypted(origin) ? old.fingerprint() : certificate));
        });
    }

    void delete(String name, Conditions conditions) {
        locks.run(
                new Name(name),
                () -> peers.delete(name, () -> {
                    List<String> using =
                            users.virtualDisksOf(unchanged(name, conditions).name());
                    if (!using.isEmpty()) {
                        throw Refusal.conflict(
                                "peer-in-use",
                                "Peer \"%s\" takes the replicas of %s. Stop replicating those first."
                                        .formatted(name, String.join(", ", using)));
                    }
                }));
    }

    Inbound.Greeting test(PeerClient client) {
        if (!greetings.tryAcquire()) {
            throw new Refusal(HttpStatus.TOO_MANY_REQUESTS, "too-many-tests", "Wait for the tests that are under way.");
        }
        try {
            return client.greet();
        } finally {
            greetings.release();
        }
    }

    private Peer proveAndSave(Peer peer) {
        var client = new PeerClient(peer);
        test(client);
        peers.save(client);
        return peer;
    }

    private Peer unchanged(String name, Conditions conditions) {
        Peer peer = peers.clientOf(name).peer();
        conditions.require("Peer \"%s\"".formatted(name), peer);
        return peer;
    }
}
