package io.hotblock.monitoring.support.collect;

import io.hotblock.web.etag.Conditions;
import java.lang.reflect.Parameter;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.http.HttpEntity;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.stereotype.Component;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ValueConstants;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Calls the API's own GET routes within the process, so that a bundle shows what they do and no more. */
@Component
class ApiViews {
    private final ObjectProvider<RequestMappingHandlerMapping> routes;
    private final JsonMapper json;

    ApiViews(
            @Qualifier("requestMappingHandlerMapping") ObjectProvider<RequestMappingHandlerMapping> routes,
            JsonMapper json) {
        this.routes = routes;
        this.json = json;
    }

    JsonNode get(String route) {
        return get(route, Map.of());
    }

    /** The route is below /api/v1, with its placeholders; the values are for those and for query parameters. */
    JsonNode get(String route, Map<String, ?> values) {
        HandlerMethod handler = routes.getObject().getHandlerMethods().entrySet().stream()
                .filter(each -> each.getKey().getPatternValues().contains("/api/v1" + route)
                        && each.getKey().getMethodsCondition().getMethods().contains(RequestMethod.GET))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException("There is no route " + route))
                .getValue()
                .createWithResolvedBean();
        Object[] arguments = Arrays.stream(handler.getMethod().getParameters())
                .map(parameter -> argument(parameter, values.get(parameter.getName())))
                .toArray();
        ReflectionUtils.makeAccessible(handler.getMethod());
        Object reply = ReflectionUtils.invokeMethod(handler.getMethod(), handler.getBean(), arguments);
        return json.valueToTree(reply instanceof HttpEntity<?> entity ? entity.getBody() : reply);
    }

    private static @Nullable Object argument(Parameter parameter, @Nullable Object given) {
        if (parameter.getType() == Conditions.class) {
            return Conditions.NONE;
        } else if (parameter.getType() == Authentication.class) {
            // With no role, it is shown the least.
            return UsernamePasswordAuthenticationToken.unauthenticated("support bundle", null);
        }
        RequestParam query = parameter.getAnnotation(RequestParam.class);
        boolean hasDefault = query != null && !query.defaultValue().equals(ValueConstants.DEFAULT_NONE);
        Object value = given == null && hasDefault ? query.defaultValue() : given;
        return DefaultConversionService.getSharedInstance().convert(value, parameter.getType());
    }
}
