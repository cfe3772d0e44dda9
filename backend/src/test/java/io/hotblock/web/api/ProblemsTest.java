package io.hotblock.web.api;

import static java.net.http.HttpRequest.BodyPublishers.ofInputStream;
import static java.net.http.HttpRequest.BodyPublishers.ofString;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.SharedAppliance;
import io.hotblock.TestAppliance.Reply;
import java.io.ByteArrayInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProblemsTest extends SharedAppliance {
    private static void assertProblem(Reply reply, int status, String code, String detail) {
        assertThat(reply.status()).as(reply.text()).isEqualTo(status);
        assertThat(reply.headers().firstValue("Content-Type").orElseThrow()).startsWith("application/problem+json");
        assertThat(reply.json().get("status").asInt()).isEqualTo(status);
        assertThat(reply.code()).isEqualTo(code);
        assertThat(reply.detail()).contains(detail).doesNotContain("java.", "io.hotblock");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"formt": 1}                | formt       | is not a known field
            {"format": "1"}             | format      | must be a whole number
            {"format": 1.5}             | format      | must be a whole number
            {"format": true}            | format      | must be a whole number
            {"format": ""}              | format      | must be a whole number
            {"format": 99999999999}     | format      | is out of range
            {"serial": 7}               | serial      | must be a string
            {"serial": false}           | serial      | must be a string
            {"features": "a"}           | features    | must be an array
            {"features": ["a", null]}   | features[1] | must not be null
            {"features": [{}]}          | features[0] | must be a string
            {"expires": "soon"}         | expires     | must be a date
            {"expires": 20301231}       | expires     | must be a date
            {}                          | features    | is required
            {"format": 1, "format": 1}  | ''          | gives a field twice
            {"format": 1                | ''          | not valid JSON: see line 1
            {} {}                       | ''          | one JSON object
            []                          | ''          | one JSON object
            null                        | ''          | needs a JSON object
            ''                          | ''          | needs a JSON object
            """)
    void aBadBodyIsExplained(String body, String field, String detail) {
        var reply = box.put("/license", body);
        assertProblem(reply, 400, "invalid-request", detail);
        assertThat(reply.json().path("field").asString("")).isEqualTo(field);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            GET    | /nothing          | 404 | not-found          | no route /api/v1/nothing
            GET    | /actuator/env     | 404 | not-found          | no route
            DELETE | /license          | 405 | method-not-allowed | PUT
            GET    | /jobs/7           | 400 | invalid-request    | must be a UUID
            GET    | /jobs?limit=many  | 400 | invalid-request    | must be a whole number
            GET    | /jobs?limit=0     | 400 | invalid-request    | limit
            GET    | /jobs?limit=%ff   | 400 | invalid-request    | query string
            GET    | /jobs//x          | 400 | invalid-request    | malformed
            GET    | /jobs/a%2Fb       | 400 | invalid-request    | malformed
            """)
    void aBadRequestLineIsExplained(String method, String path, int status, String code, String detail) {
        assertProblem(box.send(method, path, null), status, code, detail);
    }

    @Test
    void anOversizedBodyIsRefusedWithOrWithoutALength() {
        assertProblem(box.put("/license", " ".repeat((1 << 20) + 1)), 413, "request-too-large", "1 MiB");
        var chunked = ofInputStream(() -> new ByteArrayInputStream(new byte[(1 << 20) + 1]));
        assertProblem(box.send(box.request("/license").PUT(chunked)), 413, "request-too-large", "1 MiB");
    }

    @Test
    void deepNestingIsRefused() {
        var body = "{\"deep\": " + "[".repeat(40) + "]".repeat(40) + "}";
        assertProblem(box.put("/license", body), 400, "invalid-request", "nested too deeply");
    }

    @Test
    void otherMediaTypesAreRefused() {
        var form = box.request("/license").setHeader("Content-Type", "application/x-www-form-urlencoded");
        assertProblem(box.send(form.PUT(ofString("{}"))), 415, "unsupported-media-type", "application/json");
        assertProblem(box.send(box.request("/license").header("Accept", "image/png")), 406, "not-acceptable", "json");
    }

    @Test
    void aMissingTokenIsAProblemToo() {
        var reply = box.send(box.anonymousRequest("/license").PUT(ofString("{}")));
        assertProblem(reply, 401, "unauthorized", "admin.token");
        assertThat(reply.headers().firstValue("WWW-Authenticate")).hasValue("Bearer");
    }
}
