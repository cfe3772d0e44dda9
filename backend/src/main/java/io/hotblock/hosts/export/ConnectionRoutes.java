package io.hotblock.hosts.export;

import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.netty.util.NetUtil;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1")
@Tag(name = "Exports")
class ConnectionRoutes {
    private final VirtualDisks virtualDisks;
    private final HostAccess access;
    private final HostHistory history;

    /**
     * @param snapshot if the host reads that, and not the virtual disk itself
     * @param requests like the two counts after it, since it connected
     * @param bufferBytes what it holds now
     * @param waitingSince since when its requests have had to wait for buffer memory
     * @param stalledSince since when it has held buffers because its host neither reads replies nor sends its data
     */
    record HostConnection(
            String virtualDisk,
            @Nullable String snapshot,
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

    ConnectionRoutes(VirtualDisks virtualDisks, HostAccess access, HostHistory history) {
        this.virtualDisks = virtualDisks;
        this.access = access;
        this.history = history;
    }

    @GetMapping("/connections")
    @Operation(summary = "List the connections of all hosts, with their traffic and the memory that they hold")
    List<HostConnection> listAllConnections() {
        return access.connected().stream().map(this::describe).toList();
    }

    @GetMapping("/virtual-disks/{name}/connections")
    @Operation(summary = "List the hosts that are connected to a virtual disk")
    List<HostConnection> listConnections(@PathVariable String name) {
        return access.connected(virtualDisks.require(name).id()).stream()
                .map(this::describe)
                .toList();
    }

    @GetMapping("/host-sessions")
    @Operation(summary = "List hosts' connects, disconnects and refused logins, newest first; a Link header leads on")
    ResponseEntity<List<HostEvent>> listHostEvents(
            @RequestParam(defaultValue = "100") @Min(1) @Max(1000) int limit,
            @Parameter(description = "From a Link header.") @RequestParam(required = false) @Nullable Long before) {
        List<HostEvent> events = history.before(before == null ? Long.MAX_VALUE : before);
        if (events.size() <= limit) {
            return ResponseEntity.ok(events);
        }
        long last = events.get(limit - 1).id();
        return ResponseEntity.ok()
                .header(
                        HttpHeaders.LINK,
                        "</api/v1/host-sessions?limit=" + limit + "&before=" + last + ">; rel=\"next\"")
                .body(events.subList(0, limit));
    }

    private HostConnection describe(HostSession session) {
        Peer peer = session.peer();
        Optional<Initiator> initiator = Optional.ofNullable(peer.initiator());
        ConnectionBuffers.Standing standing = session.memory().standing();
        return new HostConnection(
                virtualDisks
                        .find(session.export().virtualDiskId())
                        .map(VirtualDisk::name)
                        .orElseGet(session.export()::name),
                session.export().snapshotName(),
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
