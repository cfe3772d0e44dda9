package io.hotblock.storage.disk;

import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.web.etag.Conditions;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.Size;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PatchMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1")
@Tag(name = "Disks")
class DiskRoutes {
    private final Disks disks;
    private final DiskFinder finder;
    private final LoopPlacement placement;
    private final LockedLabels lockedLabels;

    record NewDisk(
            @NotBlank @Size(max = 4096) String path,
            @Nullable Media media,
            @Nullable Boolean ignoreLabel) {}

    record DiskChange(@Nullable Media media) {}

    DiskRoutes(Disks disks, DiskFinder finder, LoopPlacement placement, LockedLabels lockedLabels) {
        this.disks = disks;
        this.finder = finder;
        this.placement = placement;
        this.lockedLabels = lockedLabels;
    }

    @GetMapping("/disks")
    @Operation(summary = "List the registered disks")
    List<DiskView> listDisks() {
        EngineState engineState = placement.state();
        return disks.all().stream().map(disk -> disks.view(disk, engineState)).toList();
    }

    @PostMapping("/disks")
    @ResponseStatus(HttpStatus.CREATED)
    @Operation(summary = "Register a disk, writing nothing to it")
    DiskView registerDisk(@Valid @RequestBody NewDisk request) {
        boolean ignoreLabel = Boolean.TRUE.equals(request.ignoreLabel());
        if (ignoreLabel) {
            lockedLabels.requireNone(request.path().strip());
        }
        return view(disks.register(request.path().strip(), request.media(), false, ignoreLabel));
    }

    @GetMapping("/disks/{id}")
    @Operation(summary = "Show a disk")
    DiskView getDisk(@PathVariable UUID id) {
        return view(disks.require(id));
    }

    @PatchMapping("/disks/{id}")
    @Operation(summary = "State a disk's media")
    DiskView changeDisk(@PathVariable UUID id, @RequestBody DiskChange change, Conditions conditions) {
        return view(
                change.media() == null
                        ? disks.requireUnchanged(id, conditions)
                        : disks.setMedia(id, change.media(), conditions));
    }

    @PostMapping("/disks/{id}/probe")
    @Operation(summary = "Read again what is on a disk")
    DiskView probeDisk(@PathVariable UUID id) {
        finder.locate(id);
        return view(disks.require(id));
    }

    @DeleteMapping("/disks/{id}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Forget an unused disk")
    void unregisterDisk(@PathVariable UUID id, Conditions conditions) {
        disks.unregister(id, conditions);
    }

    @GetMapping("/disk-candidates")
    @Operation(summary = "List the block devices and files that are not registered")
    List<DiskCandidate> listDiskCandidates() {
        return disks.candidates();
    }

    private DiskView view(Disk disk) {
        return disks.view(disk, placement.state());
    }
}
