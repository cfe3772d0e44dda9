package io.hotblock.web.etag;

import io.hotblock.platform.problem.Refusal;
import java.lang.reflect.Method;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.support.DefaultDataBinderFactory;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.support.HandlerMethodArgumentResolverComposite;
import org.springframework.web.method.support.InvocableHandlerMethod;
import org.springframework.web.method.support.ModelAndViewContainer;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

/**
 * Finds what a route acts on: the nearest thing on its path whose GET is {@link Tagged}. For scrubs and replacements, for
 * example, that is their pool.
 */
@Component
class TaggedResources {
    private record Route(String path, HandlerMethod handler) {
        boolean readsTag() {
            return handler.hasMethodAnnotation(GetMapping.class) && isTagged(handler);
        }
    }

    // Spring makes both of these from the configurers, of which one needs this.
    private final Supplier<Map<Method, Route>> routes;
    private final ObjectProvider<RequestMappingHandlerAdapter> adapter;

    TaggedResources(
            @Qualifier("requestMappingHandlerMapping") ObjectProvider<RequestMappingHandlerMapping> mapping,
            ObjectProvider<RequestMappingHandlerAdapter> adapter) {
        this.routes = SingletonSupplier.of(() -> routesOf(mapping.getObject()));
        this.adapter = adapter;
    }

    static boolean isTagged(HandlerMethod route) {
        return Tagged.class.isAssignableFrom(route.getMethod().getReturnType());
    }

    /** The GET of the route's resource. */
    Optional<HandlerMethod> of(HandlerMethod route) {
        return nearest(route, "/");
    }

    /** The GET of what holds the route's resource, as a virtual disk holds its export. */
    Optional<HandlerMethod> holderOf(HandlerMethod route) {
        return nearest(route, "");
    }

    /** Calls {@code reader} with the path variables of {@code request}. Null if there is no such thing. */
    @Nullable
    String presentTag(HandlerMethod reader, NativeWebRequest request) throws Exception {
        var spring = adapter.getObject();
        var call = new InvocableHandlerMethod(reader.createWithResolvedBean());
        call.setHandlerMethodArgumentResolvers(
                new HandlerMethodArgumentResolverComposite().addResolvers(spring.getArgumentResolvers()));
        call.setDataBinderFactory(new DefaultDataBinderFactory(spring.getWebBindingInitializer()));
        try {
            return call.invokeForRequest(request, new ModelAndViewContainer()) instanceof Tagged thing
                    ? thing.etag()
                    : null;
        } catch (Refusal refusal) {
            if (refusal.status() == HttpStatus.NOT_FOUND) {
                return null;
            }
            throw refusal;
        }
    }

    private Optional<HandlerMethod> nearest(HandlerMethod handler, String ending) {
        return Optional.ofNullable(routes.get().get(handler.getMethod()))
                .flatMap(route -> routes.get().values().stream()
                        .filter(other -> other.readsTag() && (route.path() + ending).startsWith(other.path() + "/"))
                        .max(Comparator.comparingInt(other -> other.path().length())))
                .map(Route::handler);
    }

    private static Map<Method, Route> routesOf(RequestMappingHandlerMapping mapping) {
        var routes = new HashMap<Method, Route>();
        mapping.getHandlerMethods()
                .forEach((info, handler) -> info.getPatternValues()
                        .forEach(path -> routes.put(handler.getMethod(), new Route(path, handler))));
        return routes;
    }
}
