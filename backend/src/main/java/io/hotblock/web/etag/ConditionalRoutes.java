package io.hotblock.web.etag;

import io.hotblock.platform.problem.Refusal;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.headers.Header;
import io.swagger.v3.oas.models.media.StringSchema;
import io.swagger.v3.oas.models.parameters.HeaderParameter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springdoc.core.customizers.OperationCustomizer;
import org.springdoc.core.utils.SpringDocUtils;
import org.springframework.core.MethodParameter;
import org.springframework.http.ETag;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.support.WebDataBinderFactory;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.method.support.ModelAndViewContainer;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/**
 * Has every change honour its conditions. A route that takes {@link Conditions} checks them itself, under its lock. For
 * any other, they are checked here against its {@linkplain TaggedResources resource}, just before it runs.
 */
@Component
class ConditionalRoutes
        implements WebMvcConfigurer, HandlerMethodArgumentResolver, HandlerInterceptor, OperationCustomizer {
    static {
        SpringDocUtils.getConfig().addRequestWrapperToIgnore(Conditions.class);
    }

    private final ETags tags;
    private final TaggedResources resources;

    ConditionalRoutes(ETags tags, TaggedResources resources) {
        this.tags = tags;
        this.resources = resources;
    }

    private static boolean hasConditions(HandlerMethod route) {
        return Arrays.asList(route.getMethod().getParameterTypes()).contains(Conditions.class);
    }

    @Override
    public void addArgumentResolvers(List<HandlerMethodArgumentResolver> resolvers) {
        resolvers.add(this);
    }

    @Override
    public void addInterceptors(InterceptorRegistry registry) {
        registry.addInterceptor(this);
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler)
            throws Exception {
        if (request.getMethod().matches("GET|HEAD|OPTIONS") || !(handler instanceof HandlerMethod route)) {
            return true;
        }
        var web = new ServletWebRequest(request, response);
        Conditions conditions = conditionsOf(request);
        if (conditions.addressHolder()) {
            var holder = resources.holderOf(route).orElseThrow(ConditionalRoutes::unsupported);
            conditions.requireOfHolder(resources.presentTag(holder, web));
        }
        if (!conditions.isEmpty() && !hasConditions(route)) {
            var resource = resources.of(route).orElseThrow(ConditionalRoutes::unsupported);
            conditions.requireTag("It", resources.presentTag(resource, web));
        }
        return true;
    }

    private static Refusal unsupported() {
        return new Refusal(
                HttpStatus.BAD_REQUEST,
                "not-supported",
                "This route has no ETag that these conditions could apply to.");
    }

    @Override
    public boolean supportsParameter(MethodParameter parameter) {
        return parameter.getParameterType() == Conditions.class;
    }

    @Override
    public Conditions resolveArgument(
            MethodParameter parameter,
            @Nullable ModelAndViewContainer model,
            NativeWebRequest web,
            @Nullable WebDataBinderFactory binders) {
        return conditionsOf(web.getNativeRequest(HttpServletRequest.class));
    }

    private Conditions conditionsOf(HttpServletRequest request) {
        return new Conditions(
                tagsIn(request, HttpHeaders.IF_MATCH), tagsIn(request, HttpHeaders.IF_NONE_MATCH), tags::of);
    }

    /** A header without a tag is refused: it is most likely a script's empty variable. */
    private static List<ETag> tagsIn(HttpServletRequest request, String header) {
        List<String> lines = Collections.list(request.getHeaders(header));
        List<ETag> tags = ETag.parse(String.join(",", lines));
        if (tags.isEmpty() && !lines.isEmpty()) {
            throw Refusal.invalid(header, header + " takes an ETag as it was given, with its quotes, or *.");
        }
        return tags;
    }

    /** Puts the headers into the OpenAPI description. */
    @Override
    public Operation customize(Operation operation, HandlerMethod route) {
        boolean checksItself = hasConditions(route);
        var reply = operation.getResponses().get("200");
        if (reply != null && TaggedResources.isTagged(route)) {
            reply.addHeaderObject(
                    HttpHeaders.ETAG,
                    new Header()
                            .description("Covers the settings, and not the live figures.")
                            .schema(new StringSchema()));
        }
        if (!route.hasMethodAnnotation(GetMapping.class)
                && (checksItself || resources.of(route).isPresent())) {
            describe(
                    operation, HttpHeaders.IF_MATCH, "The ETag that was read: 412 if the settings have changed since.");
        }
        if (checksItself && route.hasMethodAnnotation(PutMapping.class)) {
            describe(
                    operation,
                    HttpHeaders.IF_NONE_MATCH,
                    "With *, 412 if it exists already. If-Match is then for the virtual disk that is to have it.");
        }
        return operation;
    }

    private static void describe(Operation operation, String header, String description) {
        operation.addParametersItem(
                new HeaderParameter().name(header).description(description).schema(new StringSchema()));
    }
}
