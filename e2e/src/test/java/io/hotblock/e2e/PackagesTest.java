package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.run;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the packages hold. {@link InstallCheck} installs them. */
class PackagesTest {
    private static final Pattern OWN_PROGRAM = Pattern.compile("/(usr|opt)/[\\w/-]*hotblock[\\w/-]*");

    private static Packages packages;
    private static String version;

    @BeforeAll
    static void pack(@TempDir Path folder) throws Exception {
        packages = Packages.make(Packages.DIST, folder.resolve("with space"));
        version = Packages.version();
    }

    @Test
    void theArchiveRunsWhereItIsUnpacked(@TempDir Path root) throws Exception {
        Path opt = Files.createDirectory(root.resolve("opt"));
        run("tar", "-xf", packages.archive(), "-C", opt);
        Path home = Files.createSymbolicLink(opt.resolve("hotblock"), Path.of("hotblock-" + version));

        assertThat(packages.archive()).hasFileName("hotblock-" + version + ".tar.gz");
        assertThat(run(home.resolve("bin/hotblock"), "--version")).isEqualTo("Hotblock " + version);
        assertThat(home.resolve("docs/installing.md")).isNotEmptyFile();
        assertThat(home.resolve("monitoring")).isNotEmptyDirectory();
        assertThat(home.resolve("lib/hotblock.jsa")).doesNotExist();
        assertNamesOnlyPackedPrograms(root, home.resolve("systemd/hotblock.service"));
        assertNamesOnlyPackedPrograms(root, home.resolve("systemd/90-hotblock.rules"));
        assertNamesOnlyPackedPrograms(root, home.resolve("systemd/64-adopted-by-hotblock.rules"));
    }

    @Test
    void theDebianPackageHasItsFilesWhereDebianExpectsThem(@TempDir Path root) throws Exception {
        Tools.skipUnless(Files.exists(Path.of("/usr/bin/dpkg-deb")), "there is no dpkg-deb");
        run("dpkg-deb", "--raw-extract", packages.deb(), root);

        assertThat(packages.deb())
                .hasFileName("hotblock_%s_%s.deb".formatted(version, run("dpkg", "--print-architecture")));
        assertThat(run(root.resolve("usr/bin/hotblock"), "--version")).isEqualTo("Hotblock " + version);
        assertThat(root.resolve("usr/share/doc/hotblock/docs/installing.md")).isNotEmptyFile();
        assertThat(root.resolve("usr/share/hotblock/monitoring")).isNotEmptyDirectory();
        assertThat(Files.readAllLines(root.resolve("DEBIAN/conffiles"))).contains("/etc/hotblock/hotblock.conf");
        assertThat(root.resolve("DEBIAN/control")).content().containsPattern("libc6 \\(>= 2\\.\\d+\\)");
        assertThat(root.resolve("var")).as("dpkg must not own the data folder").doesNotExist();
        assertNamesOnlyPackedPrograms(root, root.resolve("usr/lib/systemd/system/hotblock.service"));
        assertNamesOnlyPackedPrograms(root, root.resolve("usr/lib/udev/rules.d/90-hotblock.rules"));
        assertNamesOnlyPackedPrograms(root, root.resolve("usr/lib/udev/rules.d/64-adopted-by-hotblock.rules"));
    }

    private static void assertNamesOnlyPackedPrograms(Path root, Path file) throws Exception {
        List<Path> programs = OWN_PROGRAM
                .matcher(Files.readString(file))
                .results()
                .map(match -> Path.of(root + match.group()))
                .toList();
        assertThat(programs)
                .isNotEmpty()
                .allSatisfy(program -> assertThat(program).isRegularFile().isExecutable());
    }
}
