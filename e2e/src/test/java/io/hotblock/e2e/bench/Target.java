package io.hotblock.e2e.bench;

/** The rows of the table of targets in docs/performance.md. Each is found there by the beginning of its first cell. */
enum Target {
    HITS_IN_RAM("4 KiB hits at depth 32"),
    TAIL("99.9th percentile"),
    ONE_AT_A_TIME("Latency at depth 1"),
    CORES("Two virtual disks of one pool"),
    AGED_READS("Reads from an aged cache"),
    AGED_WRITES("Durable writes to an aged cache"),
    MISSES("Misses and sequential streams"),
    POOLS("Pools with checksums"),
    TAKING("Taking a snapshot"),
    FIRST_WRITES("First writes after a snapshot"),
    AGED_STREAM("A stream after 100 snapshots"),
    MANY_SNAPSHOTS("Reads with 1,000 snapshots"),
    MEMORY("RAM, with history"),
    GROWTH("A cache ten times larger"),
    START("A start with a full 2.4 TB cache"),
    LIMITS("A 2.4 TB cache"),
    MANY_DISKS("1,000 cached and exported"),
    STORMS("A host's worst wait"),
    IDLE("Idle");

    final String beginning;

    Target(String beginning) {
        this.beginning = beginning;
    }
}
