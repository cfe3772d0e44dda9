package io.hotblock.web.admission;

import jakarta.servlet.http.HttpServletResponse;
import java.util.List;

/** One request's way through the {@link RequestSlots}. It is made on the request's thread. */
final class Admission {
    final Route route;
    final Party party;
    final HttpConnection connection;

    private final Thread thread = Thread.currentThread();
    private final HttpServletResponse response;
    private volatile boolean uploading;

    /** Slots are shared fairly among these. */
    record Party(Route route, String address) {}

    Admission(Route route, String address, HttpConnection connection, HttpServletResponse response) {
        this.route = route;
        this.connection = connection;
        this.response = response;
        party = new Party(route, address);
    }

    /** What its slot counts toward. */
    List<Object> shares() {
        return List.of(route.kind(), route, party);
    }

    void setUploading(boolean isUploading) {
        uploading = isUploading;
    }

    /** Whether it waits, just now, for its caller to send the body or to read the reply. */
    boolean waitsForCaller() {
        return (uploading || response.isCommitted()) && !CpuThrottle.computes(thread);
    }
}
