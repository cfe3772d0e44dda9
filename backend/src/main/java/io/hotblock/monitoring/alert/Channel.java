package io.hotblock.monitoring.alert;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Size;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where alerts go, with its secrets: either {@code email} or {@code webhook}. */
@Schema(name = "AlertChannelRequest")
record Channel(
        @Schema(description = "By default, warning.") @Nullable
        Severity leastSeverity,

        @Valid @Nullable Email email,
        @Valid @Nullable Webhook webhook,

        @Schema(description = "In PEM; trusted in place of Java's authorities.") @Size(max = 16_384) @Nullable
        String trustedCertificate) {

    Channel {
        leastSeverity = Objects.requireNonNullElse(leastSeverity, Severity.WARNING);
        trustedCertificate = stripped(trustedCertificate);
    }

    @Schema(name = "MailSecurity", enumAsRef = true)
    enum Security {
        @JsonProperty("starttls")
        STARTTLS(587),
        @JsonProperty("tls")
        TLS(465),
        @JsonProperty("none")
        NONE(25);

        private final int usualPort;

        Security(int usualPort) {
            this.usualPort = usualPort;
        }
    }

    @Schema(name = "EmailRequest")
    record Email(
            @NotNull @Size(max = 253) String host,

            @Schema(description = "By default, the usual one for the security.") @Min(1) @Max(65_535) @Nullable
            Integer port,

            @Schema(description = "By default, starttls.") @Nullable
            Security security,

            @Size(max = 255) @Nullable String user,

            @Schema(description = "Left out, the stored one stays with its host, port and user.")
            @Size(max = 1024)
            @Nullable
            String password,

            @NotNull @Size(max = 320) String from,
            @NotNull @Size(min = 1, max = 20) List<@Size(max = 320) String> to) {

        Email {
            host = stripped(host);
            security = Objects.requireNonNullElse(security, Security.STARTTLS);
            port = Objects.requireNonNullElse(port, security.usualPort);
            user = stripped(user);
            from = stripped(from);
        }

        @Override
        public String toString() {
            return "e-mail through " + host;
        }
    }

    @Schema(name = "WebhookRequest")
    record Webhook(
            @NotNull @Size(max = 2048) String url,

            @Schema(description = "Signs the body. Left out, the stored one stays with its URL; empty, it goes.")
            @Size(max = 1024)
            @Nullable
            String secret) {

        Webhook {
            url = stripped(url);
        }

        @Override
        public String toString() {
            return "a webhook";
        }
    }

    private static @Nullable String stripped(@Nullable String text) {
        return text == null || text.isBlank() ? null : text.strip();
    }
}
