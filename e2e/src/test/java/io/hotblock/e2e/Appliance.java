package io.hotblock.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The built product as a process, with its own ports, and its folders within one that the caller removes. */
public final class Appliance implements AutoCloseable {
    public static final Path LAUNCHER = Path.of(System.getProperty("hotblock.launcher", "target/dist/bin/hotblock"));

    private final Path dataDir;
    private final Path diskDir;
    private final Path logFile;
    private final String baseUrl;
    private final int nbdPort;
    private final int iscsiPort;
    private final ProcessBuilder command;
    private Process process;
    private Api api;

    private Appliance(Path launcher, Path folder, Map<String, String> environment, String... flags) throws IOException {
        assertThat(launcher).as("the product, which `make dist` builds").isExecutable();
        dataDir = folder.resolve("data");
        diskDir = Files.createDirectories(folder.resolve("disks"));
        logFile = folder.resolve("log");
        int httpPort = Ports.reserve();
        baseUrl = "http://127.0.0.1:" + httpPort;
        nbdPort = Ports.reserve();
        iscsiPort = Ports.reserve();
        command = new ProcessBuilder(
                launcher.toString(),
                "serve",
                "--data-dir=" + dataDir,
                "--disk-dir=" + diskDir,
                "--http-port=" + httpPort,
                "--nbd-port=" + nbdPort,
                "--iscsi-port=" + iscsiPort);
        command.command().addAll(List.of(flags));
        command.redirectErrorStream(true).redirectOutput(ProcessBuilder.Redirect.appendTo(logFile.toFile()));
        command.environment().putAll(environment);
    }

    public static Appliance start(Path folder) throws Exception {
        return start(folder, Map.of());
    }

    /** The flags are further ones for {@code serve}. */
    public static Appliance start(Path folder, Map<String, String> environment, String... flags) throws Exception {
        Appliance appliance = new Appliance(LAUNCHER, folder, environment, flags);
        appliance.start();
        return appliance;
    }

    /** Another build of the product. */
    public static Appliance startRelease(Path launcher, Path folder) throws Exception {
        Appliance appliance = new Appliance(launcher, folder, Map.of());
        appliance.start();
        return appliance;
    }

    /** Starts it, or starts it again on the same folders and ports, and waits until it is ready. */
    public void start() throws Exception {
        process = command.start();
        try {
            Tools.waitFor("the appliance to start", () -> !process.isAlive() || Api.isReady(baseUrl));
            assertThat(process.isAlive())
                    .withFailMessage("The appliance ended:%n%s", log())
                    .isTrue();
            api = new Api(
                    baseUrl, Files.readString(dataDir.resolve("admin.token")).strip());
        } catch (Exception | AssertionError e) {
            kill();
            throw e;
        }
    }

    /** SIGTERM. */
    public void stop() throws Exception {
        process.destroy();
        assertThat(process.waitFor(Tools.PATIENCE_SECONDS, TimeUnit.SECONDS))
                .withFailMessage("The appliance did not stop:%n%s", log())
                .isTrue();
    }

    /** SIGKILL. */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    public Api api() {
        return api;
    }

    public String baseUrl() {
        return baseUrl;
    }

    public int nbdPort() {
        return nbdPort;
    }

    public int iscsiPort() {
        return iscsiPort;
    }

    public long pid() {
        return process.pid();
    }

    public Path dataDir() {
        return dataDir;
    }

    public Path diskDir() {
        return diskDir;
    }

    public String log() throws IOException {
        return Files.readString(logFile);
    }

    /** Registers a new sparse file as a disk, and returns its id. */
    public String addFileDisk(String name, long sizeBytes, String media) throws Exception {
        return api.addDisk(Tools.sparseFile(diskDir.resolve(name), sizeBytes), media);
    }

    /** Makes an exported virtual disk striped over two file disks, and returns its NBD URL. */
    public String addVirtualDisk(String name, long sizeBytes) throws Exception {
        long diskBytes = sizeBytes + 32 * Tools.MIB;
        return api.addVirtualDisk(
                name,
                sizeBytes,
                addFileDisk(name + "-hdd1", diskBytes, "hdd"),
                addFileDisk(name + "-hdd2", diskBytes, "hdd"));
    }

    /** As {@link #addVirtualDisk}, with a cache that populates on reads and on writes. */
    public String addCachedVirtualDisk(String name, long sizeBytes, long ssdBytes) throws Exception {
        String url = addVirtualDisk(name, sizeBytes);
        api.setCache(name, "file-system", addFileDisk(name + "-ssd", ssdBytes, "ssd"));
        return url;
    }

    @Override
    public void close() {
        kill();
    }
}
