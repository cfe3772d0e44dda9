package io.hotblock.monitoring.support.collect;

import io.hotblock.platform.settings.Version;
import java.io.File;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What the machine tells of itself, with or without the service. */
final class MachineCollectors {
    private static final int MAX_FILES = 200;

    record Entry(String file, long sizeBytes, Instant changed, boolean writable) {}

    private MachineCollectors() {}

    static List<Collector> all(Path dataDir) {
        return List.of(
                new Collector(Contents.VERSIONS, MachineCollectors::versions),
                new Collector(Contents.MACHINE, MachineCollectors::machine),
                new Collector(Contents.DATA_FOLDER, output -> dataFolder(dataDir, output)));
    }

    private static void versions(CollectorOutput output) {
        output.put("hotblock", Version.current());
        output.put("java", System.getProperty("java.vendor") + " " + Runtime.version());
        output.put("kernel", System.getProperty("os.version"));
        output.put("architecture", System.getProperty("os.arch"));
        output.put("system", valueOf("/etc/os-release", "PRETTY_NAME=").replace("\"", ""));
    }

    private static void machine(CollectorOutput output) {
        output.put("hostName", read("/proc/sys/kernel/hostname"));
        output.put(
                "product",
                (read("/sys/class/dmi/id/sys_vendor") + " " + read("/sys/class/dmi/id/product_name")).strip());
        output.put("processor", valueOf("/proc/cpuinfo", "model name").replaceFirst("^\\s*:\\s*", ""));
        output.put("cores", Runtime.getRuntime().availableProcessors());
        output.put(
                "uptimeSeconds", numbers("/proc/uptime", 1).stream().findFirst().orElse(null));
        output.put("loadAverages", numbers("/proc/loadavg", 3));
        output.put("memoryKib", figures("/proc/meminfo", "Mem(Total|Available)|Swap(Total|Free)|Cached|Dirty"));
        Map<String, Double> pressure = new LinkedHashMap<>();
        for (String resource : List.of("cpu", "memory", "io")) {
            String stalled = valueOf("/proc/pressure/" + resource, "some ");
            if (!stalled.isEmpty()) {
                pressure.put(resource, Double.valueOf(stalled.replaceAll(".*avg60=(\\S+).*", "$1")));
            }
        }
        output.put("pressurePercentLastMinute", pressure);
        String group = "/sys/fs/cgroup" + valueOf("/proc/self/cgroup", "0::");
        output.put("cpuQuota", figures(group + "/cpu.stat", "nr_periods|nr_throttled"));
        output.put("ioUringDisabled", read("/proc/sys/kernel/io_uring_disabled"));
        output.put(
                "network",
                children(new File("/sys/class/net"))
                        .map(MachineCollectors::link)
                        .toList());
    }

    private static Map<String, String> link(File link) {
        Map<String, String> facts = new LinkedHashMap<>(Map.of("interface", link.getName()));
        for (String fact : List.of("operstate", "speed", "duplex", "mtu", "carrier_changes")) {
            facts.put(fact, read(link + "/" + fact));
        }
        for (String counter : List.of("rx_errors", "tx_errors", "rx_dropped", "tx_dropped")) {
            facts.put(counter, read(link + "/statistics/" + counter));
        }
        return facts;
    }

    private static void dataFolder(Path dataDir, CollectorOutput output) throws IOException {
        output.put("dataDir", dataDir.toString());
        FileStore store = Files.getFileStore(dataDir);
        output.put("fileSystem", store.type());
        output.put("readOnly", store.isReadOnly());
        output.put("sizeBytes", store.getTotalSpace());
        output.put("freeBytes", store.getUsableSpace());
        output.put("owner", Files.getOwner(dataDir).getName());
        output.put(
                "files",
                children(dataDir.toFile())
                        .map(file -> new Entry(
                                file.getName(),
                                file.length(),
                                Instant.ofEpochMilli(file.lastModified()),
                                file.canWrite()))
                        .toList());
    }

    /** The numbers in lines such as "MemTotal: 16 kB", for the names that match. */
    static Map<String, Long> figures(String file, String names) {
        Map<String, Long> figures = new LinkedHashMap<>();
        read(file)
                .lines()
                .map(line -> line.split("[:\\s]+", -1))
                .filter(words -> words.length > 1 && words[0].matches(names))
                .forEach(words -> figures.put(words[0], Long.valueOf(words[1])));
        return figures;
    }

    static Stream<File> children(File folder) {
        File[] files = folder.listFiles();
        return files == null ? Stream.of() : Arrays.stream(files).sorted().limit(MAX_FILES);
    }

    private static List<Double> numbers(String file, int count) {
        return Arrays.stream(read(file).split(" ", -1))
                .filter(word -> !word.isEmpty())
                .limit(count)
                .map(Double::valueOf)
                .toList();
    }

    private static String valueOf(String file, String prefix) {
        return read(file)
                .lines()
                .filter(line -> line.startsWith(prefix))
                .findFirst()
                .map(line -> line.substring(prefix.length()))
                .orElse("");
    }

    /** Empty for what this kernel does not publish. */
    private static String read(String file) {
        try {
            return Files.readString(Path.of(file)).strip();
        } catch (IOException e) {
            return "";
        }
    }
}
