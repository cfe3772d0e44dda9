package io.hotblock.monitoring.alert;

import static java.net.HttpURLConnection.HTTP_UNAUTHORIZED;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hotblock.monitoring.alert.Channel.Webhook;
import io.hotblock.platform.settings.Version;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Base64;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import javax.net.ssl.SSLContext;
import tools.jackson.databind.json.JsonMapper;

/** Posts a notification as JSON. Of the reply only the status is read. */
final class WebhookSender {
    private static final String HMAC = "HmacSHA256";

    private WebhookSender() {}

    static void send(Webhook webhook, SSLContext trust, NotificationBody body, Duration patience)
            throws DeliveryFailure, GeneralSecurityException {
        HttpClient client = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .followRedirects(HttpClient.Redirect.NEVER)
                .connectTimeout(patience)
                .sslContext(trust)
                .build();
        int status;
        try {
            HttpResponse<InputStream> reply =
                    client.send(request(webhook, body, patience), HttpResponse.BodyHandlers.ofInputStream());
            reply.body().close();
            status = reply.statusCode();
        } catch (IOException e) {
            throw DeliveryFailure.of(e, "The server closed the connection, or does not speak HTTP.");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new DeliveryFailure("Hotblock is stopping.", false);
        }
        if (status / 100 != 2) {
            throw new DeliveryFailure("The server answered with status %d.%s".formatted(status, advice(status)), false);
        }
    }

    private static String advice(int status) {
        if (status / 100 == 3) {
            return " Redirects are not followed: give the final URL.";
        }
        return status == HTTP_UNAUTHORIZED ? " Check the user and password, or the token, in the URL." : "";
    }

    private static HttpRequest request(Webhook webhook, NotificationBody body, Duration patience)
            throws GeneralSecurityException {
        URI url = URI.create(webhook.url());
        byte[] json = JsonMapper.shared().writeValueAsBytes(body);
        var request = HttpRequest.newBuilder(url)
                .timeout(patience)
                .header("Content-Type", "application/json")
                .header("User-Agent", "Hotblock/" + Version.current())
                .POST(HttpRequest.BodyPublishers.ofByteArray(json));
        if (url.getUserInfo() != null) {
            String account = url.getUserInfo().contains(":") ? url.getUserInfo() : url.getUserInfo() + ":";
            request.header("Authorization", "Basic " + Base64.getEncoder().encodeToString(account.getBytes(UTF_8)));
        }
        if (webhook.secret() != null) {
            Mac mac = Mac.getInstance(HMAC);
            mac.init(new SecretKeySpec(webhook.secret().getBytes(UTF_8), HMAC));
            request.header("X-Hotblock-Signature", "sha256=" + HexFormat.of().formatHex(mac.doFinal(json)));
        }
        return request.build();
    }
}
