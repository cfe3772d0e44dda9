package io.hotblock.hosts.scsi;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

class UnitRecordTest {
    /** Each start's addresses follow a slash. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    a b / b a         | {1=a, 2=b}
                    a b / c a b       | {1=a, 2=b, 3=c}
                    a b / b / b a     | {1=a, 2=b}
                    a b / b c         | {1=c, 2=b}
                    a b / c d / a c d | {1=c, 2=d, 3=a}
                    """)
    void anAddressKeepsItsTag(String starts, String tags) {
        UnitRecord unit = UnitRecord.NONE;
        for (String start : starts.split(" / ", -1)) {
            unit = UnitRecord.parse(unit.servedOn(List.of(start.split(" ", -1))).text());
        }
        assertThat(unit.portals()).hasToString(tags);
    }

    @Test
    void reservationsThatOnlyTheStoreHadAreMigrated() {
        var store = new SingleConnectionDataSource("jdbc:h2:mem:", true);
        try {
            JdbcClient jdbc = JdbcClient.create(store);
            Flyway.configure().dataSource(store).target("17").load().migrate();
            jdbc.sql("""
                    set referential_integrity false;
                    set @held = random_uuid();
                    insert into scsi_reservation values (@held, 7, 'WRITE_EXCLUSIVE'), (random_uuid(), 9, null);
                    insert into scsi_registration values
                        (@held, 1, ' odd "name" ', 5, 2, -2, true), (@held, 0, 'iqn.a', 4, 1, 10, false)
                    """).update();
            Flyway.configure().dataSource(store).target("19").load().migrate();

            List<String> texts = jdbc.sql("select text from scsi_unit order by text")
                    .query(String.class)
                    .list();
            HostPath holder = new HostPath(" odd \"name\" ", 5, 2);
            Map<HostPath, Long> keys = Map.of(new HostPath("iqn.a", 4, 1), 10L, holder, -2L);
            assertThat(texts)
                    .map(text -> UnitRecord.parse(text).reservations())
                    .containsExactly(
                            new Reservations(7, keys, ReservationType.WRITE_EXCLUSIVE, holder),
                            new Reservations(9, Map.of(), null, null));
            assertThat(UnitRecord.parse(texts.get(0)).text()).isEqualTo(texts.get(0));
        } finally {
            store.destroy();
        }
    }
}
