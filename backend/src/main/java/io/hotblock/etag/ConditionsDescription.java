package io.hotblock.etag;

import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.headers.Header;
import io.swagger.v3.oas.models.media.StringSchema;
import io.swagger.v3.oas.models.parameters.HeaderParameter;
import org.springdoc.core.customizers.OperationCustomizer;
import org.springdoc.core.utils.SpringDocUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.method.HandlerMethod;

/** Puts the headers behind {@link Conditions} into the OpenAPI description. */
@Component
class ConditionsDescription implements OperationCustomizer {
    static {
        SpringDocUtils.getConfig().addRequestWrapperToIgnore(Conditions.class);
    }

    private final Subjects subjects;

    ConditionsDescription(Subjects subjects) {
        this.subjects = subjects;
    }

    @Override
    public Operation customize(Operation operation, HandlerMethod route) {
        boolean checksItself = ConditionalRoutes.hasConditions(route);
        var reply = operation.getResponses().get("200");
        if (reply != null && Subjects.isTagged(route)) {
            reply.addHeaderObject(
                    HttpHeaders.ETAG,
                    new Header()
                            .description("Covers the settings, and not the live figures.")
                            .schema(new StringSchema()));
        }
        if (!route.hasMethodAnnotation(GetMapping.class)
                && (checksItself || subjects.of(route).isPresent())) {
            add(operation, HttpHeaders.IF_MATCH, "The ETag that was read: 412 if the settings have changed since.");
        }
        if (checksItself && route.hasMethodAnnotation(PutMapping.class)) {
            add(
                    operation,
                    HttpHeaders.IF_NONE_MATCH,
                    "With *, 412 if it exists already. If-Match is then for the virtual disk that is to have it.");
        }
        return operation;
    }

    private static void add(Operation operation, String header, String description) {
        operation.addParametersItem(
                new HeaderParameter().name(header).description(description).schema(new StringSchema()));
    }
}
