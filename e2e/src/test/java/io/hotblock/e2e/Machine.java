package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;
import static io.hotblock.e2e.Tools.run;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A container that has booted systemd. Its only disks are loop devices over new files. */
final class Machine {
    private static final int DISKS = 4;

    /** Installing starts Hotblock twice. */
    private static final int PATIENCE_SECONDS = 600;

    private final List<Path> disks = new ArrayList<>();
    private final String id;

    /** It is gone once {@code cleanup} has closed. */
    Machine(Cleanup cleanup, Path folder) throws Exception {
        // Systemd can grant only the capabilities that it has. The unit's seccomp filter is to be the only one.
        var command = new ArrayList<Object>(List.of(
                "podman",
                "run",
                "--detach",
                "--pull=never",
                "--systemd=always",
                "--cap-add=SYS_ADMIN,SYS_RAWIO",
                "--security-opt=seccomp=unconfined",
                "--security-opt=apparmor=unconfined",
                "--security-opt=unmask=/sys/dev/block",
                "--publish=127.0.0.1::8080",
                "--publish=127.0.0.1::10809"));
        for (int i = 0; i < DISKS; i++) {
            String device = run("losetup", "--find", "--show", Tools.sparseFile(folder.resolve("disk" + i), 256 * MIB));
            cleanup.later(() -> run("losetup", "--detach", device));
            disks.add(Path.of(device));
            command.add("--device=" + device);
        }
        command.add("localhost/hotblock-test-machine");
        id = run(command.toArray()).lines().reduce((earlier, later) -> later).orElseThrow();
        cleanup.later(() -> run("podman", "rm", "--force", id));
        Tools.waitFor(
                "systemd to boot",
                () -> sh("systemctl is-active multi-user.target || true").equals("active"));
        // What udev would do. And images forbid packages to start their services, where machines don't.
        sh("chgrp disk /dev/loop* && chmod 0660 /dev/loop* && rm -f /usr/sbin/policy-rc.d");
    }

    /** Runs a script as root. It must succeed. */
    String sh(String script) throws Exception {
        return Tools.runWithin(PATIENCE_SECONDS, "podman", "exec", id, "sh", "-ec", script);
    }

    /** Runs a command that must succeed, as the service's user and within all of its unit's limits. */
    String runAsTheService(String command) throws Exception {
        return sh("""
                systemctl cat hotblock | grep -vE '^(Type|Restart|ExecStart)=' >/run/systemd/system/probe.service
                printf '%%s\\n' '[Service]' Type=oneshot 'ExecStart=%s' StandardOutput=truncate:/run/probe.out \\
                    >>/run/systemd/system/probe.service
                systemctl daemon-reload
                systemctl start probe || failed=yes
                cat /run/probe.out
                [ -z "$failed" ]
                """.formatted(command));
    }

    /** Returns its path in the machine. */
    String upload(Path file) throws Exception {
        run("podman", "cp", file, id + ":/root/");
        return "/root/" + file.getFileName();
    }

    Path disk(int index) {
        return disks.get(index);
    }

    Api api() throws Exception {
        return Containers.api(
                published(8080),
                sh("cat /var/lib/hotblock/tls-certificate.pem"),
                sh("cat /var/lib/hotblock/admin.token"));
    }

    int published(int port) throws Exception {
        return Integer.parseInt(run("podman", "port", id, port).replace("127.0.0.1:", ""));
    }

    String servicePid() throws Exception {
        return sh("systemctl show --value --property=MainPID hotblock");
    }

    String log() throws Exception {
        return sh("journalctl --sync && journalctl --unit=hotblock --output=cat");
    }
}
