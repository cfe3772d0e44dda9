package io.hotblock.e2e;

import static io.hotblock.e2e.Tools.MIB;
import static io.hotblock.e2e.Tools.run;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Other people's iSCSI initiators agree with a cached virtual disk. */
class IscsiClientsTest {
    /** Its groups are the tests that ran, and those that failed. */
    private static final Pattern SUMMARY = Pattern.compile("tests +\\d+ +(\\d+) +\\d+ +(\\d+)");

    /** The suite passes a test that it skips, so a command that went missing would otherwise go unnoticed. */
    private static final Pattern SKIP_OF_A_REQUIRED_COMMAND = Pattern.compile(
            "\\[SKIPPED] .*\\b(INQUIRY|TESTUNITREADY|READ_?CAPACITY1[06]|MODESENSE6|REPORT_?SUPPORTED_?OPCODES"
                    + "|(READ|WRITE|VERIFY|WRITESAME|SYNCHRONIZECACHE)1[026]|UNMAP|GET_?LBA_?STATUS|COMPAREANDWRITE"
                    + "|RESERVE6|RELEASE6|PERSISTENT RESERVE (IN|OUT)|PROUT|PRIN)\\b.*not (implemented|supported)"
                    + "|\\[SKIPPED] .*(fully provisioned|does not have LBP|Task Management|CONTROL page)",
            Pattern.CASE_INSENSITIVE);

    private static Path folder;
    private static Appliance appliance;

    @BeforeAll
    static void start(@TempDir Path temporary) throws Exception {
        folder = temporary;
        appliance = Appliance.start(folder);
    }

    @AfterAll
    static void stop() {
        if (appliance != null) {
            appliance.close();
        }
    }

    @Test
    void passesLibiscsisSuite() throws Exception {
        appliance.addCachedVirtualDisk("suite", 1024 * MIB, 96 * MIB);
        String url = appliance.api().exportOverIscsiToo("suite");
        // It takes a minute even on a quiet machine.
        String report = Tools.runWithin(5 * Tools.PATIENCE_SECONDS, "iscsi-test-cu", "--dataloss", "--test=ALL", url);
        Matcher summary = SUMMARY.matcher(report);
        assertThat(summary.find()).as(report).isTrue();
        assertThat(Integer.parseInt(summary.group(2))).as(report).isZero();
        assertThat(Integer.parseInt(summary.group(1))).as("tests run").isGreaterThan(200);
        assertThat(report.lines()
                        .filter(SKIP_OF_A_REQUIRED_COMMAND.asPredicate())
                        .distinct())
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "crc32c"})
    void hasTheSameBytesOverBothProtocols(String headerDigest) throws Exception {
        String name = "digest-" + headerDigest;
        String nbd = appliance.addCachedVirtualDisk(name, 16 * MIB, 48 * MIB);
        URI url = URI.create(appliance.api().exportOverIscsiToo(name));
        String iscsi =
                "json:{'file':{'driver':'iscsi','transport':'tcp','portal':'%s','target':'%s','header-digest':'%s'}}"
                        .formatted(url.getAuthority(), url.getPath().split("/", -1)[1], headerDigest);
        Path image = Files.write(folder.resolve(name), Tools.noise(16 * MIB, 1));

        run("qemu-img", "convert", "-n", "-W", "-f", "raw", "-O", "raw", image, iscsi);
        run("qemu-img", "compare", "-f", "raw", "-F", "raw", image, nbd);
        for (Object disk : new Object[] {image, iscsi}) {
            run("qemu-io", "-f", "raw", "-c", "write -P 90 1536 3M", "-c", "write -z -u 4100k 1M", disk);
        }
        for (Object disk : new Object[] {image, nbd}) {
            run("qemu-io", "-f", "raw", "-c", "write -P 7 2M 512", "-c", "write -P 8 5M 2M", disk);
        }
        appliance.api().repeatUntilHits(name, () -> run("qemu-img", "compare", "-f", "raw", "-F", "raw", image, iscsi));
        run("qemu-img", "compare", "-f", "raw", "-F", "raw", image, nbd);
    }
}
