package io.hotblock.hosts.export;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.hotblock.platform.problem.Refusal;
import jakarta.validation.Valid;
import jakarta.validation.Validator;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.NotNull;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * What a pool's catalog holds for one virtual disk's export, as JSON. It has no secret. Anybody may have written what
 * is read, so that is checked as a request is, and a field that is not known here may be a guard that cannot be kept.
 *
 * @param export null while it is not exported
 */
record CatalogText(
        int version,
        @NotNull String exportName,
        @Max(CatalogText.MOST_REVISION) long revision,
        @Max(CatalogText.MOST_REVISION) long secretsRevision,
        @Nullable @Valid ExportRequest export) {

    private static final int VERSION = 1;

    /** Leaves room for all later changes. */
    static final long MOST_REVISION = 1L << 62;

    private static final JsonMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .changeDefaultPropertyInclusion(usual -> usual.withValueInclusion(JsonInclude.Include.NON_NULL))
            .build();

    static String of(String exportName, ExportVersion export) {
        ExportRules rules = export.forPool().rules();
        return JSON.writeValueAsString(new CatalogText(
                VERSION,
                exportName,
                export.revision(),
                export.secretsRevision(),
                rules == null ? null : ExportRequest.of(rules)));
    }

    /** Empty if it is damaged, or from a later release. */
    static Optional<ExportVersion> read(String text, Validator validator) {
        try {
            CatalogText read = JSON.readValue(text, CatalogText.class);
            if (read == null
                    || read.version != VERSION
                    || !validator.validate(read).isEmpty()) {
                return Optional.empty();
            }
            ExportRules rules = read.export == null ? null : read.export.rulesAsGiven();
            return Optional.of(new ExportVersion(rules, read.revision, read.secretsRevision, true).forPool());
        } catch (JacksonException | Refusal unreadable) {
            return Optional.empty();
        }
    }
}
