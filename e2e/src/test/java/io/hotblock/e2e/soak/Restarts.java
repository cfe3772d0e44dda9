package io.hotblock.e2e.soak;

import io.hotblock.e2e.Tools;
import io.hotblock.e2e.soak.Host.Order;
import io.hotblock.e2e.soak.Request.Kind;
import java.util.Random;

/** Ends the service under full load, starts it again, and reads everything back before any host can write over it. */
final class Restarts {
    private static final int MAX_DELAY_MILLIS = 400;

    private final Site site;
    private final Load load;
    private final Tally tally;

    Restarts(Site site, Load load, Tally tally) {
        this.site = site;
        this.load = load;
        this.tally = tally;
    }

    void kill(Random dice) throws Exception {
        restart(dice, true);
    }

    void stop(Random dice) throws Exception {
        restart(dice, false);
    }

    private void restart(Random dice, boolean kills) throws Exception {
        tally.addHits(site);
        load.order(Order.OUTLAST);
        Thread.sleep(dice.nextInt(MAX_DELAY_MILLIS));
        load.assertConnected();
        tally.note(kills ? Event.KILLED : Event.STOPPED, "process " + site.appliance.pid());
        if (kills) {
            site.appliance.kill();
        } else {
            site.appliance.stop();
        }
        load.disconnect();
        site.appliance.start();
        for (VirtualDisk disk : site.virtualDisks) {
            Tools.waitFor(
                    disk.name() + " to be served",
                    () -> !site.stateOf(disk.path()).equals("offline"));
            disk.promise().restarted(kills);
        }
        tally.note("reading back");
        load.sweep(Kind.READ);
        load.start();
    }
}
