package io.hotblock.pool;

import io.hotblock.engine.Placement;
import io.hotblock.engine.Snapshot;
import io.hotblock.settings.Names;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotEmpty;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import jakarta.validation.constraints.Size;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/pools")
@Tag(name = "Pools")
class PoolRoutes {
    private static final int MAX_DISKS = 64;

    private final Pools pools;
    private final PoolAdmin admin;
    private final Placement placement;

    record NewPool(
            @NotNull @Pattern(regexp = Names.PATTERN, message = Names.MESSAGE)
            String name,

            @NotNull String raid,
            @NotEmpty @Size(max = MAX_DISKS) List<@NotNull UUID> disks,
            @Nullable Boolean wipe) {}

    PoolRoutes(Pools pools, PoolAdmin admin, Placement placement) {
        this.pools = pools;
        this.admin = admin;
        this.placement = placement;
    }

    @GetMapping
    @Operation(summary = "List the pools")
    List<PoolView> listPools() {
        Snapshot snapshot = placement.snapshot();
        return pools.all().stream().map(pool -> pools.view(pool, snapshot)).toList();
    }

    @PostMapping
    @ResponseStatus(HttpStatus.CREATED)
    @Operation(summary = "Make a pool of disks")
    PoolView createPool(@Valid @RequestBody NewPool request) {
        Pool pool = admin.create(request.name(), request.raid(), request.disks(), Boolean.TRUE.equals(request.wipe()));
        return pools.view(pool, placement.snapshot());
    }

    @GetMapping("/{name}")
    @Operation(summary = "Show a pool")
    PoolView getPool(@PathVariable String name) {
        return pools.view(pools.require(name), placement.snapshot());
    }

    @DeleteMapping("/{name}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Delete a pool that has no virtual disks")
    void deletePool(@PathVariable String name) {
        admin.delete(name);
    }
}
