package io.hotblock.engine;

import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The JSON of commands and replies, kept apart from the REST API's stricter settings. */
final class ControlJson {
    static final JsonMapper MAPPER = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    private ControlJson() {}

    /** Returns a reply's value, or throws its error. */
    static JsonNode unwrap(byte[] reply) {
        JsonNode envelope = MAPPER.readTree(reply);
        JsonNode error = envelope.get("error");
        if (error != null) {
            throw new EngineException(
                    error.path("code").asString(), error.path("detail").asString());
        }
        return envelope.required("ok");
    }
}
