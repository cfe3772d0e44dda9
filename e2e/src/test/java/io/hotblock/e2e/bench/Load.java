package io.hotblock.e2e.bench;

/**
 * What hosts ask.
 *
 * @param isStream whether each request begins where the last one ended, and not at a random offset
 * @param isDurable whether each write must be on stable storage before its reply
 */
record Load(String name, int depth, int sizeBytes, int writePercent, boolean isStream, boolean isDurable) {
    static Load random(int sizeBytes, int writePercent, int depth) {
        String kind =
                writePercent == 0 ? "reads" : writePercent == 100 ? "writes" : "with " + writePercent + "% writes";
        String name = Figures.size(sizeBytes) + " " + kind + ", depth " + depth;
        return new Load(name, depth, sizeBytes, writePercent, false, false);
    }

    static Load stream(int sizeBytes, int writePercent, int depth) {
        String name = "A stream of " + random(sizeBytes, writePercent, depth).name;
        return new Load(name, depth, sizeBytes, writePercent, true, false);
    }

    Load durable() {
        return new Load(name, depth, sizeBytes, writePercent, isStream, true);
    }

    Load named(String newName) {
        return new Load(newName, depth, sizeBytes, writePercent, isStream, isDurable);
    }
}
