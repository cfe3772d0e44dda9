package io.hotblock.monitoring.support.collect;

/** The files of a bundle that findings are drawn from, or that more than one collector knows. */
public final class Contents {
    public static final String VERSIONS = "versions.json";
    public static final String SYSTEM = "configuration/system.json";
    public static final String SETTINGS = "configuration/settings.json";
    public static final String DISKS = "configuration/disks.json";
    public static final String POOLS = "configuration/pools.json";
    public static final String VIRTUAL_DISKS = "configuration/virtual-disks.json";
    public static final String CACHES = "configuration/caches.json";
    public static final String SHARED_CACHES = "configuration/shared-caches.json";
    public static final String EXPORTS = "configuration/exports.json";
    public static final String LICENSE = "configuration/license.json";
    public static final String STORED = "configuration/stored.json";
    public static final String SMART = "disks/smart.json";
    public static final String ACTIVITY = "disks/activity.json";
    public static final String LABELS = "disks/labels.json";
    public static final String STATISTICS = "performance/statistics.json";
    public static final String TRAFFIC = "performance/traffic.json";
    public static final String BOTTLENECKS = "performance/bottlenecks.json";
    public static final String ADVICE = "performance/advice.json";
    public static final String LAST_HOUR = "performance/history-hour.json";
    public static final String LOOPS = "performance/engine-loops.json";
    public static final String CONNECTIONS = "hosts/connections.json";
    public static final String SESSIONS = "hosts/sessions.json";
    public static final String ALERTS = "alerts.json";
    public static final String JOBS = "jobs.json";
    public static final String AUDIT = "audit.json";
    public static final String MACHINE = "machine/machine.json";
    public static final String DATA_FOLDER = "machine/data-folder.json";
    public static final String PROCESS = "machine/process.json";
    public static final String LOG = "logs/hotblock.log";
    public static final String RECENT_LOG = "logs/recent.log";
    public static final String PREVIOUS_RUN = "logs/previous-run.log";
    public static final String KERNEL_LOG = "logs/kernel.log";
    public static final String CRASHES = "logs/crashes.json";

    private Contents() {}
}
