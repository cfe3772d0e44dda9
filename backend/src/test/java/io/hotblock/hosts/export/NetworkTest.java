package io.hotblock.hosts.export;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hotblock.platform.problem.Refusal;
import io.netty.util.NetUtil;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NetworkTest {
    @ParameterizedTest
    @CsvSource({
        "' 10.0.0.7 ', 10.0.0.7/32",
        "192.168.10.5/23, 192.168.10.0/23",
        "0.0.0.0/0, 0.0.0.0/0",
        "255.255.255.255, 255.255.255.255/32",
        "FD00:0:0::0001, fd00::1/128",
        "fd00::ffff/113, fd00::8000/113",
        "::/0, ::/0",
        "::ffff:10.1.2.3/120, 10.1.2.0/24"
    })
    void isWrittenInOneWay(String given, String cidr) {
        assertThat(Network.parse(given).cidr()).isEqualTo(cidr);
        assertThat(Network.parse(cidr)).isEqualTo(Network.parse(given));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "localhost",
                "cafe",
                "bad.ace",
                "*",
                "10.1",
                "10.0.0.256",
                "010.0.0.1",
                "10.0.0.01",
                "10.0.0.0/",
                "10.0.0.0/33",
                "10.0.0.0/-1",
                "::/129",
                "fe80::1%eth0",
                ":::",
                "10.0.0.1,10.0.0.2"
            })
    void refusesAnythingElse(String given) {
        assertThatThrownBy(() -> Network.parse(given))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining(given);
    }

    @ParameterizedTest
    @CsvSource({
        "192.168.10.0/23, 192.168.11.255, true",
        "192.168.10.0/23, 192.168.12.0, false",
        "192.168.10.0/23, 192.168.9.255, false",
        "0.0.0.0/0, 203.0.113.9, true",
        "0.0.0.0/0, ::1, false",
        "::/0, 127.0.0.1, false",
        "fd00::/8, fdff::1, true",
        "fd00::/8, fe00::, false"
    })
    void holdsExactlyItsAddresses(String network, String host, boolean held) {
        assertThat(Network.parse(network).contains(NetUtil.createInetAddressFromIpAddressString(host)))
                .isEqualTo(held);
    }
}
