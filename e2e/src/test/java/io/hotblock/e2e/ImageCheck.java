package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.dockerjava.api.model.Capability;
import com.github.dockerjava.api.model.HostConfig;
import com.github.dockerjava.api.model.PortBinding;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.dockerclient.DockerClientProviderStrategy;
import org.testcontainers.dockerclient.EnvironmentAndSystemPropertyClientProviderStrategy;

/** The image of {@code docker/Dockerfile}. Its name keeps it out of `make test`; `make package-test` runs it. */
class ImageCheck {
    private static final int HTTPS_PORT = 8080;
    private static final int NBD_PORT = 10809;

    @Test
    void cachesADiskWhereIoUringIsRefused() throws Exception {
        Containers.skipWithoutEngine();
        requireTheNamedEngine();
        try (GenericContainer<?> container = new GenericContainer<>("localhost/hotblock-test-image:latest")) {
            container
                    .withImagePullPolicy(image -> false)
                    .withExposedPorts(HTTPS_PORT, NBD_PORT)
                    .withCreateContainerCmdModifier(command -> confine(command.getHostConfig()))
                    .waitingFor(Wait.forLogMessage(".*is ready at.*", 1))
                    .withStartupTimeout(Duration.ofSeconds(Tools.PATIENCE_SECONDS))
                    .start();
            assertThat(container.getLogs()).contains("I/O path: threads");
            Api api = Containers.api(
                    container.getMappedPort(HTTPS_PORT),
                    dataFile(container, "tls-certificate.pem"),
                    dataFile(container, "admin.token"));

            var made = container.execInContainer("truncate", "--size=128M", "/disks/hdd", "/disks/ssd");
            assertThat(made.getExitCode()).as(made.getStderr()).isZero();
            api.addVirtualDisk("vd", 64 * MIB, api.addDisk(Path.of("/disks/hdd"), "hdd"));
            api.setCache("vd", "database", api.addDisk(Path.of("/disks/ssd"), "ssd"));
            byte[] data = Tools.noise(4 * MIB, 1);
            try (var host = new NbdClient(Containers.export(api, "vd", container.getMappedPort(NBD_PORT)))) {
                host.write(MIB, data, true);
                api.repeatUntilHits(
                        "vd", () -> assertThat(host.read(MIB, data.length)).isEqualTo(data));
            }

            container
                    .getDockerClient()
                    .stopContainerCmd(container.getContainerId())
                    .withTimeout(100)
                    .exec();
            assertThat(container.getLogs()).contains("Hotblock has stopped");
        }
    }

    /** If DOCKER_HOST does not answer, Testcontainers would go on to look for another engine. */
    @SuppressWarnings("deprecation") // It has no other way to try only that one.
    private static void requireTheNamedEngine() {
        DockerClientProviderStrategy.getFirstValidStrategy(
                List.of(new EnvironmentAndSystemPropertyClientProviderStrategy()));
    }

    /** As {@code docker/compose.yaml} does, under the engine's default seccomp profile. */
    private static void confine(HostConfig host) {
        host.withPortBindings(
                        PortBinding.parse("127.0.0.1::" + HTTPS_PORT), PortBinding.parse("127.0.0.1::" + NBD_PORT))
                .withCapDrop(Capability.ALL)
                .withSecurityOpts(List.of("no-new-privileges"))
                .withReadonlyRootfs(true)
                .withTmpFs(Map.of("/tmp", "exec,mode=1777"));
    }

    private static String dataFile(GenericContainer<?> container, String name) {
        return container.copyFileFromContainer("/var/lib/hotblock/" + name, in -> new String(in.readAllBytes(), UTF_8));
    }
}
