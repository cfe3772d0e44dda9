package io.hotblock.hosts.export;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.ServeSettings;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.hotblock.web.etag.Conditions;
import io.hotblock.web.etag.ETags;
import io.hotblock.web.etag.Tagged;
import io.hotblock.web.paging.NamePage;
import io.netty.util.NetUtil;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.Size;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1")
@Tag(name = "Exports")
class ExportRoutes {
    private final VirtualDisks virtualDisks;
    private final ExportService exports;
    private final HostAccess access;
    private final ServeSettings settings;
    private final ETags tags;
    private final ExportCatalog catalog;

    /**
     * @param withheldProtocols those that an earlier release served beside CHAP or initiator names
     * @param secretNeeded it came from its pool, which holds no secret, and lets no host in until that is given again
     * @param unrecorded it is in force, but its pool could not store it yet
     */
    record Export(
            String virtualDisk,
            List<Protocol> protocols,
            List<Protocol> withheldProtocols,
            List<String> allow,
            boolean readOnly,
            boolean requireTls,
            List<Protocol> durableWrites,
            List<String> initiators,
            @Nullable ChapUser chap,
            @Nullable ChapUser mutualChap,
            boolean secretNeeded,
            boolean unrecorded,
            @Nullable String nbdUrl,
            @Nullable String nbdsUrl,
            @Nullable String iscsiUrl,
            @Nullable String iscsiTarget,
            List<String> iscsiPortals,
            String etag)
            implements Tagged {}

    record ChapUser(String user) {
        static @Nullable ChapUser of(@Nullable ChapAccount account) {
            return account == null ? null : new ChapUser(account.user());
        }
    }

    ExportRoutes(
            VirtualDisks virtualDisks,
            ExportService exports,
            HostAccess access,
            ServeSettings settings,
            ETags tags,
            ExportCatalog catalog) {
        this.virtualDisks = virtualDisks;
        this.exports = exports;
        this.access = access;
        this.settings = settings;
        this.tags = tags;
        this.catalog = catalog;
    }

    @GetMapping("/exports")
    @Operation(summary = "List the exports")
    ResponseEntity<List<Export>> listExports(
            @Parameter(description = NamePage.SEARCH) @RequestParam(required = false) @Size(max = 200) @Nullable
                    String search,
            @Parameter(description = NamePage.LIMIT) @RequestParam(required = false) @Min(1) @Max(1000) @Nullable
                    Integer limit,
            @Parameter(description = NamePage.AFTER) @RequestParam(required = false) @Size(max = 63) @Nullable
                    String after) {
        List<VirtualDisk> exported = virtualDisks.all().stream()
                .filter(disk -> access.rules(disk.id()).isPresent())
                .toList();
        return new NamePage(search, limit, after)
                .of(
                        "/exports",
                        exported,
                        VirtualDisk::name,
                        page -> page.stream()
                                .flatMap(disk -> find(disk).stream())
                                .toList());
    }

    @GetMapping("/virtual-disks/{name}/export")
    @Operation(summary = "Show who may use a virtual disk")
    Export getExport(@PathVariable String name) {
        return find(virtualDisks.require(name)).orElseThrow(() -> Refusal.notFound("export of virtual disk", name));
    }

    @PutMapping("/virtual-disks/{name}/export")
    @Operation(summary = "Export a virtual disk, or change its export, also for hosts that are connected")
    Export putExport(@PathVariable String name, @Valid @RequestBody ExportRequest request, Conditions conditions) {
        VirtualDisk disk = virtualDisks.require(name);
        ExportRules saved = exports.ifUnchanged(disk, conditions, () -> exports.save(disk, request));
        catalog.record(disk.id());
        return describe(disk, saved);
    }

    @DeleteMapping("/virtual-disks/{name}/export")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Stop exporting a virtual disk, and disconnect its hosts")
    void deleteExport(@PathVariable String name, Conditions conditions) {
        VirtualDisk disk = virtualDisks.require(name);
        exports.ifUnchanged(disk, conditions, () -> {
            exports.delete(disk);
            return null;
        });
        catalog.record(disk.id());
    }

    private Optional<Export> find(VirtualDisk disk) {
        return access.rules(disk.id()).map(rules -> describe(disk, rules));
    }

    private Export describe(VirtualDisk disk, ExportRules rules) {
        String server = NetUtil.toSocketAddressString(settings.advertiseHost(), settings.nbdPort());
        boolean nbd = rules.served().contains(Protocol.NBD);
        boolean iscsi = rules.served().contains(Protocol.ISCSI);
        String target = IscsiNames.targetOf(disk);
        return new Export(
                disk.name(),
                rules.served(),
                rules.withheld(),
                rules.cidrs(),
                rules.readOnly(),
                rules.requireTls(),
                rules.durableWrites(),
                rules.initiators(),
                ChapUser.of(rules.chap()),
                ChapUser.of(rules.mutualChap()),
                rules.needsSecret(),
                catalog.whyUnrecorded(disk.id()).isPresent(),
                nbd ? "nbd://" + server + "/" + disk.exportName() : null,
                nbd ? "nbds://" + server + "/" + disk.exportName() : null,
                iscsi ? "iscsi://" + iscsiPortal(settings.advertiseHost()) + "/" + target + "/0" : null,
                iscsi ? target : null,
                iscsi ? iscsiPortals() : List.of(),
                tags.of(rules.settings(disk.id())));
    }

    private List<String> iscsiPortals() {
        return settings.dataBinds().stream()
                .map(bind -> bind.isAnyLocalAddress() ? settings.advertiseHost() : NetUtil.toAddressString(bind))
                .distinct()
                .map(this::iscsiPortal)
                .toList();
    }

    private String iscsiPortal(String host) {
        return NetUtil.toSocketAddressString(host, settings.iscsiPort());
    }
}
