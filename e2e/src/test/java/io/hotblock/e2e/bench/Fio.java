package io.hotblock.e2e.bench;

import io.hotblock.e2e.Tools;
import java.nio.file.Files;
import java.nio.file.Path;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The bare device: fio on a file, with O_DIRECT and no network. */
final class Fio {
    private Fio() {}

    static Contender on(Path file) {
        return new Contender("Bare device", (load, seconds) -> drive(file, load, seconds));
    }

    private static Sample drive(Path file, Load load, double seconds) throws Exception {
        int jobs = Math.max(1, load.streams());
        long jobBytes = Files.size(file) / jobs;
        String printed = Tools.run(
                "fio",
                "--output-format=json",
                "--name=bare",
                "--filename=" + file.toString().replace(":", "\\:"),
                "--thread",
                "--group_reporting",
                "--direct=1",
                "--ioengine=io_uring",
                "--time_based",
                "--runtime=" + Math.round(seconds * 1000) + "ms",
                "--numjobs=" + jobs,
                "--size=" + jobBytes,
                "--offset_increment=" + jobBytes,
                "--iodepth=" + load.depth() / jobs,
                "--rw=" + (load.streams() > 0 ? "rw" : "randrw"),
                "--rwmixwrite=" + load.writePercent(),
                "--bssplit=" + load.sizes("/", ":"),
                "--norandommap",
                "--randrepeat=0",
                "--random_distribution=" + (load.isSkewed() ? "zoned:80/20:20/80" : "random"),
                "--sync=" + (load.isDurable() ? "dsync" : "none"),
                "--unified_rw_reporting=1");
        JsonNode job = JsonMapper.shared()
                .readTree(printed.substring(printed.indexOf('{')))
                .requiredAt("/jobs/0");
        JsonNode all = job.required("mixed");
        double cpuPercent =
                job.required("usr_cpu").asDouble() + job.required("sys_cpu").asDouble();
        double cpuMicros = cpuPercent / 100 * job.required("job_runtime").asDouble() * 1000;
        return new Sample(
                all.required("iops").asDouble(),
                all.required("bw_bytes").asDouble(),
                all.requiredAt("/clat_ns/percentile/50.000000").asDouble() / 1000,
                all.requiredAt("/clat_ns/percentile/99.900000").asDouble() / 1000,
                cpuMicros / all.required("total_ios").asDouble());
    }
}
