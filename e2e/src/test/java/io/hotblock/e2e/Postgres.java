package io.hotblock.e2e;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** Debian's PostgreSQL, with its data on one file system and its log on another. It listens only on a socket among its data. */
final class Postgres {
    private final Path programs;
    private final Path home;
    private final Path data;
    private final Path log;

    Postgres(Path dataRoot, Path logRoot) throws IOException {
        try (Stream<Path> versions = Files.list(Path.of("/usr/lib/postgresql"))) {
            programs = versions.max(Comparator.naturalOrder()).orElseThrow().resolve("bin");
        }
        home = dataRoot;
        data = dataRoot.resolve("cluster");
        log = logRoot.resolve("wal");
    }

    void create() throws Exception {
        Tools.run("chown", "postgres", home, log.getParent());
        Tools.run(command("initdb", "--no-sync", "--data-checksums", "--wal-segsize=1", "--waldir", log, data));
        Tools.run("sync", "--file-system", data, log);
    }

    /** It recovers first, if it must. */
    void start(Cleanup cleanup) throws Exception {
        // In a snapshot, it names a process that may be another's by now.
        Files.deleteIfExists(data.resolve("postmaster.pid"));
        Files.deleteIfExists(home.resolve(".s.PGSQL.5432.lock"));
        String options = "-c listen_addresses= -c shared_buffers=2MB -c max_wal_size=32MB -k " + home;
        Tools.run(command("pg_ctl", "start", "-t", Tools.PATIENCE_SECONDS, "-D", data, "-l", logFile(), "-o", options));
        cleanup.later(() -> Tools.run(command("pg_ctl", "stop", "-m", "immediate", "-D", data)));
    }

    void startBenchmark(Cleanup cleanup) throws Exception {
        Tools.run(command("pgbench", "--initialize", "--quiet"));
        Tools.spawn(cleanup, command("pgbench", "--no-vacuum", "--client=4", "--time=3600"));
    }

    String query(String sql) throws Exception {
        return Tools.run(command("psql", "--no-psqlrc", "--tuples-only", "--command", sql));
    }

    long transactions() throws Exception {
        return Long.parseLong(query("select count(*) from pgbench_history"));
    }

    String serverLog() throws IOException {
        return Files.readString(logFile());
    }

    private Path logFile() {
        return home.resolve("server.log");
    }

    private Object[] command(String program, Object... arguments) {
        Stream<Object> asPostgres = Stream.of(
                "setpriv",
                "--reuid=postgres",
                "--regid=postgres",
                "--clear-groups",
                "env",
                "--ignore-environment",
                "--chdir=/",
                "PGHOST=" + home);
        return Stream.concat(asPostgres, Stream.concat(Stream.of(programs.resolve(program)), Stream.of(arguments)))
                .toArray();
    }
}
