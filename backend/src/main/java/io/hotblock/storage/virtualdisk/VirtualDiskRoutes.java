package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command.ImageClaim;
import io.hotblock.engine.Reply.HeatMap;
import io.hotblock.engine.Reply.Statistics;
import io.hotblock.web.etag.Conditions;
import io.hotblock.web.paging.NamePage;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.Size;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PatchMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/virtual-disks")
@Tag(name = "Virtual disks")
class VirtualDiskRoutes {
    private final VirtualDisks virtualDisks;
    private final VirtualDiskService service;
    private final VirtualDiskCreation creation;
    private final VirtualDiskViews views;
    private final VirtualDiskMeters meters;
    private final VirtualDiskChanges changes;
    private final ReplicaMarks replicas;

    record LockRequest(@Nullable Boolean takeOver) {}

    record DiskConfirmation(@Nullable @Size(max = 4096) String path) {}

    VirtualDiskRoutes(
            VirtualDisks virtualDisks,
            VirtualDiskService service,
            VirtualDiskCreation creation,
            VirtualDiskViews views,
            VirtualDiskMeters meters,
            VirtualDiskChanges changes,
            ReplicaMarks replicas) {
        this.virtualDisks = virtualDisks;
        this.service = service;
        this.creation = creation;
        this.views = views;
        this.meters = meters;
        this.changes = changes;
        this.replicas = replicas;
    }

    @GetMapping
    @Operation(summary = "List the virtual disks")
    ResponseEntity<List<VirtualDiskView>> listVirtualDisks(
            @Parameter(description = NamePage.SEARCH) @RequestParam(required = false) @Size(max = 200) @Nullable
                    String search,
            @Parameter(description = NamePage.LIMIT) @RequestParam(required = false) @Min(1) @Max(1000) @Nullable
                    Integer limit,
            @Parameter(description = NamePage.AFTER) @RequestParam(required = false) @Size(max = 63) @Nullable
                    String after) {
        return new NamePage(search, limit, after)
                .of("/virtual-disks", virtualDisks.all(), VirtualDisk::name, views::of);
    }

    @PostMapping
    @ResponseStatus(HttpStatus.CREATED)
    @Operation(summary = "Carve a virtual disk from a pool, clone a snapshot, adopt a disk, or use a Ceph RBD image")
    VirtualDiskView createVirtualDisk(@Valid @RequestBody NewVirtualDisk request) {
        return creation.create(request);
    }

    @GetMapping("/{name}")
    @Operation(summary = "Show a virtual disk")
    VirtualDiskView getVirtualDisk(@PathVariable String name) {
        return views.of(virtualDisks.require(name));
    }

    @PatchMapping("/{name}")
    @Operation(summary = "Rename, grow or limit a virtual disk, or say whether it is thin or exclusive")
    VirtualDiskView changeVirtualDisk(
            @PathVariable String name,
            @Valid @RequestBody VirtualDiskChanges.VirtualDiskChange change,
            Conditions conditions) {
        return views.of(service.ifUnchanged(name, conditions, () -> {
            VirtualDisk disk = virtualDisks.require(name);
            if (change.sizeBytes() != null && change.sizeBytes() != disk.sizeBytes()) {
                replicas.requireOrdinary(disk);
            }
            return changes.apply(disk, change);
        }));
    }

    @PostMapping("/{name}/rbd-lock")
    @Operation(summary = "Take the lock of a virtual disk's RBD image again, after it was lost")
    VirtualDiskView takeRbdLock(@PathVariable String name, @RequestBody(required = false) LockRequest request) {
        return views.of(service.takeLock(
                name,
                Boolean.TRUE.equals(request == null ? null : request.takeOver())
                        ? ImageClaim.TAKE_OVER
                        : ImageClaim.TAKE));
    }

    @PostMapping("/{name}/disk-confirmation")
    @Operation(summary = "Serve an adopted disk that is not recognised, as it is now, and write any dirty data to it")
    VirtualDiskView confirmAdoptedDisk(
            @PathVariable String name,
            @Valid @RequestBody(required = false) DiskConfirmation request,
            Conditions conditions) {
        String path = request == null || request.path() == null
                ? null
                : request.path().strip();
        return views.of(service.ifUnchanged(name, conditions, () -> service.confirmDisk(name, path)));
    }

    @DeleteMapping("/{name}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(
            summary =
                    "Delete a virtual disk with its snapshots, cache and export; an adopted disk or RBD image keeps its data")
    void deleteVirtualDisk(
            @PathVariable String name,
            @RequestParam(defaultValue = "false") boolean discardDirtyData,
            Conditions conditions) {
        service.ifUnchanged(name, conditions, () -> {
            service.delete(name, discardDirtyData);
            return null;
        });
    }

    @GetMapping("/{name}/stats")
    @Operation(summary = "Show a virtual disk's counters, cache fill and latency")
    Statistics getStatistics(@PathVariable String name) {
        return meters.statistics(name);
    }

    @GetMapping("/{name}/heat-map")
    @Operation(summary = "Show which parts of a virtual disk are hot, and which are cached")
    HeatMap getHeatMap(@PathVariable String name) {
        return meters.heatMap(name);
    }
}
