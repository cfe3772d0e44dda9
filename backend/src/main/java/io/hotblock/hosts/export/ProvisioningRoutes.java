package io.hotblock.hosts.export;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.NewVirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskCreation;
import io.hotblock.storage.virtualdisk.VirtualDiskView;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Makes a virtual disk and its export as one change, which is checked whole before its first step. */
@RestController
@Tag(name = "Virtual disks")
class ProvisioningRoutes {
    private final VirtualDiskCreation creation;
    private final VirtualDisks virtualDisks;
    private final ExportService exports;
    private final ExportCatalog catalog;

    record NewExportedVirtualDisk(
            @NotNull @Valid NewVirtualDisk virtualDisk,
            @NotNull @Valid ExportRequest export) {}

    ProvisioningRoutes(
            VirtualDiskCreation creation, VirtualDisks virtualDisks, ExportService exports, ExportCatalog catalog) {
        this.creation = creation;
        this.virtualDisks = virtualDisks;
        this.exports = exports;
        this.catalog = catalog;
    }

    @PostMapping("/api/v1/exported-virtual-disks")
    @ResponseStatus(HttpStatus.CREATED)
    @Operation(summary = "Make a virtual disk and export it; if either is refused, nothing is made")
    VirtualDiskView createExportedVirtualDisk(@Valid @RequestBody NewExportedVirtualDisk request) {
        try {
            exports.check(request.export());
        } catch (Refusal refusal) {
            throw within("export", refusal);
        }
        VirtualDiskView made;
        try {
            made = creation.create(request.virtualDisk());
        } catch (Refusal refusal) {
            throw within("virtualDisk", refusal);
        }
        try {
            exports.save(
                    virtualDisks.find(made.id()).orElseThrow(() -> Refusal.notFound("virtual disk", made.name())),
                    request.export());
        } catch (Refusal refusal) {
            // Only another admin's change since the check leads here.
            throw Refusal.conflict(
                    "not-exported",
                    "Virtual disk \"%s\" is made, but not exported. %s".formatted(made.name(), refusal.detail()));
        }
        catalog.record(made.id());
        return made;
    }

    private static Refusal within(String part, Refusal refusal) {
        return refusal.properties().get("field") instanceof String field
                ? refusal.onField(part + "." + field)
                : refusal;
    }
}
