package io.hotblock.monitoring.alert;

import io.hotblock.monitoring.alert.Channel.Email;
import io.hotblock.monitoring.alert.Channel.Security;
import io.hotblock.monitoring.alert.Channel.Webhook;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.NameRules;
import jakarta.mail.internet.AddressException;
import jakarta.mail.internet.InternetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.security.GeneralSecurityException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Checks a channel's settings, and fills in the secrets that were left out. No refusal repeats what was sent. */
final class ChannelRules {
    private static final Pattern HOST = Pattern.compile("[\\w.-]+|[\\p{XDigit}:.]+");
    private static final Pattern ADDRESS = Pattern.compile("[!-~&&[^@<>,;:\"()]]+@[\\w.-]+");
    private static final Pattern SCHEME = Pattern.compile("(?i)https?");

    private ChannelRules() {}

    static Channel complete(String name, Channel asked, @Nullable Channel stored) {
        if (!name.matches(NameRules.PATTERN)) {
            throw Refusal.invalid("name", "\"name\" " + NameRules.MESSAGE + ".");
        } else if ((asked.email() == null) == (asked.webhook() == null)) {
            throw Refusal.invalid("email", "A channel has either \"email\" or \"webhook\".");
        }
        try {
            ChannelTrust.context(asked.trustedCertificate());
        } catch (GeneralSecurityException e) {
            throw Refusal.invalid(
                    "trustedCertificate",
                    "\"trustedCertificate\" must be one or more certificates in PEM, with no key.");
        }
        return new Channel(
                asked.leastSeverity(),
                asked.email() == null ? null : complete(asked.email(), stored == null ? null : stored.email()),
                asked.webhook() == null ? null : complete(asked.webhook(), stored == null ? null : stored.webhook()),
                asked.trustedCertificate());
    }

    private static Email complete(Email asked, @Nullable Email stored) {
        if (!HOST.matcher(asked.host()).matches()
                || asked.host().chars().filter(c -> c == ':').count() == 1) {
            throw Refusal.invalid("email.host", "\"email.host\" must be a name or an address, with no port.");
        }
        return new Email(
                asked.host(),
                asked.port(),
                asked.security(),
                asked.user(),
                password(asked, stored),
                address("email.from", asked.from()),
                asked.to().stream().map(to -> address("email.to", to.strip())).toList());
    }

    private static @Nullable String password(Email asked, @Nullable Email stored) {
        boolean given = asked.password() != null && !asked.password().isEmpty();
        if (asked.user() == null) {
            if (given) {
                throw Refusal.invalid("email.user", "A password needs a user.");
            }
            return null;
        } else if (asked.user().chars().anyMatch(Character::isISOControl)) {
            throw Refusal.invalid("email.user", "\"email.user\" must have no control characters.");
        } else if (asked.security() == Security.NONE) {
            throw Refusal.invalid("email.security", "A password is sent only over STARTTLS or TLS.");
        } else if (given) {
            return asked.password();
        } else if (stored != null
                && asked.host().equalsIgnoreCase(stored.host())
                && asked.port().equals(stored.port())
                && asked.user().equals(stored.user())) {
            return stored.password();
        }
        throw Refusal.invalid(
                "email.password", "Give the password. A stored one stays only with its server, port and user.");
    }

    private static String address(String field, String text) {
        try {
            if (!ADDRESS.matcher(text).matches()) {
                throw new AddressException();
            }
            return new InternetAddress(text, true).getAddress();
        } catch (AddressException e) {
            throw Refusal.invalid(field, "\"%s\" must be plain addresses, such as ops@example.com.".formatted(field));
        }
    }

    private static Webhook complete(Webhook asked, @Nullable Webhook stored) {
        if (!isUsable(asked.url())) {
            throw Refusal.invalid("webhook.url", "\"webhook.url\" must be an http or https URL with a host.");
        } else if (asked.secret() != null) {
            return new Webhook(asked.url(), asked.secret().isEmpty() ? null : asked.secret());
        } else if (stored == null || stored.secret() == null) {
            return asked;
        } else if (asked.url().equals(stored.url())) {
            return stored;
        }
        throw Refusal.invalid(
                        "webhook.secret", "Give the secret, or stop signing. A stored one stays only with its URL.")
                .hint("An empty \"secret\" stops the signing.");
    }

    private static boolean isUsable(String url) {
        try {
            URI uri = new URI(url);
            return uri.getScheme() != null
                    && SCHEME.matcher(uri.getScheme()).matches()
                    && uri.getHost() != null
                    && uri.getPort() != 0
                    && uri.getPort() <= 65_535;
        } catch (URISyntaxException e) {
            return false;
        }
    }
}
