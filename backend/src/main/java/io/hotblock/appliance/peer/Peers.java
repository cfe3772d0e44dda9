package io.hotblock.appliance.peer;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.store.ConfigTables;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** The peers that an admin has added. Reading never blocks. */
@Component
public class Peers {
    static final int MAX_PEERS = 32;

    private final ConfigTables tables;
    private final Map<String, PeerClient> clients = new ConcurrentSkipListMap<>();

    Peers(ConfigTables tables) {
        this.tables = tables;
        tables.read("select settings from peer")
                .query((row, unused) -> JsonMapper.shared().readValue(row.getString(1), Peer.class))
                .list()
                .forEach(peer -> clients.put(peer.name(), new PeerClient(peer)));
    }

    /** In the order of their names. */
    List<Peer> all() {
        return clients.values().stream().map(PeerClient::peer).toList();
    }

    Optional<Peer> find(String name) {
        return Optional.ofNullable(clients.get(name)).map(PeerClient::peer);
    }

    /** With the peer's settings as they are now. */
    public PeerClient clientOf(String name) {
        PeerClient client = clients.get(name);
        if (client == null) {
            throw Refusal.notFound("peer", name);
        }
        return client;
    }

    /** The peer is not deleted before {@code change} has ended. */
    public synchronized void whileKept(String name, Runnable change) {
        if (!clients.containsKey(name)) {
            throw Refusal.notFound("peer", name).onField("peer");
        }
        change.run();
    }

    synchronized void save(PeerClient client) {
        Peer peer = client.peer();
        if (!clients.containsKey(peer.name()) && clients.size() >= MAX_PEERS) {
            throw Refusal.conflict("too-many-peers", "There can be %d peers. Delete one first.".formatted(MAX_PEERS));
        }
        tables.write(jdbc -> jdbc.sql("merge into peer key (name) values (?, ?)")
                .params(peer.name(), JsonMapper.shared().writeValueAsString(peer))
                .update());
        clients.put(peer.name(), client);
    }

    /** {@code check} may forbid it by throwing a refusal. */
    synchronized void delete(String name, Runnable check) {
        check.run();
        tables.write(
                jdbc -> jdbc.sql("delete from peer where name = ?").param(name).update());
        clients.remove(name);
    }
}
