package io.hotblock.monitoring.alert;

import io.hotblock.monitoring.alert.Channel.Email;
import io.hotblock.monitoring.alert.Channel.Security;
import jakarta.mail.AuthenticationFailedException;
import jakarta.mail.Message;
import jakarta.mail.MessagingException;
import jakarta.mail.SendFailedException;
import jakarta.mail.Session;
import jakarta.mail.Transport;
import jakarta.mail.internet.MimeMessage;
import java.time.Duration;
import java.util.Arrays;
import java.util.Date;
import java.util.Properties;
import javax.net.ssl.SSLContext;

/** Sends a notification by SMTP. */
final class SmtpSender {
    private static final int MAX_REPLY = 300;

    private SmtpSender() {}

    /** @param patience for connecting, and for each answer */
    static void send(Email email, SSLContext trust, NotificationBody body, Duration patience) throws DeliveryFailure {
        Session session = Session.getInstance(properties(email, trust, body, patience));
        try {
            var message = new MimeMessage(session);
            message.setFrom(email.from());
            message.setRecipients(Message.RecipientType.TO, String.join(",", email.to()));
            message.setSubject(body.heading(), "UTF-8");
            message.setSentDate(Date.from(body.sentAt()));
            message.setHeader("Auto-Submitted", "auto-generated");
            message.setText(body.text() + "\n", "UTF-8");
            if (email.user() == null) {
                Transport.send(message);
            } else {
                Transport.send(message, email.user(), email.password());
            }
        } catch (AuthenticationFailedException e) {
            throw new DeliveryFailure("The server refused the user or the password.", false);
        } catch (MessagingException e) {
            if (e instanceof SendFailedException failed
                    && failed.getValidSentAddresses() != null
                    && failed.getValidSentAddresses().length > 0) {
                throw new DeliveryFailure(
                        "It reached only %s. %s".formatted(Arrays.toString(failed.getValidSentAddresses()), reply(e)),
                        true);
            }
            throw DeliveryFailure.of(e, "The server did not take the message. " + reply(e));
        }
    }

    private static Properties properties(Email email, SSLContext trust, NotificationBody body, Duration patience) {
        var properties = new Properties();
        properties.put("mail.from", email.from());
        properties.put("mail.smtp.host", email.host());
        properties.put("mail.smtp.port", String.valueOf(email.port()));
        properties.put("mail.smtp.localhost", body.appliance().name());
        properties.put("mail.smtp.auth", String.valueOf(email.user() != null));
        properties.put("mail.smtp.sendpartial", "true");
        properties.put("mail.smtp.quitwait", "false");
        properties.put("mail.smtp.connectiontimeout", String.valueOf(patience.toMillis()));
        properties.put("mail.smtp.timeout", String.valueOf(patience.toMillis()));
        properties.put("mail.smtp.starttls.enable", String.valueOf(email.security() == Security.STARTTLS));
        properties.put("mail.smtp.starttls.required", String.valueOf(email.security() == Security.STARTTLS));
        properties.put("mail.smtp.ssl.enable", String.valueOf(email.security() == Security.TLS));
        properties.put("mail.smtp.ssl.checkserveridentity", "true");
        properties.put("mail.smtp.ssl.socketFactory", trust.getSocketFactory());
        properties.put("mail.smtp.socketFactory.fallback", "false");
        return properties;
    }

    private static String reply(MessagingException error) {
        Throwable inner = error.getCause() instanceof MessagingException cause ? cause : error;
        String text =
                String.valueOf(inner.getMessage()).replaceAll("\\p{Cc}", " ").strip();
        return text.length() > MAX_REPLY ? text.substring(0, MAX_REPLY) + "…" : text;
    }
}
