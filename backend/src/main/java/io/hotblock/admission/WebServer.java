package io.hotblock.admission;

import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.stereotype.Component;

/** Puts Tomcat on {@link Connections}, and sizes it to them. */
@Component
class WebServer implements WebServerFactoryCustomizer<TomcatServletWebServerFactory> {
    /** With those that have been cut, and are not closed yet. */
    private static final int MAX_SOCKETS = Connections.MAX + 32;

    private static final int BACKLOG = 1024;
    /** Spare buffers that outlast a burst. */
    private static final int CACHED = 16;

    private volatile Connections connections;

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

    Connections connections() {
        return connections;
    }
}
