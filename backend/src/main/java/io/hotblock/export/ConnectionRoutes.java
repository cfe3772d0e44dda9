package io.hotblock.export;

import io.hotblock.virtualdisk.VirtualDisks;
import io.netty.util.NetUtil;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1")
@Tag(name = "Exports")
class ConnectionRoutes {
    private final VirtualDisks virtualDisks;
    private final Gate gate;

    /**
     * @param requests like the two counts after it, since it connected
     * @param bufferBytes what it holds now
     * @param waitingSince since when its requests have had to wait for buffer memory
     * @param stalledSince since when it has held buffers because its host neither reads replies nor sends its data
     */
    record HostConnection(
            String virtualDisk,
            Protocol protocol,
            String address,
            int port,
            boolean readOnly,
            Instant connectedAt,
            @Nullable String initiator,
            String portal,
            @Nullable String chapUser,
            boolean encrypted,
            long requests,
            long readBytes,
            long writtenBytes,
            long bufferBytes,
            @Nullable Instant waitingSince,
            @Nullable Instant stalledSince) {}

    ConnectionRoutes(VirtualDisks virtualDisks, Gate gate) {
        this.virtualDisks = virtualDisks;
        this.gate = gate;
    }

    @GetMapping("/connections")
    @Operation(summary = "List the connections of all hosts, with their traffic and the memory that they hold")
    List<HostConnection> listAllConnections() {
        return gate.connected().stream().map(ConnectionRoutes::describe).toList();
    }

    @GetMapping("/virtual-disks/{name}/connections")
    @Operation(summary = "List the hosts that are connected to a virtual disk")
    List<HostConnection> listConnections(@PathVariable String name) {
        return gate.connected(virtualDisks.require(name).id()).stream()
                .map(ConnectionRoutes::describe)
                .toList();
    }

    private static HostConnection describe(Session session) {
        Peer peer = session.peer();
        Optional<Initiator> initiator = Optional.ofNullable(peer.initiator());
        MemoryShare.Standing standing = session.memory().standing();
        return new HostConnection(
                session.offer().name(),
                peer.protocol(),
                peer.address(),
                peer.host().getPort(),
                session.readOnly(),
                session.connectedAt(),
                initiator.map(Initiator::name).orElse(null),
                NetUtil.toSocketAddressString(
                        NetUtil.toAddressString(peer.portal().getAddress()),
                        peer.portal().getPort()),
                initiator.map(Initiator::proven).map(ChapAccount::user).orElse(null),
                peer.encrypted(),
                session.traffic().requests(),
                session.traffic().readBytes(),
                session.traffic().writtenBytes(),
                session.memory().heldBytes(),
                standing.waitingSince(),
                standing.stalledSince());
    }
}
