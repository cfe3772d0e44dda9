package io.hotblock.web.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.SharedAppliance;
import io.hotblock.TestAppliance.Reply;
import java.net.URI;
import java.net.http.HttpRequest;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The files are stand-ins from the tests' resources. */
class ConsolePagesTest extends SharedAppliance {
    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(
                URI.create("http://" + box.request("/").build().uri().getAuthority() + path));
    }

    private Reply open(String path) {
        return box.send(request(path));
    }

    private static String header(Reply reply, String name) {
        return reply.headers().firstValue(name).orElse("");
    }

    @Test
    void everyPageIsTheIndex() {
        for (var path : List.of("/", "/index.html", "/virtual-disks/db.1", "/disks/a.js?b", "/tokens/")) {
            var page = open(path);
            assertThat(page.text()).as(path).contains("Stands in for the console");
            assertThat(header(page, "Content-Type")).startsWith("text/html");
            assertThat(header(page, "Cache-Control")).isEqualTo("no-cache");
            assertThat(header(page, "Content-Security-Policy"))
                    .contains("default-src 'self';", "frame-ancestors 'none'");
            assertThat(header(page, "X-Content-Type-Options")).isEqualTo("nosniff");
            assertThat(header(page, "Referrer-Policy")).isEqualTo("no-referrer");
        }
        assertThat(header(open("/favicon.svg"), "Content-Type")).isEqualTo("image/svg+xml");
    }

    @Test
    void whatIsNoPageIsNotFound() {
        for (var path : List.of("/openapi.json", "/application.properties", "/swagger-ui/index.html", "/robots.txt")) {
            assertThat(box.send(request(path).header("Accept", "text/html")).code())
                    .as(path)
                    .isEqualTo("not-found");
        }
        for (var path : List.of("/metrics", "/v3/api-docs", "/assets", "/api-tokens")) {
            assertThat(open(path).code()).as(path).isEqualTo("not-found");
        }
        var mistyped = box.send(request("/polls").header("Accept", "text/html,*/*;q=0.8"));
        assertThat(mistyped.status()).isEqualTo(404);
        assertThat(mistyped.text()).contains("Stands in for the console");
    }

    @Test
    void assetsAreCompressedAndKept() {
        var asset = box.send(request("/assets/index-Ab_3-xyz.js").header("Accept-Encoding", "gzip"));
        assertThat(header(asset, "Content-Type")).startsWith("text/javascript");
        assertThat(header(asset, "Content-Encoding")).isEqualTo("gzip");
        assertThat(header(asset, "Cache-Control")).contains("immutable");
        var gone = open("/assets/index-older.js");
        assertThat(gone.code()).isEqualTo("not-found");
        assertThat(header(gone, "Cache-Control")).contains("no-store");
    }

    @Test
    void nothingElseIsOpenedByIt() {
        for (var path : List.of("/api", "/api/v2/pools", "/%61pi/v1/pools", "/actuator")) {
            assertThat(open(path).code()).as(path).isEqualTo("unauthorized");
        }
        for (var path : List.of("/assets/../../application.properties", "/assets/%2e%2e/index.html")) {
            assertThat(open(path).code()).as(path).isEqualTo("invalid-request");
        }
    }
}
