package io.hotblock.web.admission;

import jakarta.servlet.http.HttpServletRequest;

/**
 * What a request asks for, without the name of its object: "PUT virtual-disks export". It is told from the path's
 * shape, since a request is admitted before Spring finds its handler.
 */
record Route(Kind kind, String name) {
    /** Each has slots of its own, so changes that wait for a disk hold up no reading. */
    enum Kind {
        READ("reading requests", 16, 64),
        CHANGE("changes", 32, 96),
        LARGE("requests with large bodies", 4, 8);

        final String words;
        final int slotsPerRoute;
        final int slots;

        Kind(String words, int slotsPerRoute, int slots) {
            this.words = words;
            this.slotsPerRoute = slotsPerRoute;
            this.slots = slots;
        }
    }

    private static final String API = "/api/v1/";

    static Route of(HttpServletRequest request, boolean hasLargeBody) {
        String method = request.getMethod();
        String path = request.getServletPath();
        Kind kind = hasLargeBody ? Kind.LARGE : method.equals("GET") || method.equals("HEAD") ? Kind.READ : Kind.CHANGE;
        if (!path.startsWith(API)) {
            return new Route(kind, path.startsWith("/actuator/") ? "actuator" : "console");
        }
        String[] parts = path.substring(API.length()).split("/", 3);
        String below = parts.length == 1 ? "" : parts.length == 2 ? " *" : " " + parts[2];
        return new Route(kind, method + " " + parts[0] + below);
    }
}
