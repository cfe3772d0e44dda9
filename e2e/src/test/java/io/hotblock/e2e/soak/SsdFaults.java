package io.hotblock.e2e.soak;

import io.hotblock.e2e.Tools;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import tools.jackson.databind.JsonNode;

/** Makes SSDs fail under load, and takes them back as the manual says. */
final class SsdFaults {
    private final Site site;
    private final Load load;
    private final Tally tally;
    private final List<Ssds> all = new ArrayList<>();

    SsdFaults(Site site, Load load, Tally tally) {
        this.site = site;
        this.load = load;
        this.tally = tally;
        site.virtualDisks.forEach(disk -> all.add(disk.ssds()));
        all.add(site.sharedSsds);
    }

    void failOne(Random dice) throws Exception {
        int first = dice.nextInt(all.size());
        for (int i = 0; i < all.size(); i++) {
            Ssds ssds = all.get((first + i) % all.size());
            if (!ssds.frail().isFailing() && isClaimed(ssds.frail()) && servesHosts(ssds)) {
                tally.note(Event.SSD_FAILED, ssds.frail().name());
                load.hurry();
                ssds.frail().fail();
                Tools.waitFor("the failure of " + ssds.frail().name() + " to show", () -> {
                    load.check();
                    return !site.stateOf(ssds.cachePath()).equals("online");
                });
                return;
            }
        }
    }

    void returnAll() throws Exception {
        for (Ssds ssds : all) {
            if (ssds.frail().isFailing()) {
                tally.note(Event.SSD_RETURNED, ssds.frail().name());
                ssds.frail().recover();
                site.api().call("POST", ssds.frail().path() + "/probe", null);
                if (isClaimed(ssds.frail())) {
                    takeBack(ssds.cachePath());
                }
            }
        }
    }

    private void takeBack(String cachePath) throws Exception {
        load.hurry();
        site.runJob(
                "PATCH", cachePath, Map.of("disks", site.api().get(cachePath).get("disks")));
        Tools.waitFor(cachePath + " to be online", () -> site.stateOf(cachePath).equals("online"));
    }

    private boolean isClaimed(FrailDisk ssd) throws Exception {
        return site.api().get(ssd.path()).hasNonNull("usedBy");
    }

    /** Nothing would touch the SSD of a shared cache without tenants. */
    private boolean servesHosts(Ssds ssds) throws Exception {
        JsonNode tenants = site.api().get(ssds.cachePath()).path("virtualDisks");
        return tenants.isMissingNode() || !tenants.isEmpty();
    }
}
