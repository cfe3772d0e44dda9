package io.hotblock.admission;

import org.apache.coyote.http11.Http11NioProtocol;

/** HTTP over {@link Connections}. It is public because Tomcat makes it by reflection. */
public final class BoundedHttp extends Http11NioProtocol {
    public BoundedHttp() {
        super(new Connections());
    }

    Connections connections() {
        return (Connections) getEndpoint();
    }
}
