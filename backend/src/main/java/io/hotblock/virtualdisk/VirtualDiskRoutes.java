package io.hotblock.virtualdisk;

import io.hotblock.engine.Command.Claim;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.HeatMap;
import io.hotblock.engine.Reply.Statistics;
import io.hotblock.etag.Conditions;
import io.hotblock.problem.Refusal;
import io.hotblock.settings.Names;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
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
    private final VirtualDiskViews views;
    private final VirtualDiskMeters meters;
    private final Placement placement;

    record NewVirtualDisk(
            @NotNull @Pattern(regexp = Names.PATTERN, message = Names.MESSAGE)
            String name,

            @Nullable @Pattern(regexp = Names.PATTERN, message = Names.MESSAGE)
            String pool,

            @Nullable Long sizeBytes,
            @Nullable UUID adoptDisk,
            @Nullable @Valid RbdRequest rbd,
            @Nullable Boolean exclusive) {}

    record LockRequest(@Nullable Boolean takeOver) {}

    record VirtualDiskChange(
            @Nullable Long sizeBytes, @Nullable Boolean exclusive) {}

    VirtualDiskRoutes(
            VirtualDisks virtualDisks,
            VirtualDiskAdmin admin,
            VirtualDiskViews views,
            VirtualDiskMeters meters,
            Placement placement) {
        this.virtualDisks = virtualDisks;
        this.admin = admin;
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
        if (Stream.of(request.pool(), request.adoptDisk(), request.rbd())
                        .filter(Objects::nonNull)
                        .count()
                != 1) {
            throw Refusal.invalid("pool", "Give either \"pool\" and \"sizeBytes\", or \"adoptDisk\", or \"rbd\".");
        }
        boolean exclusive = Boolean.TRUE.equals(request.exclusive());
        RbdRequest rbd = request.rbd();
        if (rbd != null) {
            if (request.sizeBytes() != null) {
                throw Refusal.invalid("sizeBytes", "A virtual disk on an RBD image starts with the size of the image.");
            }
            return view(admin.useImage(request.name(), rbd.toImage(), exclusive, Claim.asked(rbd.takeOver())));
        }
        if (request.adoptDisk() != null) {
            if (request.sizeBytes() != null) {
                throw Refusal.invalid("sizeBytes", "An adopted virtual disk has the size of its disk.");
            }
            return view(admin.adopt(request.name(), request.adoptDisk(), exclusive));
        }
        if (request.sizeBytes() == null) {
            throw Refusal.invalid("sizeBytes", "A virtual disk in a pool needs a size.");
        }
        if (exclusive) {
            throw Refusal.invalid("exclusive", "Only an adopted disk or an RBD image is declared exclusive.");
        }
        return view(admin.carve(request.name(), request.pool(), request.sizeBytes()));
    }

    @GetMapping("/{name}")
    @Operation(summary = "Show a virtual disk")
    VirtualDiskView getVirtualDisk(@PathVariable String name, Conditions conditions) {
        return tagged(virtualDisks.require(name), conditions);
    }

    @PatchMapping("/{name}")
    @Operation(summary = "Grow a virtual disk, or say whether its adopted disk or RBD image is exclusive")
    VirtualDiskView changeVirtualDisk(
            @PathVariable String name, @RequestBody VirtualDiskChange change, Conditions conditions) {
        return tagged(admin.ifUnchanged(name, conditions, () -> apply(name, change)), conditions);
    }

    private VirtualDisk apply(String name, VirtualDiskChange change) {
        VirtualDisk disk = virtualDisks.require(name);
        // A request that would fail halfway must be refused before anything changes.
        if (disk.poolId() != null && Boolean.TRUE.equals(change.exclusive())) {
            throw Refusal.invalid("exclusive", "Only an adopted disk or an RBD image is declared exclusive.");
        }
        if (disk.rbd() != null && change.sizeBytes() != null && change.exclusive() != null) {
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

    private VirtualDiskView tagged(VirtualDisk disk, Conditions conditions) {
        VirtualDiskView view = view(disk);
        conditions.announce(VirtualDiskAdmin.settings(view.id(), view.sizeBytes(), view.exclusive()));
        return view;
    }

    private VirtualDiskView view(VirtualDisk disk) {
        return views.of(List.of(disk), placement.snapshot()).get(0);
    }
}
