package io.hotblock.cli.client;

import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.charset.StandardCharsets;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.MissingNode;

/**
 * A client of the REST API, without Spring; {@link ConnectionOptions} makes one. Paths are below {@code /api/v1}. Whatever
 * goes wrong is an {@link ApiFailure}. Each change carries an Idempotency-Key, so that it can be sent again when its
 * reply is lost. It follows no redirect and uses no proxy, so the token goes to one address only.
 */
public final class ApiClient {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(500);
    private static final Duration FIRST_PAUSE = Duration.ofMillis(20);
    private static final Pattern NEXT_PAGE = Pattern.compile("</api/v1(/[^>]*)>; rel=\"next\"");
    private static final Set<String> WORTH_REPEATING = Set.of("request-in-progress", "stopping", "too-many-requests");

    private final HttpClient http;
    private final URI url;
    private final String token;
    private final Duration timeout;

    /** An appliance that has been reached and is then gone may be restarting; one that never was is not waited for. */
    private volatile boolean reached;

    /** A resource as it was read: with the ETag of its settings, or a missing node if there was none. */
    public record Tagged(JsonNode json, @Nullable String tag) {
        public boolean exists() {
            return !json.isMissingNode();
        }
    }

    ApiClient(URI url, String token, SSLContext trust, Duration timeout) {
        this.url = url;
        this.token = token;
        this.timeout = timeout;
        http = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .connectTimeout(CONNECT_TIMEOUT)
                .sslContext(trust)
                .sslParameters(new SSLParameters(null, new String[] {"TLSv1.3", "TLSv1.2"}))
                .build();
    }

    /** A name that a user typed, as one segment of a path. */
    public static String segment(String name) {
        if (!name.matches("[^/\\\\;%\\p{Cntrl}]+") || name.matches("\\.+")) {
            throw new ApiFailure(Exit.MISUSED, "\"%s\" is not a name.".formatted(name));
        }
        return URLEncoder.encode(name, StandardCharsets.UTF_8).replace("+", "%20");
    }

    public String apiUrl() {
        return url + "/api/v1";
    }

    public String token() {
        return token;
    }

    public JsonNode get(String path) {
        return getTagged(path).json();
    }

    /** Hands over each page of a list, following the Link headers. */
    public void getPages(String path, Consumer<JsonNode> reader) {
        for (String next = path; next != null; ) {
            var reply = exchange("GET", next, null, null);
            reader.accept(json(reply));
            Matcher link = NEXT_PAGE.matcher(reply.headers().firstValue("Link").orElse(""));
            next = link.matches() ? link.group(1) : null;
        }
    }

    public Tagged getTagged(String path) {
        var reply = exchange("GET", path, null, null);
        return new Tagged(json(reply), reply.headers().firstValue("ETag").orElse(null));
    }

    public Tagged getIfPresent(String path) {
        try {
            return getTagged(path);
        } catch (ApiFailure e) {
            if (e.exit() != Exit.NOT_FOUND) {
                throw e;
            }
            return new Tagged(MissingNode.getInstance(), null);
        }
    }

    /** A body that is a string is sent as it is, any other as JSON. An empty reply is a missing node. */
    public JsonNode send(String method, String path, @Nullable Object body) {
        return send(method, path, body, null);
    }

    /** Fails with {@link Exit#CHANGED_MEANWHILE} unless the resource is still as it was {@code read}. */
    public JsonNode send(String method, String path, @Nullable Object body, @Nullable Tagged read) {
        return json(exchange(method, path, body, read));
    }

    /** The reply's bytes, of whatever type. */
    public byte[] download(String method, String path) {
        return exchange(method, path, null, null).body();
    }

    /** Follows a job to its end, and returns its result. {@code watcher} sees it each time that it has not ended. */
    public JsonNode await(JsonNode job, Consumer<JsonNode> watcher) {
        Duration pause = FIRST_PAUSE;
        while (job.path("state").asString("").matches("queued|running")) {
            watcher.accept(job);
            pause = sleep(pause);
            job = get("/jobs/" + segment(job.path("id").asString("")));
        }
        if (job.path("state").asString("").equals("succeeded")) {
            return job.path("result");
        }
        JsonNode error = job.path("error");
        throw new ApiFailure(
                Exit.JOB_FAILED,
                error.isObject() ? "The job failed. " + error.path("detail").asString("") : "The job was cancelled.",
                error.isObject() ? error : MissingNode.getInstance());
    }

