package io.hotblock.export;

import io.hotblock.problem.Refusal;
import io.hotblock.settings.ServeSettings;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDisks;
import io.netty.util.NetUtil;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1")
@Tag(name = "Exports")
class ExportRoutes {
    private final VirtualDisks virtualDisks;
    private final ExportStore store;
    private final Gate gate;
    private final ServeSettings settings;

    record Export(
            String virtualDisk,
            List<Protocol> protocols,
            List<String> allow,
            boolean readOnly,
            @Nullable String nbdUrl) {}

    record HostConnection(Protocol protocol, String address, int port, boolean readOnly, Instant connectedAt) {}

    ExportRoutes(VirtualDisks virtualDisks, ExportStore store, Gate gate, ServeSettings settings) {
        this.virtualDisks = virtualDisks;
        this.store = store;
        this.gate = gate;
        this.settings = settings;
    }

    @GetMapping("/exports")
    @Operation(summary = "List the exports")
    List<Export> listExports() {
        return virtualDisks.all().stream().flatMap(disk -> find(disk).stream()).toList();
    }

    @GetMapping("/virtual-disks/{name}/export")
    @Operation(summary = "Show who may use a virtual disk")
    Export getExport(@PathVariable String name) {
        return find(virtualDisks.require(name)).orElseThrow(() -> Refusal.notFound("export of virtual disk", name));
    }

    @PutMapping("/virtual-disks/{name}/export")
    @Operation(summary = "Export a virtual disk, or change its export, also for hosts that are connected")
    Export putExport(@PathVariable String name, @Valid @RequestBody ExportRequest request) {
        VirtualDisk disk = virtualDisks.require(name);
        ExportRules rules = request.rules();
        store.save(disk, rules);
        return describe(disk, rules);
    }

    @DeleteMapping("/virtual-disks/{name}/export")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Stop exporting a virtual disk, and disconnect its hosts")
    void deleteExport(@PathVariable String name) {
        store.delete(virtualDisks.require(name));
    }

    @GetMapping("/virtual-disks/{name}/connections")
    @Operation(summary = "List the hosts that are connected to a virtual disk")
    List<HostConnection> listConnections(@PathVariable String name) {
        return gate.connected(virtualDisks.require(name).id()).stream()
                .map(session -> new HostConnection(
                        session.protocol(),
                        NetUtil.toAddressString(session.host().getAddress()),
                        session.host().getPort(),
                        session.readOnly(),
                        session.connectedAt()))
                .toList();
    }

    private Optional<Export> find(VirtualDisk disk) {
        return gate.rules(disk.id()).map(rules -> describe(disk, rules));
    }

    private Export describe(VirtualDisk disk, ExportRules rules) {
        String server = NetUtil.toSocketAddressString(settings.advertiseHost(), settings.nbdPort());
        String nbdUrl = rules.protocols().contains(Protocol.NBD) ? "nbd://" + server + "/" + disk.name() : null;
        return new Export(disk.name(), rules.protocols(), rules.cidrs(), rules.readOnly(), nbdUrl);
    }
}
