package io.hotblock.caching.license;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/license")
@Tag(name = "Licence")
class LicenseRoutes {
    private final Licenses licenses;

    LicenseRoutes(Licenses licenses) {
        this.licenses = licenses;
    }

    @GetMapping
    @Operation(summary = "Show the serial and the state of the licence")
    LicenseStatus getLicense() {
        return licenses.status();
    }

    @PutMapping
    @Operation(summary = "Install a licence; the body is the licence file")
    LicenseStatus installLicense(@Valid @RequestBody LicenseFile file) {
        return licenses.install(file);
    }

    @PostMapping("/evaluation")
    @Operation(summary = "Start the 90-day evaluation")
    LicenseStatus startEvaluation() {
        return licenses.startEvaluation();
    }
}
