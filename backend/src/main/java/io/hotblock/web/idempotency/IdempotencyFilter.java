package io.hotblock.web.idempotency;

import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Problem;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.web.admission.JobWaits;
import io.hotblock.web.credentials.Credentials;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.media.StringSchema;
import io.swagger.v3.oas.models.parameters.HeaderParameter;
import io.swagger.v3.oas.models.parameters.Parameter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springdoc.core.customizers.OpenApiCustomizer;
import org.springframework.dao.DataAccessException;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;
import org.springframework.web.util.ContentCachingResponseWrapper;
import tools.jackson.databind.json.JsonMapper;

/** Runs a change at most once for each Idempotency-Key. It comes after the access rules, which so bind a repeat too. */
@Component
class IdempotencyFilter extends OncePerRequestFilter implements OpenApiCustomizer {
    static final String HEADER = "Idempotency-Key";
    static final String REPLAYED = "Idempotency-Replayed";
    private static final String KEY_PATTERN = "^[!-~]{1,255}$";
    private static final String PARAMETER = "IdempotencyKey";

    private static final Logger log = LoggerFactory.getLogger(IdempotencyFilter.class);

    /** These change nothing, change who the caller is, or are a peer's and safe to repeat. */
    private static final Pattern EXEMPT = Pattern.compile("/api/v1/(session|backups|inbound/.*|.*/ssd-cache/preview)");

    private final IdempotencyKeys keys;
    private final Jobs jobs;
    private final JsonMapper json;

    IdempotencyFilter(IdempotencyKeys keys, Jobs jobs, JsonMapper json) {
        this.keys = keys;
        this.jobs = jobs;
        this.json = json;
    }

    private static boolean covers(String method, String path) {
        return method.matches("POST|PUT|PATCH|DELETE") && !EXEMPT.matcher(path).matches();
    }

    /** Adds the header to the OpenAPI description of each route that takes it. */
    @Override
    public void customise(OpenAPI api) {
        api.getComponents()
                .addParameters(
                        PARAMETER,
                        new HeaderParameter()
                                .name(HEADER)
                                .description(
                                        "For 24 hours, a repeat with this key gets the first reply and changes nothing.")
                                .schema(new StringSchema().pattern(KEY_PATTERN)));
        api.getPaths()
                .forEach((path, item) -> item.readOperationsMap().forEach((method, operation) -> {
                    if (covers(method.name(), path)) {
                        operation.addParametersItem(new Parameter().$ref(PARAMETER));
                    }
                }));
    }

    @Override
    protected boolean shouldNotFilter(HttpServletRequest request) {
        return request.getHeader(HEADER) == null
                || request.getUserPrincipal() == null
                || !covers(request.getMethod(), request.getServletPath());
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        // Admission has read it, and the route can read it again.
        byte[] body = request.getInputStream().readAllBytes();
        KeySecrets key;
        Optional<StoredReply> earlier;
        try {
            key = new KeySecrets(Credentials.secret(request).orElseThrow(), keyOf(request));
            String line = request.getMethod() + " " + request.getRequestURI() + " " + request.getQueryString();
            earlier = keys.claim(request.getUserPrincipal().getName(), key, key.fingerprint(line, body))
                    .map(reply -> JobWaits.isAskedBy(request) ? withEndedJob(reply) : reply);
        } catch (Refusal refusal) {
            if (refusal.code().equals("request-in-progress")) {
                response.setHeader(HttpHeaders.RETRY_AFTER, "1");
            }
            Problem.of(refusal).sendAs(response);
            return;
        }
        if (earlier.isPresent()) {
            earlier.get().sendAs(response);
            return;
        }
        var held = new ContentCachingResponseWrapper(response);
        try {
            chain.doFilter(request, held);
            settle(key, held);
        } finally {
            keys.release(key);
        }
        held.copyBodyToResponse();
    }

    /** A caller that left during its wait has had its job kept as it then stood. */
    private StoredReply withEndedJob(StoredReply reply) {
        if (reply.status() != HttpServletResponse.SC_ACCEPTED) {
            return reply;
        }
        Job job = json.readValue(reply.body(), Job.class);
        return job.ended() != null
                ? reply
                : new StoredReply(reply.status(), reply.headers(), json.writeValueAsString(jobs.await(job.id())));
    }

    private static String keyOf(HttpServletRequest request) {
        List<String> given = Collections.list(request.getHeaders(HEADER));
        if (given.size() > 1 || !given.get(0).matches(KEY_PATTERN)) {
            throw Refusal.invalid(
                    HEADER, "Give one Idempotency-Key of 1 to 255 visible ASCII characters, such as a UUID.");
        }
        return given.get(0);
    }

    /** The request has run, so its caller gets the reply even if the store fails. A repeat then hears "unknown". */
    private void settle(KeySecrets key, ContentCachingResponseWrapper reply) {
        try {
            if (reply.getStatus() / 100 == 4 || reply.getStatus() == HttpServletResponse.SC_SERVICE_UNAVAILABLE) {
                keys.forget(key);
            } else {
                keys.keep(key, StoredReply.of(reply));
            }
        } catch (DataAccessException e) {
            log.warn("Cannot record the outcome for an Idempotency-Key: {}", e.getMessage());
        }
    }
}
