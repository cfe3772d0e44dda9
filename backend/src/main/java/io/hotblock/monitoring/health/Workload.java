package io.hotblock.monitoring.health;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** One of Iometer's classic workloads. {@code sizes} gives the percentage of requests of each size in bytes. */
record Workload(String name, int readPercent, int randomPercent, Map<Integer, Integer> sizes) {
    static final List<Workload> ALL = List.of(
            new Workload("database", 67, 100, Map.of(8192, 100)),
            new Workload(
                    "file-server",
                    80,
                    100,
                    Map.of(512, 10, 1024, 5, 2048, 5, 4096, 60, 8192, 2, 16384, 4, 32768, 4, 65536, 10)),
            new Workload(
                    "web-server",
                    100,
                    100,
                    Map.of(
                            512, 22, 1024, 15, 2048, 8, 4096, 23, 8192, 15, 16384, 2, 32768, 6, 65536, 7, 131072, 1,
                            524288, 1)),
            new Workload("workstation", 80, 80, Map.of(8192, 100)));

    /** Requests smaller than a sector become a sector. */
    List<String> options(int sectorBytes) {
        Map<Integer, Integer> possible = new TreeMap<>();
        sizes.forEach((bytes, percent) -> possible.merge(Math.max(bytes, sectorBytes), percent, Integer::sum));
        return List.of(
                "--rw=randrw",
                "--rwmixread=" + readPercent,
                "--percentage_random=" + randomPercent,
                "--blockalign=4096",
                possible.entrySet().stream()
                        .map(size -> size.getKey() + "/" + size.getValue())
                        .collect(Collectors.joining(":", "--bssplit=", "")));
    }
}
