package io.hotblock.etag;

import io.hotblock.problem.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.http.ETag;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.support.WebDataBinderFactory;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.method.support.ModelAndViewContainer;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import tools.jackson.databind.json.JsonMapper;

/** Hands routes their {@link Conditions}, and keeps a change from ignoring a condition that it cannot check. */
@Component
class ConditionalRoutes implements WebMvcConfigurer, HandlerMethodArgumentResolver, HandlerInterceptor {
    private static final int TAG_BYTES = 12;

    private final SecretKeySpec key;

    ConditionalRoutes(JdbcClient jdbc) {
        key = new SecretKeySpec(
                jdbc.sql("select secret from etag_key").query(byte[].class).single(), "HmacSHA256");
    }

    static boolean hasConditions(HandlerMethod route) {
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
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
        boolean conditional =
                request.getHeader(HttpHeaders.IF_MATCH) != null || request.getHeader(HttpHeaders.IF_NONE_MATCH) != null;
        if (conditional
                && !request.getMethod().matches("GET|HEAD|OPTIONS")
                && handler instanceof HandlerMethod route
                && !hasConditions(route)) {
            throw new Refusal(
                    HttpStatus.BAD_REQUEST,
                    "not-supported",
                    "This route has no ETag, so it takes neither If-Match nor If-None-Match.");
        }
        return true;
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
        var request = web.getNativeRequest(HttpServletRequest.class);
        var response = web.getNativeResponse(HttpServletResponse.class);
        return new Conditions(
                tagsIn(request, HttpHeaders.IF_MATCH),
                tagsIn(request, HttpHeaders.IF_NONE_MATCH),
                this::tagOf,
                tag -> response.setHeader(HttpHeaders.ETAG, tag));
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

    private String tagOf(Object settings) {
        try {
            var mac = Mac.getInstance(key.getAlgorithm());
            mac.init(key);
            return HexFormat.of().formatHex(mac.doFinal(JsonMapper.shared().writeValueAsBytes(settings)), 0, TAG_BYTES);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Every Java has HMAC-SHA-256", e);
        }
    }
}
