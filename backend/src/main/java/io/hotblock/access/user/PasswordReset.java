package io.hotblock.access.user;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;

import io.hotblock.platform.problem.CommandFailure;
import io.hotblock.platform.store.DurableFiles;
import io.hotblock.platform.store.Store;
import io.hotblock.web.credentials.Secrets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.UserPrincipal;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Locale;
import org.h2.api.ErrorCode;

/**
 * Resets a password from outside the service, by leaving the new one's hash in the data folder for {@link
 * ResetRequests}. Only the service writes to the store, so the command may run as another user, or at the same time.
 *
 * @param applied whether the service has taken it; otherwise it does at its next start
 */
public record PasswordReset(String password, boolean applied) {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    public static PasswordReset request(Path dataDir, String user) throws InterruptedException {
        if (!Accounts.NAME.matcher(user).matches()) {
            throw noSuchUser(user);
        }
        var name = user.toLowerCase(Locale.ROOT);
        var request = dataDir.resolve(ResetRequests.ASKED + name);
        var refusal = dataDir.resolve(ResetRequests.REFUSED + name);
        try {
            var serviceUser = Files.getOwner(Store.file(dataDir));
            var running = !checkWhileStopped(dataDir, user);
            var password = Passwords.random();
            Files.deleteIfExists(refusal);
            leave(request, Passwords.hash(password), serviceUser);
            var taken = running && awaitGone(request);
            if (Files.deleteIfExists(refusal)) {
                throw noSuchUser(user);
            }
            return new PasswordReset(password, taken);
        } catch (NoSuchFileException e) {
            throw new CommandFailure(
                    "%s is not the data folder of a Hotblock. Check --data-dir.".formatted(dataDir), e);
        } catch (IOException e) {
            throw CommandFailure.cannot("use the data folder %s (--data-dir)".formatted(dataDir), e);
        }
    }

    /** Fails if there is no such user. Returns false if the service holds the store, and so must be the judge. */
    private static boolean checkWhileStopped(Path dataDir, String user) {
        try (var store = Store.openReadOnly(dataDir);
                var query = store.prepareStatement("select 1 from account where name = ?")) {
            query.setString(1, user);
            try (var rows = query.executeQuery()) {
                if (!rows.next()) {
                    throw noSuchUser(user);
                }
            }
            return true;
        } catch (SQLException e) {
            if (e.getErrorCode() == ErrorCode.DATABASE_ALREADY_OPEN_1) {
                return false;
            }
            throw new CommandFailure(
                    "Cannot read %s. Run this as root or as the service's user. (%s)"
                            .formatted(Store.file(dataDir), e.getMessage()),
                    e);
        }
    }

    /** Follows no link: this may be root, in a folder that another user controls. */
    private static void leave(Path request, String hash, UserPrincipal owner) throws IOException {
        var draft = request.resolveSibling("draft-" + Secrets.randomHex(8));
        DurableFiles.createPrivate(draft);
        try {
            Files.write(draft, hash.getBytes(UTF_8), WRITE, SYNC, NOFOLLOW_LINKS);
            var attributes = Files.getFileAttributeView(draft, PosixFileAttributeView.class, NOFOLLOW_LINKS);
            if (!attributes.getOwner().equals(owner)) {
                attributes.setOwner(owner);
            }
            Files.move(draft, request, ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    private static boolean awaitGone(Path request) throws InterruptedException {
        var start = System.nanoTime();
        while (Files.exists(request) && System.nanoTime() - start < PATIENCE.toNanos()) {
            Thread.sleep(50);
        }
        return !Files.exists(request);
    }

    private static CommandFailure noSuchUser(String user) {
        return new CommandFailure("There is no user \"%s\". Name the user whose password is lost.".formatted(user));
    }
}
