package io.hotblock.retry;

import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.media.StringSchema;
import io.swagger.v3.oas.models.parameters.HeaderParameter;
import io.swagger.v3.oas.models.parameters.Parameter;
import org.springdoc.core.customizers.OpenApiCustomizer;
import org.springframework.stereotype.Component;

/** Adds Idempotency-Key to the OpenAPI description of each route that takes it. */
@Component
class IdempotencyDescription implements OpenApiCustomizer {
    private static final String NAME = "IdempotencyKey";

    @Override
    public void customise(OpenAPI api) {
        api.getComponents()
                .addParameters(
                        NAME,
                        new HeaderParameter()
                                .name(IdempotencyFilter.HEADER)
                                .description(
                                        "For 24 hours, a repeat with this key gets the first reply and changes nothing.")
                                .schema(new StringSchema().pattern(IdempotencyFilter.KEY_PATTERN)));
        api.getPaths()
                .forEach((path, item) -> item.readOperationsMap().forEach((method, operation) -> {
                    if (IdempotencyFilter.covers(method.name(), path)) {
                        operation.addParametersItem(new Parameter().$ref(NAME));
                    }
                }));
    }
}