    private HttpResponse<byte[]> exchange(String method, String path, @Nullable Object body, @Nullable Tagged read) {
        HttpRequest request = request(method, path, body, read);
        long deadlineNanos = System.nanoTime() + timeout.toNanos();
        for (Duration pause = FIRST_PAUSE; ; pause = sleep(pause)) {
            ApiFailure failure;
            boolean repeatable;
            try {
                var reply = http.send(request, HttpResponse.BodyHandlers.ofByteArray());
                reached = true;
                if (reply.statusCode() / 100 == 2) {
                    return reply;
                }
                failure = refusal(reply);
                repeatable = WORTH_REPEATING.contains(failure.code());
            } catch (IOException e) {
                reached |= !method.equals("GET") && !(e instanceof ConnectException);
                failure = unreachable(e);
                repeatable = reached && !(e instanceof HttpTimeoutException) && !isOfTls(e);
            } catch (InterruptedException e) {
                throw interrupted();
            }
            if (!repeatable || System.nanoTime() - deadlineNanos > 0) {
                throw failure;
            }
        }
    }

    private HttpRequest request(String method, String path, @Nullable Object body, @Nullable Tagged read) {
        var request = HttpRequest.newBuilder(URI.create(apiUrl() + path))
                .timeout(timeout)
                .header("Authorization", "Bearer " + token);
        if (!method.equals("GET")) {
            request.header("Idempotency-Key", UUID.randomUUID().toString());
        }
        if (read != null && !read.exists()) {
            request.header("If-None-Match", "*");
        } else if (read != null && read.tag() != null) {
            request.header("If-Match", read.tag());
        }
        if (body == null) {
            return request.method(method, HttpRequest.BodyPublishers.noBody()).build();
        }
        String text = body instanceof String json ? json : JsonMapper.shared().writeValueAsString(body);
        return request.header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(text))
                .build();
    }

    private JsonNode json(HttpResponse<byte[]> reply) {
        try {
            return JsonMapper.shared().readTree(reply.body());
        } catch (JacksonException e) {
            throw stranger(reply);
        }
    }

    private ApiFailure refusal(HttpResponse<byte[]> reply) {
        JsonNode problem = json(reply);
        if (!problem.path("detail").isString()) {
            return stranger(reply);
        }
        return new ApiFailure(
                Exit.ofHttpError(reply.statusCode()), problem.path("detail").asString(), problem);
    }

    private ApiFailure stranger(HttpResponse<byte[]> reply) {
        if (url.getScheme().equals("http")
                && new String(reply.body(), StandardCharsets.UTF_8).contains("serves HTTPS")) {
            return new ApiFailure(Exit.UNREACHABLE, "%s serves HTTPS. Use https:// in the URL.".formatted(url));
        }
        return new ApiFailure(
                Exit.UNREACHABLE,
                "%s does not answer as Hotblock does (HTTP status %d).".formatted(url, reply.statusCode()));
    }

    private ApiFailure unreachable(IOException error) {
        String reason;
        if (cause(error, CertificateException.class) != null) {
            reason =
                    "its certificate is not trusted (%s). Give that or its issuer's with --ca-file, and use a name that it holds"
                            .formatted(error.getMessage().replaceFirst(".*Exception: ", ""));
        } else if (isOfTls(error)) {
            reason = "TLS failed (%s). On loopback, Hotblock serves plain HTTP".formatted(error.getMessage());
        } else if (cause(error, UnresolvedAddressException.class) != null) {
            reason = "its name is unknown";
        } else if (error instanceof ConnectException || error instanceof HttpConnectTimeoutException) {
            reason = "nothing takes the connection. Is Hotblock running?";
        } else if (error instanceof HttpTimeoutException) {
            reason = "no reply came in %d seconds. A change may still take effect".formatted(timeout.toSeconds());
        } else {
            reason = "the connection broke (%s). A change may have taken effect".formatted(error.getMessage());
        }
        return new ApiFailure(
                Exit.UNREACHABLE, "Cannot reach %s: %s%s".formatted(url, reason, reason.endsWith("?") ? "" : "."));
    }

    private static boolean isOfTls(IOException error) {
        return cause(error, CertificateException.class) != null
                || String.valueOf(error.getMessage()).contains("plaintext connection");
    }

    private static @Nullable Throwable cause(@Nullable Throwable error, Class<?> type) {
        return error == null || type.isInstance(error) ? error : cause(error.getCause(), type);
    }

    /** Returns the next pause. */
    private static Duration sleep(Duration pause) {
        try {
            Thread.sleep(pause.toMillis());
        } catch (InterruptedException e) {
            throw interrupted();
        }
        Duration next = pause.multipliedBy(2);
        return next.compareTo(LONGEST_PAUSE) < 0 ? next : LONGEST_PAUSE;
    }

    private static ApiFailure interrupted() {
        Thread.currentThread().interrupt();
        return new ApiFailure(Exit.FAILED, "Interrupted.");
    }
}
