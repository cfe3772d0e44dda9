package io.hotblock.monitoring.alert;

import io.hotblock.web.etag.Tagged;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A channel as the API shows it: without its secrets. */
@Schema(name = "AlertChannel")
record ChannelView(
        String name,
        Severity leastSeverity,
        @Nullable EmailView email,
        @Nullable WebhookView webhook,
        @Nullable String trustedCertificate,
        Outbox.Delivery delivery,
        String etag)
        implements Tagged {

    record EmailView(
            String host,
            int port,
            Channel.Security security,
            @Nullable String user,
            String from,
            List<String> to) {}

    record WebhookView(
            @Schema(description = "Null but for admins.") @Nullable
            String url,

            boolean signed) {}

    static ChannelView of(String name, Channel channel, Outbox.Delivery delivery, String etag, boolean forAdmin) {
        Channel.Email email = channel.email();
        Channel.Webhook webhook = channel.webhook();
        return new ChannelView(
                name,
                channel.leastSeverity(),
                email == null
                        ? null
                        : new EmailView(
                                email.host(), email.port(), email.security(), email.user(), email.from(), email.to()),
                webhook == null ? null : new WebhookView(forAdmin ? webhook.url() : null, webhook.secret() != null),
                channel.trustedCertificate(),
                delivery,
                etag);
    }
}
