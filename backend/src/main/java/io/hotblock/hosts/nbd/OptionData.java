package io.hotblock.hosts.nbd;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The data of an option that names an export. It is empty where the lengths within do not add up. */
record OptionData(String name, List<String> queries) {

    /** A counted name, then a counted list of 16-bit requests, which make no difference here. */
    static Optional<OptionData> ofInfo(ByteBuffer data) {
        try {
            String name = string(data);
            int requestsBytes = Short.toUnsignedInt(data.getShort()) * Short.BYTES;
            return requestsBytes == data.remaining() ? Optional.of(new OptionData(name, List.of())) : Optional.empty();
        } catch (BufferUnderflowException tooShort) {
            return Optional.empty();
        }
    }

    /** A counted name, then a counted list of counted queries. */
    static Optional<OptionData> ofMetaContexts(ByteBuffer data) {
        try {
            String name = string(data);
            List<String> queries = new ArrayList<>();
            for (long left = Integer.toUnsignedLong(data.getInt()); left > 0; left--) {
                queries.add(string(data));
            }
            return data.hasRemaining() ? Optional.empty() : Optional.of(new OptionData(name, queries));
        } catch (BufferUnderflowException tooShort) {
            return Optional.empty();
        }
    }

    private static String string(ByteBuffer data) {
        int lengthBytes = data.getInt();
        if (Integer.toUnsignedLong(lengthBytes) > data.remaining()) {
            throw new BufferUnderflowException();
        }
        byte[] text = new byte[lengthBytes];
        data.get(text);
        return new String(text, UTF_8);
    }
}
