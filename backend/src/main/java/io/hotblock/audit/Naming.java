package io.hotblock.audit;

import io.hotblock.audit.Names.Name;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Optional;
import java.util.UUID;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.dao.DataAccessException;
import org.springframework.stereotype.Component;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Looks up the ids of a request, before its route can remove what they stand for. */
@Component
class Naming implements WebMvcConfigurer, HandlerInterceptor {
    private final ObjectProvider<Names> features;

    Naming(ObjectProvider<Names> features) {
        this.features = features;
    }

    Optional<Name> nameOf(UUID id) {
        try {
            return features.stream()
                    .map(feature -> feature.nameOf(id))
                    .flatMap(Optional::stream)
                    .findFirst();
        } catch (DataAccessException e) {
            return Optional.empty(); // An entry is made even while the store fails.
        }
    }

    @Override
    public void addInterceptors(InterceptorRegistry registry) {
        registry.addInterceptor(this);
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
        AuditedRequest.ofThisThread().ifPresent(AuditedRequest::summary);
        return true;
    }
}
