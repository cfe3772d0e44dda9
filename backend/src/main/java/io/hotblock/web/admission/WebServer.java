package io.hotblock.web.admission;

import org.apache.coyote.http11.Http11NioProtocol;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.stereotype.Component;

/** Puts Tomcat on {@link HttpConnections}, and sizes it to them. */
@Component
class WebServer implements WebServerFactoryCustomizer<TomcatServletWebServerFactory> {
    /** With those that have been cut, and are not closed yet. */
    private static final int MAX_SOCKETS = HttpConnections.MAX + 32;

    private static final int BACKLOG = 1024;
    /** Spare buffers that outlast a burst. */
    private static final int CACHED = 16;

    private volatile HttpConnections connections;

    @Override
    public void customize(TomcatServletWebServerFactory factory) {
        factory.setProtocol(BoundedHttp.class.getName());
        factory.addConnectorCustomizers(connector -> {
            var http = (BoundedHttp) connector.getProtocolHandler();
            http.setMaxConnections(MAX_SOCKETS);
            http.setMaxThreads(MAX_SOCKETS);
            http.setAcceptCount(BACKLOG);
            http.setProcessorCache(CACHED);
            http.connections().getSocketProperties().setBufferPool(CACHED);
            connections = http.connections();
        });
    }

    HttpConnections connections() {
        return connections;
    }

    /** HTTP over {@link HttpConnections}. It is public because Tomcat makes it by reflection. */
    public static final class BoundedHttp extends Http11NioProtocol {
        public BoundedHttp() {
            super(new HttpConnections());
        }

        HttpConnections connections() {
            return (HttpConnections) getEndpoint();
        }
    }
}
