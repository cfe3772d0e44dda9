package io.hotblock.web.admission;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.web.admission.Route.Kind;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.mock.web.MockHttpServletResponse;

class RequestSlotsTest {
    private static final Route PROBE = new Route(Kind.CHANGE, "POST disks probe");

    private final AtomicLong nowNanos = new AtomicLong();
    private final RequestSlots slots = new RequestSlots(nowNanos::get);

    @AutoClose
    private final SocketChannel socket;

    RequestSlotsTest() throws IOException {
        socket = SocketChannel.open();
    }

    private Admission request(Route route, String address) {
        return new Admission(route, address, new HttpConnection(socket, () -> {}), new MockHttpServletResponse());
    }

    private CompletableFuture<Boolean> arrive(String address) {
        return CompletableFuture.supplyAsync(
                () -> slots.take(request(PROBE, address)), task -> new Thread(task).start());
    }

    private List<Admission> fill() {
        List<Admission> running = Stream.generate(() -> request(PROBE, "a"))
                .limit(Kind.CHANGE.slotsPerRoute)
                .toList();
        running.forEach(slots::take);
        return running;
    }

    @Test
    void requestsThatHangHoldUpOnlyTheirOwnRoute() {
        fill();
        var next = arrive("a");
        await().until(() -> slots.lineLength() == 1);
        assertThat(slots.take(request(new Route(Kind.CHANGE, "POST pools"), "a")))
                .isFalse();

        nowNanos.addAndGet(TimeUnit.SECONDS.toNanos(RequestSlots.STUCK_SECONDS));
        await().until(next::isDone);
        assertThat(next.handle((waited, refusal) -> refusal).join())
                .hasMessageContaining("32 requests like this one have been running");
    }

    @Test
    void aFloodFromOneAddressIsRefusedFirstAndServedLast() {
        List<Admission> running = fill();
        var flood = Stream.generate(() -> arrive("a"))
                .limit(RequestSlots.MAX_IN_LINE)
                .toList();
        await().until(() -> slots.lineLength() == RequestSlots.MAX_IN_LINE);

        var other = arrive("b");
        await().until(() -> flood.stream().anyMatch(CompletableFuture::isCompletedExceptionally));
        slots.giveBack(running.get(0));
        assertThat(other.join()).isTrue();
        assertThat(flood.stream().filter(CompletableFuture::isDone)).hasSize(1);

        nowNanos.addAndGet(TimeUnit.SECONDS.toNanos(RequestSlots.STUCK_SECONDS));
        await().until(() -> slots.lineLength() == 0);
    }
}
