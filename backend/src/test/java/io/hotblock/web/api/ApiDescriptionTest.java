package io.hotblock.web.api;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.SharedAppliance;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ApiDescriptionTest extends SharedAppliance {
    private JsonNode api() {
        return box.get("/openapi.json").ok();
    }

    private static List<String> strings(JsonNode array) {
        return array.valueStream().map(JsonNode::asString).toList();
    }

    @Test
    void everyOperationHasItsOwnIdAndDescribesItsErrors() {
        var operations =
                api().get("paths").valueStream().flatMap(JsonNode::valueStream).toList();
        assertThat(operations).isNotEmpty().allSatisfy(operation -> {
            // springdoc tells two methods of one name apart by a suffix, which moves when routes are added.
            assertThat(operation.get("operationId").asString()).doesNotContain("_");
            assertThat(operation.at("/responses/default/content").has("application/problem+json"))
                    .isTrue();
        });
    }

    @Test
    void everyReferenceResolves() {
        var api = api();
        assertThat(api.findValuesAsString("$ref"))
                .isNotEmpty()
                .allMatch(reference -> api.at(reference.substring(1)).isObject());
    }

    @Test
    void requiredAndNullableFollowTheRecords() {
        var schemas = api().at("/components/schemas");
        assertThat(strings(schemas.at("/Job/required")))
                .containsExactlyInAnyOrder("id", "kind", "subject", "state", "progress", "created");
        assertThat(strings(schemas.at("/Job/properties/started/type"))).containsExactlyInAnyOrder("string", "null");
        assertThat(schemas.at("/Job/properties/error/oneOf").toString())
                .isEqualTo("[{\"$ref\":\"#/components/schemas/Problem\"},{\"type\":\"null\"}]");
        assertThat(strings(schemas.at("/Job/properties/state/enum"))).contains("queued", "cancelled");
        assertThat(strings(schemas.at("/Problem/required")))
                .containsExactlyInAnyOrder("title", "status", "code", "detail");
    }

    @Test
    void aReplyHasExactlyTheDescribedFields() {
        assertThat(box.get("/license").ok().propertyNames())
                .containsExactlyInAnyOrderElementsOf(
                        api().at("/components/schemas/LicenseStatus/properties").propertyNames());
    }
}
