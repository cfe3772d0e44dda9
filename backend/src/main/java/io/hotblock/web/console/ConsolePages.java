package io.hotblock.web.console;

import static org.springframework.security.web.servlet.util.matcher.PathPatternRequestMatcher.pathPattern;

import io.hotblock.platform.problem.Problem;
import io.hotblock.platform.problem.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.MediaTypeFactory;
import org.springframework.security.web.util.matcher.OrRequestMatcher;
import org.springframework.security.web.util.matcher.RequestMatcher;
import org.springframework.stereotype.Component;
import org.springframework.web.HttpRequestHandler;
import org.springframework.web.servlet.handler.AbstractHandlerMapping;

/** Serves the console from {@code console/} on the classpath. Only its files and its pages answer with 200. */
@Component
public class ConsolePages extends AbstractHandlerMapping {
    /** The component kit sets styles inline. */
    public static final String CONTENT_POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; "
            + "img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

    private static final String INDEX = "/index.html";
    private static final Set<String> METHODS = Set.of("GET", "HEAD");
    private static final RequestMatcher SERVICE =
            new OrRequestMatcher(pathPattern("/api/**"), pathPattern("/actuator/**"));

    /** The requests that are the console's. They are open to all, and no route ever sees them. */
    public static final RequestMatcher REQUESTS =
            request -> METHODS.contains(request.getMethod()) && !SERVICE.matches(request);

    /** No part begins with a dot, so no path leaves the folder. */
    private static final Pattern FILE = Pattern.compile("(/[\\w-][\\w.-]*){1,4}");

    /** Those of frontend/src/routes.tsx. A name may hold dots. */
    private static final Pattern PAGE = Pattern.compile("/((virtual-disks|pools|disks)(/[^/]+)?|exports|shared-caches"
            + "|peers|import|alerts|audit|jobs|license|system|support|users|tokens)?/?");

    ConsolePages() {
        setOrder(HIGHEST_PRECEDENCE);
    }

    @Override
    protected @Nullable HttpRequestHandler getHandlerInternal(HttpServletRequest request) {
        return REQUESTS.matches(request) ? ConsolePages::serve : null;
    }

    private static void serve(HttpServletRequest request, HttpServletResponse response) throws IOException {
        var path = request.getRequestURI();
        var isAsset = path.startsWith("/assets/");
        var isPage = PAGE.matcher(path).matches();
        var file = file(isPage ? INDEX : path);
        if (file.isEmpty() && isMistypedPage(request)) {
            // The console says so itself, with its navigation.
            response.setStatus(HttpStatus.NOT_FOUND.value());
            file = file(INDEX);
        }
        if (file.isPresent()) {
            // An asset's name holds a hash of its content.
            send(file.get(), isAsset ? "public, max-age=31536000, immutable" : "no-cache", response);
        } else {
            var detail = isPage ? "This build has no console." : "The console has no such page or file.";
            Problem.of(new Refusal(HttpStatus.NOT_FOUND, "not-found", detail)
                            .hint("The API is under /api/v1, and /api/v1/openapi.json describes it."))
                    .sendAs(response);
        }
    }

    private static boolean isMistypedPage(HttpServletRequest request) {
        var accepted = request.getHeader(HttpHeaders.ACCEPT);
        return accepted != null
                && accepted.contains(MediaType.TEXT_HTML_VALUE)
                && !request.getRequestURI().contains(".");
    }

    private static Optional<Resource> file(String path) {
        return Optional.of(path)
                .filter(FILE.asMatchPredicate())
                .<Resource>map(name -> new ClassPathResource("console" + name))
                .filter(Resource::isReadable);
    }

    private static void send(Resource file, String caching, HttpServletResponse response) throws IOException {
        var content = file.getContentAsByteArray();
        response.setHeader(HttpHeaders.CACHE_CONTROL, caching);
        response.setContentType(MediaTypeFactory.getMediaType(file)
                .orElse(MediaType.APPLICATION_OCTET_STREAM)
                .toString());
        response.setContentLength(content.length);
        response.getOutputStream().write(content);
    }
}
