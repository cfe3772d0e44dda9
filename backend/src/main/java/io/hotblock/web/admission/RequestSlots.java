package io.hotblock.web.admission;

import io.hotblock.platform.problem.Refusal;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;

/**
 * Bounds the requests in progress, and with them the memory of their bodies, their parsed trees and their replies.
 * One route cannot take all slots. The others wait in a line, where those go first whose route and address have the
 * fewest slots. A request that is refused here has changed nothing.
 */
final class RequestSlots {
    static final int MAX_IN_LINE = 200;
    static final int SLOW_CALLER_SECONDS = 1;
    static final int STUCK_SECONDS = 10;

    private static final int PATIENCE_SECONDS = 60;
    private static final int LOOK_MILLIS = 250;

    private final LongSupplier nanoTime;
    /** In the order of arrival. Each ends with nothing, which is a slot, or with its refusal. */
    private final Map<Admission, CompletableFuture<Optional<Refusal>>> line = new LinkedHashMap<>();

    private final Map<Admission, Slot> taken = new HashMap<>();
    private final Map<Object, Integer> takenByShare = new HashMap<>();

    private static final class Slot {
        final long sinceNanos;
        /** When it was first seen waiting for its caller. */
        @Nullable
        Long slowSinceNanos;

        Slot(long sinceNanos) {
            this.sinceNanos = sinceNanos;
        }
    }

    RequestSlots(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
    }

    /** Returns whether it had to wait for its slot, which it must {@link #giveBack}. */
    boolean take(Admission request) {
        long startNanos = nanoTime.getAsLong();
        CompletableFuture<Optional<Refusal>> answer = join(request);
        boolean waits = !answer.isDone();
        while (!answer.isDone()) {
            look(request, startNanos);
            try {
                answer.get(LOOK_MILLIS, TimeUnit.MILLISECONDS);
            } catch (InterruptedException e) {
                refuse(request, "Hotblock is stopping.");
            } catch (TimeoutException | ExecutionException notYet) {
                // It looks again.
            }
        }
        answer.join().ifPresent(refusal -> {
            throw refusal;
        });
        return waits;
    }

    /** Does nothing if it has none. */
    synchronized void giveBack(Admission request) {
        if (taken.remove(request) != null) {
            request.shares()
                    .forEach(share -> takenByShare.compute(share, (key, count) -> count > 1 ? count - 1 : null));
            handOut();
        }
    }

    synchronized int takenCount() {
        return taken.size();
    }

    synchronized int lineLength() {
        return line.size();
    }

    private synchronized CompletableFuture<Optional<Refusal>> join(Admission request) {
        var answer = new CompletableFuture<Optional<Refusal>>();
        line.put(request, answer);
        handOut();
        if (line.size() > MAX_IN_LINE) {
            refuse(lastOfLargestParty(), "%d requests are waiting for their turn.".formatted(MAX_IN_LINE));
        }
        return answer;
    }

    /** Slots come free one at a time, and requests arrive one at a time, so there is at most one to hand out. */
    private void handOut() {
        line.keySet().stream()
                .filter(request -> !isFull(request.route) && count(request.route.kind()) < request.route.kind().slots)
                .min(Comparator.comparingInt(request -> count(request.party)))
                .ifPresent(request -> {
                    taken.put(request, new Slot(nanoTime.getAsLong()));
                    request.shares().forEach(share -> takenByShare.merge(share, 1, Integer::sum));
                    line.remove(request).complete(Optional.empty());
                });
    }

    private Admission lastOfLargestParty() {
        var parties = line.keySet().stream().collect(Collectors.groupingBy(request -> request.party));
        List<Admission> largest = Collections.max(parties.values(), Comparator.comparingInt(List::size));
        return largest.get(largest.size() - 1);
    }

    /** Of the requests in its way, cuts off one whose caller is slow. If all are stuck, waiting is of no use. */
    private synchronized void look(Admission request, long startNanos) {
        if (!line.containsKey(request)) {
            return;
        }
        Route route = request.route;
        List<Admission> ahead = taken.keySet().stream()
                .filter(other -> isFull(route) ? other.route.equals(route) : other.route.kind() == route.kind())
                .toList();
        List<Admission> slow = ahead.stream().filter(Admission::waitsForCaller).toList();
        slow.stream()
                .filter(other -> hasLongBeenSlow(taken.get(other)) && other.connection.isOpen())
                .max(Comparator.comparingInt(other -> count(other.party)))
                .ifPresent(other -> other.connection.cut());
        if (slow.isEmpty()
                && ahead.stream()
                        .allMatch(other ->
                                other.connection.isOpen() && hasPassed(STUCK_SECONDS, taken.get(other).sinceNanos))) {
            String what = isFull(route) ? "requests like this one" : route.kind().words;
            refuse(
                    request,
                    "%d %s have been running for over %d seconds, perhaps for a disk that does not answer."
                            .formatted(ahead.size(), what, STUCK_SECONDS));
        } else if (hasPassed(PATIENCE_SECONDS, startNanos)) {
            refuse(request, "This request has waited %d seconds for its turn.".formatted(PATIENCE_SECONDS));
        }
    }

    private boolean hasLongBeenSlow(Slot slot) {
        if (slot.slowSinceNanos == null) {
            slot.slowSinceNanos = nanoTime.getAsLong();
        }
        return hasPassed(SLOW_CALLER_SECONDS, slot.slowSinceNanos);
    }

    private synchronized void refuse(Admission request, String cause) {
        var answer = line.remove(request);
        if (answer != null) {
            answer.complete(Optional.of(new Refusal(
                    HttpStatus.TOO_MANY_REQUESTS,
                    "too-many-requests",
                    cause + " Nothing was done. Try again shortly.")));
        }
    }

    private boolean isFull(Route route) {
        return count(route) >= route.kind().slotsPerRoute;
    }

    private int count(Object share) {
        return takenByShare.getOrDefault(share, 0);
    }

    private boolean hasPassed(int seconds, long sinceNanos) {
        return nanoTime.getAsLong() - sinceNanos >= TimeUnit.SECONDS.toNanos(seconds);
    }
}
