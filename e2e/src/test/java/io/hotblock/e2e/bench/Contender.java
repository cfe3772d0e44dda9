package io.hotblock.e2e.bench;

import io.hotblock.e2e.Api;
import tools.jackson.databind.JsonNode;

/** Hotblock or a peer. */
record Contender(String name, Driver driver) {
    interface Driver {
        Sample drive(Load load, double seconds) throws Exception;
    }

    /** Under a check that compares a virtual disk's statistics before and after each round. */
    Contender checked(Api api, String disk, Evidence.Check check) {
        return new Contender(name, (load, seconds) -> {
            JsonNode before = api.get("/virtual-disks/" + disk + "/stats");
            Sample sample = driver.drive(load, seconds);
            check.verify(new Evidence(api, disk, load, before, api.get("/virtual-disks/" + disk + "/stats")));
            return sample;
        });
    }

    /** With a step after each round, which is not timed. */
    Contender then(Api.Step step) {
        return new Contender(name, (load, seconds) -> {
            Sample sample = driver.drive(load, seconds);
            step.run();
            return sample;
        });
    }
}
