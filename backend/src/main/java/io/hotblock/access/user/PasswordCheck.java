package io.hotblock.access.user;

import io.hotblock.access.user.Accounts.Account;
import io.hotblock.platform.problem.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import org.springframework.context.event.EventListener;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/**
 * Checks passwords one at a time: guesses sent together are counted like any others, and a flood of them takes at most
 * one core from the hosts' I/O.
 */
@Component
class PasswordCheck {
    private static final int MAX_WAITING = 32;

    private final Accounts accounts;
    private final Clock clock;
    private final SignInThrottle throttle = new SignInThrottle();
    private final Semaphore slots = new Semaphore(MAX_WAITING);
    private final ReentrantLock lock = new ReentrantLock(true);

    PasswordCheck(Accounts accounts, Clock clock) {
        this.accounts = accounts;
        this.clock = clock;
    }

    /** Empty for a wrong password and for an unknown name, at the same cost. */
    Optional<Account> verify(String name, String password, HttpServletRequest request, HttpServletResponse response) {
        var address = request.getRemoteAddr();
        requireNoWait(name, address, response);
        if (!slots.tryAcquire()) {
            throw comeBack(Duration.ofSeconds(2), "Too many passwords are being checked.", response);
        }
        lock.lock();
        try {
            requireNoWait(name, address, response);
            var account = accounts.find(name);
            if (Passwords.matches(password, account.map(Account::passwordHash).orElse(Passwords.DECOY))) {
                throttle.succeeded(name, address);
                return account;
            }
            throttle.failed(name, address, clock.instant());
            return Optional.empty();
        } finally {
            lock.unlock();
            slots.release();
        }
    }

    @EventListener
    void on(Accounts.PasswordChanged changed) {
        throttle.forgive(changed.name());
    }

    private void requireNoWait(String name, String address, HttpServletResponse response) {
        var wait = throttle.waitFor(name, address, clock.instant());
        if (!wait.isZero()) {
            throw comeBack(wait, "Too many wrong passwords.", response);
        }
    }

    private static Refusal comeBack(Duration wait, String cause, HttpServletResponse response) {
        var seconds = wait.plusSeconds(1).minusNanos(1).toSeconds();
        var time = seconds > 120 ? (seconds + 59) / 60 + " minutes" : seconds + (seconds == 1 ? " second" : " seconds");
        response.setHeader(HttpHeaders.RETRY_AFTER, String.valueOf(seconds));
        return new Refusal(
                HttpStatus.TOO_MANY_REQUESTS, "too-many-attempts", "%s Try again in %s.".formatted(cause, time));
    }
}
