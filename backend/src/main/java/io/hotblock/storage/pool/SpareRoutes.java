package io.hotblock.storage.pool;

import io.hotblock.web.etag.Conditions;
import io.hotblock.web.etag.ETags;
import io.hotblock.web.etag.Tagged;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Size;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/spares")
@Tag(name = "Pools")
class SpareRoutes {

    private final GlobalSpares spares;
    private final ETags tags;

    @Schema(name = "GlobalSpares")
    record Spares(List<UUID> disks, String etag) implements Tagged {}

    record GlobalSparesChange(
            @NotNull @Size(max = PoolRoutes.MAX_DISKS) List<@NotNull UUID> disks,
            @Nullable Boolean wipe) {}

    SpareRoutes(GlobalSpares spares, ETags tags) {
        this.spares = spares;
        this.tags = tags;
    }

    @GetMapping
    @Operation(summary = "List the hot spares that serve any pool")
    Spares getSpares() {
        List<UUID> ids = spares.ids();
        return new Spares(ids, tags.of(GlobalSpares.settings(ids)));
    }

    @PutMapping
    @Operation(summary = "Set the hot spares that serve any pool")
    Spares putSpares(@Valid @RequestBody GlobalSparesChange request, Conditions conditions) {
        spares.name(request.disks(), Boolean.TRUE.equals(request.wipe()), conditions);
        return getSpares();
    }
}
