package io.hotblock.appliance.peer;

import io.hotblock.access.user.InboundCaller;
import io.hotblock.appliance.transfer.Inbound;
import io.hotblock.engine.Outcome;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.NameRules;
import io.hotblock.platform.settings.Version;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Calls a peer's receiving routes. Nothing that it answers is believed unchecked: replies are bounded in size and time, no
 * redirect is followed, and every failure becomes a refusal in words that are safe to show.
 */
public final class PeerClient {
    public static final String UNREACHABLE = "peer-unreachable";
    public static final String BUSY = "peer-busy";

    private static final Duration CONNECT_PATIENCE = Duration.ofSeconds(10);
    private static final Duration GREETING_PATIENCE = Duration.ofSeconds(15);
    private static final Duration REPLY_PATIENCE = Duration.ofMinutes(2);
    private static final int LOOK_MILLIS = 200;
    private static final int MAX_DETAIL_CHARS = 500;
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{C}\\p{Zl}\\p{Zp}]");
    private static final JsonMapper JSON = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    private final Peer peer;
    private @Nullable HttpClient http;

    /** A request that is under way. */
    public interface Call<T> {
        /** Throws a {@code CancellationException} once {@code cancelled} holds. */
        T await(BooleanSupplier cancelled);
    }

    PeerClient(Peer peer) {
        this.peer = peer;
    }

    Peer peer() {
        return peer;
    }

    /** Proves the address, the certificate and the token. */
    public Inbound.Greeting greet() {
        Inbound.Greeting greeting = start(
                        Inbound.GREETINGS,
                        MediaType.APPLICATION_JSON_VALUE,
                        new byte[0],
                        Inbound.Greeting.class,
                        GREETING_PATIENCE)
                .await(() -> false);
        if (greeting.pools() == null
                || !greeting.pools().stream()
                        .allMatch(pool -> pool != null
                                && pool.name() != null
                                && pool.name().matches(NameRules.PATTERN))) {
            throw nonsense("its list of pools makes no sense");
        }
        return greeting;
    }

    public <T> Call<T> post(String route, Object body, Class<T> reply) {
        return start(route, MediaType.APPLICATION_JSON_VALUE, JSON.writeValueAsBytes(body), reply, REPLY_PATIENCE);
    }

    public <T> Call<T> upload(String route, byte[] body, Class<T> reply) {
        return start(route, MediaType.APPLICATION_OCTET_STREAM_VALUE, body, reply, REPLY_PATIENCE);
    }

    public Refusal nonsense(String why) {
        return Refusal.conflict(
                "peer-nonsense",
                "Peer \"%s\" does not answer as a Hotblock that takes replicas: %s.".formatted(peer.name(), why));
    }

    private <T> Call<T> start(String route, String type, byte[] body, Class<T> reply, Duration patience) {
        var request = HttpRequest.newBuilder(URI.create(peer.url() + InboundCaller.ROUTES + route))
                .timeout(patience)
                .header(HttpHeaders.AUTHORIZATION, "Bearer " + peer.token())
                .header(HttpHeaders.CONTENT_TYPE, type)
                .header(HttpHeaders.USER_AGENT, "Hotblock/" + Version.current())
                .POST(HttpRequest.BodyPublishers.ofByteArray(body))
                .build();
        CompletableFuture<HttpResponse<byte[]>> pending = http().sendAsync(request, head -> new BoundedBody());
        return cancelled -> read(await(pending, patience, cancelled), reply);
    }

    private synchronized HttpClient http() {
        if (http == null) {
            http = HttpClient.newBuilder()
                    .version(HttpClient.Version.HTTP_1_1)
                    .followRedirects(HttpClient.Redirect.NEVER)
                    .proxy(HttpClient.Builder.NO_PROXY)
                    .connectTimeout(CONNECT_PATIENCE)
                    .sslContext(PinnedTrust.context(peer.fingerprint()))
                    .build();
        }
        return http;
    }

    /** The request's own timeout ends with the reply's headers. */
    private HttpResponse<byte[]> await(
            CompletableFuture<HttpResponse<byte[]>> pending, Duration patience, BooleanSupplier cancelled) {
        long deadlineNanos = System.nanoTime() + patience.toNanos();
        try {
            while (!cancelled.getAsBoolean()) {
                try {
                    return pending.get(LOOK_MILLIS, TimeUnit.MILLISECONDS);
                } catch (TimeoutException notYet) {
                    if (System.nanoTime() - deadlineNanos > 0) {
                        throw unreachable("it did not answer in time");
                    }
                }
            }
        } catch (ExecutionException e) {
            throw explain(e.getCause());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            pending.cancel(true);
        }
        throw new CancellationException();
    }

    private Refusal explain(Throwable failure) {
        String why = "the connection broke";
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof PinnedTrust.OtherCertificate other) {
                return untrusted(other.fingerprint);
            } else if (cause instanceof BoundedBody.TooLong) {
                return nonsense("its reply is too long");
            } else if (cause instanceof UnresolvedAddressException) {
                return unreachable("its host's name is unknown");
            } else if (cause instanceof HttpTimeoutException) {
                return unreachable("it did not answer in time");
            } else if (cause instanceof ConnectException) {
                why = "nothing accepts a connection at its address";
            } else if (cause instanceof SSLException) {
                why = "the TLS connection failed";
            }
        }
        return unreachable(why);
    }

    private Refusal unreachable(String why) {
        return Refusal.conflict(UNREACHABLE, "Peer \"%s\" cannot be reached: %s.".formatted(peer.name(), why));
    }

    private Refusal untrusted(String shown) {
        String code = peer.fingerprint() == null ? "certificate-unconfirmed" : "certificate-mismatch";
        String state = peer.fingerprint() == null ? "is not confirmed yet" : "is not the pinned one";
        return Refusal.conflict(
                        code,
                        ("The certificate of peer \"%s\" %s, so nothing was sent. Its SHA-256 fingerprint is %s. "
                                        + "Confirm that only if the peer itself shows the same.")
                                .formatted(peer.name(), state, shown))
                .with("fingerprint", shown)
                .hint("Send the fingerprint as \"certificate\".")
                .onField("certificate");
    }

    private <T> T read(HttpResponse<byte[]> response, Class<T> type) {
        if (response.statusCode() != HttpStatus.OK.value()) {
            throw refusalIn(response);
        }
        T reply = parse(response, type);
        if (reply == null) {
            throw nonsense("its reply cannot be read");
        }
        return reply;
    }

    private Refusal refusalIn(HttpResponse<byte[]> response) {
        HttpStatusCode status = HttpStatusCode.valueOf(response.statusCode());
        JsonNode problem = parse(response, JsonNode.class);
        String code = problem != null && problem.path("code").isString()
                ? problem.path("code").asString()
                : "";
        String detail = !code.isEmpty() && problem.path("detail").isString()
                ? problem.path("detail").asString()
                : "";
        if (status == HttpStatus.UNAUTHORIZED || status == HttpStatus.FORBIDDEN) {
            return Refusal.conflict(
                            "peer-unauthorized",
                            "Peer \"%s\" does not accept the token. Make one with the role replication there, and set it here."
                                    .formatted(peer.name()))
                    .onField("token");
        } else if (status.is3xxRedirection()) {
            return nonsense("it redirects, and redirects are not followed");
        } else if (detail.isEmpty()) {
            String why = "it answers with status " + status.value();
            return status.is5xxServerError() ? unreachable(why) : nonsense(why);
        }
        String ours = Inbound.REFUSALS.contains(code) ? code : "peer-refused";
        if (code.equals(Outcome.BUSY.code()) || status == HttpStatus.TOO_MANY_REQUESTS) {
            ours = BUSY;
        }
        return Refusal.conflict(ours, "Peer \"%s\" says: %s".formatted(peer.name(), harmless(detail)));
    }

    private static <T> @Nullable T parse(HttpResponse<byte[]> response, Class<T> type) {
        try {
            return JSON.readValue(response.body(), type);
        } catch (JacksonException e) {
            return null;
        }
    }

    private String harmless(String text) {
        String plain =
                UNPRINTABLE.matcher(text.replace(peer.token(), "[token]")).replaceAll(" ");
        return plain.length() > MAX_DETAIL_CHARS ? plain.substring(0, MAX_DETAIL_CHARS) + "…" : plain;
    }
}
