package io.hotblock.monitoring.alert;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import org.subethamail.smtp.auth.EasyAuthenticationHandlerFactory;
import org.subethamail.smtp.auth.LoginFailedException;
import org.subethamail.smtp.helper.SimpleMessageListener;
import org.subethamail.smtp.server.SMTPServer;

/** An SMTP server on loopback, with one account and one mailbox, ops. */
final class MailServer implements AutoCloseable {
    static final String USER = "box";
    static final String PASSWORD = "smtp-pässword";

    final List<byte[]> mails = new CopyOnWriteArrayList<>();
    /** Right or wrong. */
    final List<String> passwordsHeard = new CopyOnWriteArrayList<>();

    private final SMTPServer server;

    MailServer(UnaryOperator<SMTPServer.Builder> setUp) {
        server = setUp.apply(SMTPServer.port(0)
                        .bindAddress(InetAddress.getLoopbackAddress())
                        .hostName("localhost")
                        .authenticationHandlerFactory(new EasyAuthenticationHandlerFactory((user, password, unused) -> {
                            passwordsHeard.add(password);
                            if (!user.equals(USER) || !password.equals(PASSWORD)) {
                                throw new LoginFailedException();
                            }
                        }))
                        .simpleMessageListener(new SimpleMessageListener() {
                            @Override
                            public boolean accept(String from, String to) {
                                return to.startsWith("ops@");
                            }

                            @Override
                            public void deliver(String from, String to, InputStream data) throws IOException {
                                mails.add(data.readAllBytes());
                            }
                        }))
                .build();
        server.start();
    }

    int port() {
        return server.getPortAllocated();
    }

    @Override
    public void close() {
        server.stop();
    }
}
