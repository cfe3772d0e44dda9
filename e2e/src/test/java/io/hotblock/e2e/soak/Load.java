package io.hotblock.e2e.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Tools;
import io.hotblock.e2e.soak.Host.Order;
import io.hotblock.e2e.soak.Request.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** All hosts: each virtual disk has one for each protocol, and both use all of its sectors. */
final class Load {
    private static final Duration HURRY = Duration.ofMillis(300);

    private final Site site;
    private final Tally tally;
    private final List<Host> hosts = new ArrayList<>();
    private int sweeps;

    Load(Site site, Tally tally, Random dice) {
        this.site = site;
        this.tally = tally;
        for (VirtualDisk disk : site.virtualDisks) {
            for (Protocol protocol : Protocol.values()) {
                hosts.add(new Host(disk, protocol, tally, dice.nextLong()));
            }
        }
    }

    void start() throws Exception {
        for (Host host : hosts) {
            host.start();
        }
    }

    void check() throws InterruptedException {
        for (Host host : hosts) {
            host.check();
        }
    }

    /** Hosts that were told to outlast the service take a lost connection for its end. */
    void assertConnected() throws InterruptedException {
        check();
        assertThat(hosts).as("hosts, which must still be connected").noneMatch(Host::hasEnded);
    }

    /** So that what happens next to this virtual disk meets requests in flight. */
    void hurry(VirtualDisk disk) {
        hostsOf(disk).forEach(host -> host.hurry(HURRY));
    }

    void hurry() {
        hosts.forEach(host -> host.hurry(HURRY.dividedBy(3)));
    }

    void order(Order order) {
        hosts.forEach(host -> host.order(order));
    }

    /** Follows an order that ends the hosts' work. */
    void disconnect() throws Exception {
        for (Host host : hosts) {
            host.awaitEnd();
            host.disconnect();
        }
    }

    void rest() throws Exception {
        order(Order.REST);
        disconnect();
    }

    /** A host resets its connection within a request, and comes back once the appliance has noticed. */
    void vanishOne(Random dice) throws Exception {
        Host host = hosts.get(dice.nextInt(hosts.size()));
        tally.note(Event.HOST_VANISHED, host);
        int port = host.localPort();
        host.order(Order.VANISH);
        host.awaitEnd();
        Tools.waitFor(
                "the appliance to drop " + host,
                () -> site.api()
                        .get(host.disk.path() + "/connections")
                        .valueStream()
                        .noneMatch(connection -> connection.get("port").asInt() == port));
        host.disconnect();
        host.start();
    }

    /** Reads or writes every sector while the hosts are disconnected. The protocols take turns. */
    void sweep(Kind kind) throws Exception {
        int turn = sweeps++;
        for (VirtualDisk disk : site.virtualDisks) {
            hostsOf(disk).get(turn++ % Protocol.values().length).sweep(kind);
        }
    }

    private List<Host> hostsOf(VirtualDisk disk) {
        return hosts.stream().filter(host -> host.disk.equals(disk)).toList();
    }
}
