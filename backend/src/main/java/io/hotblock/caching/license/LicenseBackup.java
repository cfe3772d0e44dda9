package io.hotblock.caching.license;

import io.hotblock.platform.backup.BackupPart;
import io.hotblock.platform.backup.Restoration;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** The serial, with the licence that was issued for it. */
@Component
@Order(10)
class LicenseBackup implements BackupPart<LicenseBackup.Saved> {
    private final Licenses licenses;

    record Saved(
            @NotNull @Pattern(regexp = "HB(-[0-9A-F]{4}){4}")
            String serial,

            @Nullable Instant evaluationExpires,
            @Valid @Nullable LicenseFile file) {}

    LicenseBackup(Licenses licenses) {
        this.licenses = licenses;
    }

    @Override
    public String name() {
        return "license";
    }

    @Override
    public Class<Saved> type() {
        return Saved.class;
    }

    @Override
    public Saved save() {
        Licenses.Row row = licenses.stored();
        return new Saved(
                row.serial(), row.evaluationExpires(), row.file() == null ? null : LicenseFile.parse(row.file()));
    }

    @Override
    public void restore(Saved saved, Restoration restoration) {
        var row = new Licenses.Row(
                saved.serial(),
                saved.evaluationExpires(),
                saved.file() == null ? null : saved.file().text());
        restoration.attempt("serial and licence", () -> licenses.restore(row));
    }
}
