package io.hotblock.storage.virtualdisk;

import io.hotblock.platform.settings.NameRules;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A request for a virtual disk. It has one of {@code pool}, {@code adoptDisk} and {@code rbd}. */
public record NewVirtualDisk(
        @NotNull @Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE)
        String name,

        @Nullable @Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE)
        String pool,

        @Nullable Long sizeBytes,
        @Nullable UUID adoptDisk,
        @Nullable @Valid RbdRequest rbd,
        @Nullable Boolean exclusive,
        @Nullable Boolean thin) {}
