package io.hotblock.hosts.export;

import io.hotblock.platform.problem.Refusal;
import io.netty.util.NetUtil;
import java.math.BigInteger;
import java.net.InetAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An entry of an allow list. IPv4 and IPv6 networks never hold each other's addresses.
 *
 * @param first its lowest address
 * @param addressBits 32 or 128
 */
public record Network(BigInteger first, int addressBits, int prefixBits) {
    private static final int IPV4_BITS = 32;
    private static final BigInteger MAPPED_IPV4_PREFIX = BigInteger.valueOf(0xffff);

    private static final Pattern CIDR = Pattern.compile("([0-9a-fA-F:.]{2,45})(?:/([0-9]{1,3}))?");

    /** Some tools read 010.0.0.1 as octal and others as decimal. */
    private static final Pattern LEADING_ZERO = Pattern.compile("(^|:)0[0-9]+\\.|\\.0[0-9]");

    /** Takes a CIDR or a bare address. A host name is never looked up: whoever answered would choose who gets in. */
    public static Network parse(String text) {
        Matcher parts = CIDR.matcher(text.strip());
        boolean plausible =
                parts.matches() && !LEADING_ZERO.matcher(parts.group(1)).find();
        byte[] address = plausible ? NetUtil.createByteArrayFromIpAddressString(parts.group(1)) : null;
        if (address == null) {
            throw Refusal.invalid(
                    "allow",
                    "\"%s\" is not an IP address or a network such as 192.168.1.0/24. Host names are not accepted."
                            .formatted(text));
        }
        int addressBits = address.length * Byte.SIZE;
        int prefixBits = parts.group(2) == null ? addressBits : Integer.parseInt(parts.group(2));
        if (prefixBits > addressBits) {
            throw Refusal.invalid(
                    "allow", "The prefix of \"%s\" must be between 0 and %d.".formatted(text, addressBits));
        }
        int hostBits = addressBits - prefixBits;
        BigInteger first = withoutLowBits(new BigInteger(1, address), hostBits);
        // A host that connects from ::ffff:10.0.0.1 is seen as 10.0.0.1.
        return first.shiftRight(IPV4_BITS).equals(MAPPED_IPV4_PREFIX)
                ? new Network(first.xor(MAPPED_IPV4_PREFIX.shiftLeft(IPV4_BITS)), IPV4_BITS, IPV4_BITS - hostBits)
                : new Network(first, addressBits, prefixBits);
    }

    /** The subnet that an address lies in. */
    public static Network around(InetAddress member, int prefixBits) {
        byte[] address = member.getAddress();
        int addressBits = address.length * Byte.SIZE;
        return new Network(
                withoutLowBits(new BigInteger(1, address), addressBits - prefixBits), addressBits, prefixBits);
    }

    public boolean overlaps(Network other) {
        int hostBits = addressBits - Math.min(prefixBits, other.prefixBits);
        return addressBits == other.addressBits && first.shiftRight(hostBits).equals(other.first.shiftRight(hostBits));
    }

    public boolean contains(InetAddress host) {
        byte[] address = host.getAddress();
        return address.length * Byte.SIZE == addressBits
                && withoutLowBits(new BigInteger(1, address), addressBits - prefixBits)
                        .equals(first);
    }

    String cidr() {
        byte[] address = new byte[addressBits / Byte.SIZE];
        for (int i = 0; i < address.length; i++) {
            address[i] = first.shiftRight(addressBits - (i + 1) * Byte.SIZE).byteValue();
        }
        return NetUtil.bytesToIpAddress(address) + "/" + prefixBits;
    }

    private static BigInteger withoutLowBits(BigInteger address, int bits) {
        return address.shiftRight(bits).shiftLeft(bits);
    }
}
