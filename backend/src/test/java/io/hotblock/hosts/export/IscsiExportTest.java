package io.hotblock.hosts.export;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.storage.virtualdisk.Limits;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** What iSCSI adds to an export, as far as it needs no appliance. */
class IscsiExportTest {
    @ParameterizedTest
    @CsvSource({
        "IQN.1991-05.COM.Microsoft:Win_Host, iqn.1991-05.com.microsoft:win_host",
        "eui.02004567A425678D, eui.02004567a425678d",
        "iqn.2001-04.de.Stra\u00dfe, iqn.2001-04.de.strasse",
        "iqn.2001-04.fr.E\u0301cole, iqn.2001-04.fr.\u00e9cole",
        "iqn.2001-04.jp.\uff28ost\u200b, iqn.2001-04.jp.host",
        "iqn.2001-04.gr.\u03bf\u03c2, iqn.2001-04.gr.\u03bf\u03c3",
        "iqn.2001-04.tr.\u0131, iqn.2001-04.tr.\u0131"
    })
    void namesAreFoldedAndComposed(String typed, String stored) {
        assertThat(IscsiNames.parseInitiator(" " + typed + "\n")).isEqualTo(stored);
    }

    @Test
    void everyVirtualDiskHasAValidTargetNameOfItsOwn() {
        List<String> names = List.of("db_1", "DB_1", "db-1", "db-1", "X".repeat(63));
        List<String> targets = names.stream()
                .map(name -> named(UUID.randomUUID(), name))
                .map(IscsiNames::targetOf)
                .toList();
        assertThat(targets)
                .doesNotHaveDuplicates()
                .allMatch(name -> name.matches("iqn\\.\\d{4}-\\d\\d\\.[a-z0-9.:-]{1,211}"));
    }

    /** Hosts store the name, so a new version must not change it. */
    @Test
    void aTargetNameIsStable() {
        UUID id = UUID.fromString("7d444840-9dc0-41d1-b245-5ffdce74fad2");
        assertThat(IscsiNames.targetOf(named(id, "My_Disk.1")))
                .isEqualTo("iqn.2026-01.io.hotblock:my-disk.1.5ffdce74fad2");
    }

    @Test
    void noRecordPrintsItsSecret() {
        assertThat(Stream.of(new ChapAccount("host", "hidden"), new ExportRequest.Chap("host", "hidden")))
                .allSatisfy(account ->
                        assertThat(account.toString()).contains("host").doesNotContain("hidden"));
    }

    @Test
    void anExportFromBeforeIscsiKeepsItsRules() {
        var store = new SingleConnectionDataSource("jdbc:h2:mem:", true);
        try {
            JdbcClient jdbc = JdbcClient.create(store);
            Flyway.configure().dataSource(store).target("5").load().migrate();
            jdbc.sql("set referential_integrity false").update();
            jdbc.sql("insert into export values (random_uuid(), array['NBD'], array['10.0.0.0/8'], true)")
                    .update();
            Flyway.configure().dataSource(store).load().migrate();
            assertThat(jdbc.sql("select * from export")
                            .query((row, number) -> Exports.readRules(row))
                            .single())
                    .isEqualTo(new ExportRules(
                            List.of(Protocol.NBD),
                            List.of(Network.parse("10.0.0.0/8")),
                            true,
                            false,
                            List.of(Protocol.NBD, Protocol.ISCSI),
                            List.of(),
                            null,
                            null));
        } finally {
            store.destroy();
        }
    }

    private static VirtualDisk named(UUID id, String exportName) {
        return new VirtualDisk(id, "renamed", exportName, 512, null, null, null, false, false, null, Limits.NONE);
    }
}
