package io.hotblock.storage.virtualdisk;

import io.hotblock.platform.settings.NameRules;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A request for a virtual disk. It has one of {@code pool}, {@code cloneOf}, {@code adoptDisk} and {@code rbd}. */
public record NewVirtualDisk(
        @NotNull @Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE)
        String name,

        @Nullable @Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE)
        String pool,

        @Nullable Long sizeBytes,
        @Nullable UUID adoptDisk,
        @Nullable @Valid RbdRequest rbd,
        @Nullable Boolean exclusive,
        @Nullable Boolean thin,
        @Nullable @Valid CloneSource cloneOf,
        @Nullable Boolean skipDefaultCache) {

    boolean takesDefaultCache() {
        return !Boolean.TRUE.equals(skipDefaultCache);
    }

    /** A clone lies in its origin's pool. Unless the request says otherwise, it is thin and has the snapshot's size. */
    public record CloneSource(
            @NotNull @Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE)
            String virtualDisk,

            @NotNull @Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE)
            String snapshot) {}
}
