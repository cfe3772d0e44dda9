package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.run;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The archive and the Debian package in a folder. */
record Packages(Path folder) {
    static final Path ROOT = Path.of(System.getProperty("hotblock.root", "."));
    static final Path DIST = Appliance.LAUNCHER.getParent().getParent();

    static Packages make(Path dist, Path folder) throws Exception {
        run(ROOT.resolve("src/package"), dist, Files.createDirectories(folder));
        return new Packages(folder);
    }

    static String version() throws Exception {
        return run(Appliance.LAUNCHER, "--version").replace("Hotblock ", "");
    }

    Path archive() throws IOException {
        return only(".tar.gz");
    }

    Path deb() throws IOException {
        return only(".deb");
    }

    private Path only(String ending) throws IOException {
        try (var files = Files.list(folder)) {
            List<Path> found =
                    files.filter(file -> file.toString().endsWith(ending)).toList();
            assertThat(found).as("%s files in %s", ending, folder).hasSize(1);
            return found.get(0);
        }
    }
}
