package io.hotblock.export;

import io.hotblock.problem.Refusal;
import jakarta.validation.constraints.NotEmpty;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Size;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;

/** The body of {@code PUT /virtual-disks/{name}/export}. The last three fields are iSCSI's. */
record ExportRequest(
        @NotEmpty List<@NotNull Protocol> protocols,
        @NotNull @Size(max = MAX_NETWORKS) List<@NotNull String> allow,
        @Nullable Boolean readOnly,
        @Nullable List<String> initiators,
        @Nullable Chap chap,
        @Nullable Chap mutualChap) {

    private static final int MAX_NETWORKS = 256;

    record Chap(String user, @Nullable String secret) {}

    ExportRules rules() {
        refuseIscsi("protocols", protocols.contains(Protocol.ISCSI));
        refuseIscsi("initiators", initiators != null && !initiators.isEmpty());
        refuseIscsi("chap", chap != null);
        refuseIscsi("mutualChap", mutualChap != null);
        return new ExportRules(
                protocols.stream().distinct().toList(),
                allow.stream().map(Network::parse).distinct().toList(),
                Boolean.TRUE.equals(readOnly));
    }

    private static void refuseIscsi(String field, boolean asked) {
        if (asked) {
            throw new Refusal(
                            HttpStatus.BAD_REQUEST,
                            "not-supported",
                            "This version has no iSCSI. Export over \"nbd\" alone, without initiators or CHAP.")
                    .onField(field);
        }
    }
}
