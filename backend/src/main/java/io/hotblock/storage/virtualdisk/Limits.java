package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Format;
import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import org.jspecify.annotations.Nullable;

/** What a virtual disk's hosts may ask of it in a second, reads and writes together. Null is no limit. */
@Schema(name = "VirtualDiskLimits")
public record Limits(
        @Nullable @Min(1) @Max(1_000_000_000) Long iops,
        @Nullable @Min(512) @Max(1_000_000_000_000L) Long bytesPerSecond) {

    public static final Limits NONE = new Limits(null, null);

    static Limits of(Format.@Nullable Limits recorded) {
        return recorded == null ? NONE : new Limits(recorded.iops(), recorded.bytesPerSecond());
    }

    Format.Limits forEngine() {
        return new Format.Limits(iops, bytesPerSecond);
    }
}
