package io.hotblock.monitoring.alert;

import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.net.http.HttpTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertPathValidatorException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateExpiredException;
import java.security.cert.CertificateNotYetValidException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;

/** Why a notification did not arrive. Every role and the log see the message, so it has no URL and no secret. */
final class DeliveryFailure extends Exception {
    private final boolean partly;

    /** @param partly whether some recipients got it, so that it must not be sent again */
    DeliveryFailure(String message, boolean partly) {
        super(message, null, false, false);
        this.partly = partly;
    }

    /** Words a failure of the network; the libraries' own messages name the server. */
    static DeliveryFailure of(Throwable error, String otherwise) {
        String message = otherwise;
        if (has(error, UnknownHostException.class) || has(error, UnresolvedAddressException.class)) {
            message = "The server's name is unknown.";
        } else if (has(error, SocketTimeoutException.class)
                || has(error, HttpTimeoutException.class)
                || has(error, TimeoutException.class)) {
            message = "The server did not answer in time.";
        } else if (has(error, ConnectException.class) || has(error, NoRouteToHostException.class)) {
            message = "The server refused the connection, or cannot be reached.";
        } else if (has(error, CertificateExpiredException.class) || has(error, CertificateNotYetValidException.class)) {
            message = "The server's certificate has expired or is not valid yet, by this appliance's clock.";
        } else if (has(error, CertPathBuilderException.class) || has(error, CertPathValidatorException.class)) {
            message = "The server's certificate is not trusted. Give the channel that of the authority behind it.";
        } else if (has(error, CertificateException.class)) {
            message = "The server's certificate is for another name or purpose. Use a name that it lists.";
        } else if (has(error, SSLException.class)) {
            message = "TLS with the server failed. Check that this port uses it.";
        }
        return new DeliveryFailure(message, false);
    }

    boolean isPartly() {
        return partly;
    }

    private static boolean has(Throwable error, Class<? extends Throwable> type) {
        return Stream.iterate(error, cause -> cause != null, Throwable::getCause)
                .anyMatch(type::isInstance);
    }
}
