package io.hotblock.console;

import static org.springframework.security.web.servlet.util.matcher.PathPatternRequestMatcher.pathPattern;

import io.hotblock.problem.Problem;
import io.hotblock.problem.Refusal;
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

/** Serves the console from {@code console/} on the classpath. A path that names no file is one of its own pages. */
@Component
public class ConsolePages extends AbstractHandlerMapping {
    /** The component kit sets styles inline. */
    public static final String CONTENT_POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; "
            + "img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

    private static final Set<String> METHODS = Set.of("GET", "HEAD");
    private static final RequestMatcher SERVICE =
            new OrRequestMatcher(pathPattern("/api/**"), pathPattern("/actuator/**"));

    /** The requests that are the console's. They are open to all, and no route ever sees them. */
    public static final RequestMatcher REQUESTS =
            request -> METHODS.contains(request.getMethod()) && !SERVICE.matches(request);

    /** No part begins with a dot, so no path leaves the folder. */
    private static final Pattern FILE = Pattern.compile("(/[\\w-][\\w.-]*){1,4}");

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
        var file = isAsset ? file(path) : file(path).or(() -> file("/index.html"));
        if (file.isPresent()) {
            // An asset's name holds a hash of its content.
            send(file.get(), isAsset ? "public, max-age=31536000, immutable" : "no-cache", response);
        } else {
            var detail = isAsset
                    ? "The console has no such file. Reload the page."
                    : "This build has no console. The API is under /api/v1.";
            Problem.of(new Refusal(HttpStatus.NOT_FOUND, "not-found", detail)).sendAs(response);
        }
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
