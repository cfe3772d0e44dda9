package io.hotblock.access.user;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.SharedAppliance;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

/** Calls every route that the service maps, present and future, as everyone. */
class RouteWalkTest extends SharedAppliance {
    /** Fits a name and an id, and names nothing. */
    private static final String NOTHING = "00000000-0000-4000-8000-000000000000";

    private static final Set<String> OPEN =
            Set.of("GET /session", "POST /session", "DELETE /session", "GET /actuator/health/readiness");
    private static final Set<String> CHANGES_FOR_ALL = Set.of(
            "PUT /session/password",
            "POST /tokens",
            "DELETE /tokens/{id}",
            "POST /virtual-disks/{name}/ssd-cache/preview");
    private static final List<String> HIDDEN_FROM_VIEWERS = List.of("/users", "/audit", "/support-bundles");

    private record Route(String method, String path) {
        String line() {
            return (method.equals("HEAD") ? "GET" : method) + " " + path;
        }

        boolean reads() {
            return line().startsWith("GET ");
        }

        boolean allows(String role) {
            return switch (role) {
                case "admin" -> true;
                case "replication" -> allows("nobody") || line().startsWith("POST /inbound/");
                case "support" -> reads() || allows("viewer") || line().equals("POST /support-bundles");
                case "viewer" ->
                    allows("nobody")
                            || CHANGES_FOR_ALL.contains(line())
                            || (reads() && HIDDEN_FROM_VIEWERS.stream().noneMatch(path::startsWith));
                default -> OPEN.contains(line());
            };
        }
    }

    /** Signing out comes last. */
    private List<Route> routes() {
        var routes = new ArrayList<Route>();
        for (var path : List.of("/actuator/health", "/actuator/health/readiness", "/actuator/prometheus")) {
            routes.add(new Route("GET", path));
        }
        var mapped = box.bean(DispatcherServlet.class)
                .getWebApplicationContext()
                .getBean("requestMappingHandlerMapping", RequestMappingHandlerMapping.class);
        for (var mapping : mapped.getHandlerMethods().keySet()) {
            var methods = mapping.getMethodsCondition().getMethods();
            assertThat(methods).as("the methods of %s", mapping).isNotEmpty();
            for (var pattern : mapping.getPatternValues()) {
                assertThat(pattern).startsWith("/api/v1/");
                var path = pattern.substring("/api/v1".length());
                methods.forEach(method -> routes.add(new Route(method.name(), path)));
                if (methods.contains(RequestMethod.GET)) {
                    routes.add(new Route("HEAD", path));
                }
            }
        }
        var signOut = new Route("DELETE", "/session");
        assertThat(routes.remove(signOut)).isTrue();
        routes.add(signOut);
        assertThat(routes.stream().map(Route::line)).containsAll(OPEN).containsAll(CHANGES_FOR_ALL);
        return routes;
    }

    private static int status(Client client, Route route) {
        return client.send(
                        route.method(), route.path().replaceAll("\\{[^}]+}", NOTHING), route.reads() ? null : Map.of())
                .status();
    }

    private void walk(Client client, String role, String by) {
        SoftAssertions.assertSoftly(softly -> {
            for (var route : routes()) {
                var status = softly.assertThat(status(client, route)).as("%s as %s by %s", route, role, by);
                if (by.equals("token") && route.line().equals("POST /session")) {
                    status.isEqualTo(403); // A token opens no session.
                } else if (route.allows(role)) {
                    status.isNotIn(401, 403).isLessThan(500);
                } else {
                    status.isEqualTo(role.equals("nobody") ? 401 : 403);
                }
            }
        });
    }

    @Test
    void eachRoleMayDoWhatItShouldAndNoMore() {
        for (var role : List.of("viewer", "support", "admin")) {
            var session = Client.ofNewUser(box, "a-" + role, role);
            walk(session.newToken(Map.of("name", "own")), role, "token");
            walk(Client.withToken(box, box.token()).newToken(Map.of("name", "lesser", "role", role)), role, "token");
            walk(session, role, "session");
            walk(session, "nobody", "ended session");
        }
    }

    @Test
    void aReplicationTokenReachesOnlyTheReceivingRoutes() {
        var token = Map.of("name", "site", "role", "replication");
        var owner = Client.ofNewUser(box, "demoted", "admin");
        var peer = owner.newToken(token);
        walk(peer, "replication", "token");

        box.patch("/users/demoted", Map.of("role", "support")).ok();
        assertThat(peer.send("POST", "/inbound/greetings", null).status()).isEqualTo(401);
        assertThat(owner.send("POST", "/tokens", token).status()).isEqualTo(403);
        assertThat(box.patch("/users/demoted", Map.of("role", "replication")).status())
                .isEqualTo(400);
    }

    @Test
    void strangersReachOnlyWhatIsOpen() {
        walk(Client.withToken(box, "hb_unknown"), "nobody", "token");
        var visitor = new Client(box);
        visitor.headers.put(
                "X-CSRF-TOKEN", visitor.get("/session").ok().get("csrfToken").asString());
        walk(visitor, "nobody", "cookie");
    }

    @Test
    void noChangeBySessionPassesWithoutItsCsrfToken() {
        var session = Client.ofNewUser(box, "forgetful", "admin");
        session.headers.remove("X-CSRF-TOKEN");
        assertThat(routes())
                .allSatisfy(route -> assertThat(status(session, route) == 403).isEqualTo(!route.reads()));
    }
}
