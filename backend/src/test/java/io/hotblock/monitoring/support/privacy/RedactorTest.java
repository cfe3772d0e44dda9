package io.hotblock.monitoring.support.privacy;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class RedactorTest {
    private static final JsonNode KNOWN = JsonMapper.shared().readTree("""
            {"name": "database", "ioType": "database", "serial": "ZA1B2C3D", "path": "/srv/disks/database-1",
             "disks": [{"path": "/dev/sdb"}], "user": "admin", "request": "DELETE /api/v1/pools/gone",
             "summary": "name: \\"db.eu\\"", "hostName": "store1"}
            """);

    private static Redactor masking() {
        var mask = new Mask();
        mask.learn(KNOWN);
        return new Redactor(new SecretScrubber(), mask);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            database, databases and db.eu on store1          | <name-1>, databases and <name-3> on <host-1>
            /srv/disks/database-1 is /dev/sdb to admin       | /<path-1> is /dev/sdb to admin
            ata-ST4000_ZA1B2C3D-part1 of gone                | ata-ST4000_<serial-1>-part1 of <name-2>
            /10.1.2.3:4567 10.1.2.30/24 10.1.2.3.            | /<address-1>:4567 <address-2>/24 <address-1>.
            [fd00::7]:3260 fd00:0:0:0:0:0:0:7 ::ffff:1.2.3.4 | [<address-1>]:3260 <address-1> <address-2>
            127.0.0.1 ::1 0.0.0.0/0 Foo::bar 12:30:45        | 127.0.0.1 ::1 0.0.0.0/0 Foo::bar 12:30:45
            as "iqn.1993-08.org.debian:01:database".         | as "<iscsi-1>".
            ops@example.com 52:54:00:ab:cd:ef                | <mail-1> <mac-1>
            """)
    void aMaskGivesEachThingOneAlias(String text, String masked) {
        assertThat(masking().clean(text)).isEqualTo(masked);
    }

    @Test
    void aMaskLeavesTheProductsOwnWords() {
        JsonNode masked = masking().clean(KNOWN);

        assertThat(masked.get("name").asString()).isEqualTo("<name-1>");
        assertThat(masked.get("ioType").asString()).isEqualTo("database");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            said open.sesame twice: open.sesame          | said [removed] twice: [removed]
            with hb_0123456789abcdef0123 in              | with [removed] in
            key AQabcdefghijklmnopqrstuvwxyz0123456789== | key [removed]
            POST https://me:pw@hooks.test/T0/B1?x=y gave | POST https://[removed]@hooks.test/[removed] gave
            {"secret": "a b", "user": "c"} password=d e  | {"secret": [removed], "user": "c"} password=[removed] e
            -----BEGIN EC PRIVATE KEY----- MHcC+/= ---   | [removed]---
            The password of ann was reset                | The password of ann was reset
            """)
    void secretsAreStruckOutByValueAndByForm(String text, String scrubbed) {
        var secrets = new SecretScrubber();
        secrets.add("open.sesame");

        assertThat(new Redactor(secrets, null).clean(text)).isEqualTo(scrubbed);
    }
}
