package io.hotblock.appliance.peer;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.NameRules;
import io.netty.util.NetUtil;
import java.io.ByteArrayInputStream;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Checks a peer's settings, and puts them into one form. No refusal repeats what was sent. */
final class PeerRules {
    private static final Pattern TOKEN = Pattern.compile("[!-~]{1,256}");
    private static final Pattern FINGERPRINT = Pattern.compile("\\p{XDigit}{2}(:?\\p{XDigit}{2}){31}");
    private static final int LAST_PORT = 65_535;

    private PeerRules() {}

    /** @param certificate in PEM, or its fingerprint */
    static Peer check(String name, String url, String token, @Nullable String certificate) {
        if (!name.matches(NameRules.PATTERN)) {
            throw Refusal.invalid("name", "\"name\" " + NameRules.MESSAGE + ".");
        } else if (!TOKEN.matcher(token.strip()).matches()) {
            throw Refusal.invalid("token", "\"token\" must be a token of the peer, on one line.");
        }
        String origin = origin(url);
        if (!isEncrypted(origin) && certificate != null) {
            throw Refusal.invalid("certificate", "A certificate needs a URL that begins with https.");
        }
        return new Peer(name, origin, token.strip(), certificate == null ? null : fingerprint(certificate));
    }

    static boolean isEncrypted(String origin) {
        return origin.startsWith("https:");
    }

    /** The scheme, the host and the port. */
    static String origin(String url) {
        URI uri;
        try {
            uri = new URI(url.strip());
        } catch (URISyntaxException e) {
            throw badUrl();
        }
        String scheme = String.valueOf(uri.getScheme()).toLowerCase(Locale.ROOT);
        if (!scheme.matches("https?")
                || uri.getHost() == null
                || uri.getPort() == 0
                || uri.getPort() > LAST_PORT
                || uri.getRawUserInfo() != null
                || uri.getRawQuery() != null
                || uri.getRawFragment() != null
                || !uri.getRawPath().matches("(/api/v1)?/?")) {
            throw badUrl();
        } else if (scheme.equals("http") && !isLoopback(uri.getHost())) {
            throw Refusal.invalid(
                    "url", "Plain HTTP is only for a loopback address. Use a URL that begins with https.");
        }
        return scheme + "://" + uri.getRawAuthority().toLowerCase(Locale.ROOT);
    }

    /** No other name is looked up, since it may lead elsewhere tomorrow. */
    private static boolean isLoopback(String host) {
        InetAddress literal = NetUtil.createInetAddressFromIpAddressString(host);
        return literal == null ? host.equalsIgnoreCase("localhost") : literal.isLoopbackAddress();
    }

    private static Refusal badUrl() {
        return Refusal.invalid(
                "url", "\"url\" must be the address of the peer's console, such as https://backup.example.com:8080.");
    }

    private static String fingerprint(String certificate) {
        String text = certificate.replace("\uFEFF", "").strip();
        if (FINGERPRINT.matcher(text).matches()) {
            return PinnedTrust.format(HexFormat.of().parseHex(text.replace(":", "")));
        }
        try {
            return PinnedTrust.fingerprintOf(CertificateFactory.getInstance("X.509")
                    .generateCertificate(new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8))));
        } catch (CertificateException e) {
            throw Refusal.invalid(
                    "certificate",
                    "\"certificate\" must be the peer's certificate in PEM, or its SHA-256 fingerprint.");
        }
    }
}
