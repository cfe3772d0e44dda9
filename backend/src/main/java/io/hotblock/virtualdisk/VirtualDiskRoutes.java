package io.hotblock.virtualdisk;

import io.hotblock.engine.Command.Claim;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.HeatMap;
import io.hotblock.engine.Reply.Statistics;
import io.hotblock.etag.Conditions;
import io.hotblock.problem.Refusal;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Size;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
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
    private final VirtualDiskAdmin admin;
    private final VirtualDiskCreation creation;
    private final VirtualDiskViews views;
    private final VirtualDiskMeters meters;
    private final Placement placement;

    record LockRequest(@Nullable Boolean takeOver) {}

    record DiskConfirmation(@Nullable @Size(max = 4096) String path) {}

    record VirtualDiskChange(
            @Nullable Long sizeBytes, @Nullable Boolean exclusive) {}

    VirtualDiskRoutes(
            VirtualDisks virtualDisks,
            VirtualDiskAdmin admin,
            VirtualDiskCreation creation,
            VirtualDiskViews views,
            VirtualDiskMeters meters,
            Placement placement) {
        this.virtualDisks = virtualDisks;
        this.admin = admin;
        this.creation = creation;
        this.views = views;
        this.meters = meters;
        this.placement = placement;
    }

    @GetMapping
    @Operation(summary = "List the virtual disks")
    List<VirtualDiskView> listVirtualDisks() {
        return views.of(virtualDisks.all(), placement.snapshot());
    }

    @PostMapping
    @ResponseStatus(HttpStatus.CREATED)
    @Operation(summary = "Carve a virtual disk from a pool, adopt a disk, or use a Ceph RBD image")
    VirtualDiskView createVirtualDisk(@Valid @RequestBody NewVirtualDisk request) {
        return creation.create(request);
    }

    @GetMapping("/{name}")
    @Operation(summary = "Show a virtual disk")
    VirtualDiskView getVirtualDisk(@PathVariable String name) {
        return view(virtualDisks.require(name));
    }

    @PatchMapping("/{name}")
    @Operation(summary = "Grow a virtual disk, or say whether its adopted disk or RBD image is exclusive")
    VirtualDiskView changeVirtualDisk(
            @PathVariable String name, @RequestBody VirtualDiskChange change, Conditions conditions) {
        return view(admin.ifUnchanged(name, conditions, () -> apply(name, change)));
    }

    private VirtualDisk apply(String name, VirtualDiskChange change) {
        VirtualDisk disk = virtualDisks.require(name);
        // A request that would fail halfway must be refused before anything changes.
        if (disk.poolId() != null && Boolean.TRUE.equals(change.exclusive())) {
            throw Refusal.invalid("exclusive", "Only an adopted disk or an RBD image is declared exclusive.");
        }
        if (disk.poolId() == null && change.sizeBytes() != null && change.exclusive() != null) {
            throw Refusal.invalid("exclusive", "Change \"sizeBytes\" and \"exclusive\" one at a time.");
        }
        if (change.sizeBytes() != null) {
            disk = admin.grow(name, change.sizeBytes());
        }
        if (change.exclusive() != null) {
            disk = admin.setExclusive(name, change.exclusive());
        }
        return disk;
    }

    @PostMapping("/{name}/rbd-lock")
    @Operation(summary = "Take the lock of a virtual disk's RBD image again, after it was lost")
    VirtualDiskView takeRbdLock(@PathVariable String name, @RequestBody(required = false) LockRequest request) {
        return view(admin.takeLock(name, Claim.asked(request == null ? null : request.takeOver())));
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
        return view(admin.ifUnchanged(name, conditions, () -> admin.confirmDisk(name, path)));
    }

    @DeleteMapping("/{name}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Delete a virtual disk with its cache and export; an adopted disk or RBD image keeps its data")
    void deleteVirtualDisk(
            @PathVariable String name,
            @RequestParam(defaultValue = "false") boolean discardDirtyData,
            Conditions conditions) {
        admin.ifUnchanged(name, conditions, () -> {
            admin.delete(name, discardDirtyData);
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

    private VirtualDiskView view(VirtualDisk disk) {
        return views.of(List.of(disk), placement.snapshot()).get(0);
    }
}
