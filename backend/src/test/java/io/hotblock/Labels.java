package io.hotblock;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Edits the labels of a stopped appliance, to give them the state in which a crash at one exact point leaves them. */
public final class Labels {

    private static final int SLOTS = 4;
    private static final int HEADER_BYTES = 32;
    private static final int CHECKED_FROM = 12;

    private Labels() {}

    public static void editCatalog(Path disk, Consumer<ObjectNode> change) throws IOException {
        edit(disk, 1 << 20, label -> change.accept((ObjectNode) label.at("/role/pool")));
    }

    /** In a pool that has one. */
    public static void editVirtualDisk(Path disk, Consumer<ObjectNode> change) throws IOException {
        editCatalog(
                disk, catalog -> catalog.path("virtualDisks").forEach(record -> change.accept((ObjectNode) record)));
    }

    public static void editStateFile(Path file, Consumer<ObjectNode> change) throws IOException {
        edit(file, 64 << 10, label -> change.accept((ObjectNode) label.at("/role/adopted")));
    }

    /** Both copies of the newest generation. */
    private static void edit(Path path, int slotBytes, Consumer<JsonNode> change) throws IOException {
        try (var file = new RandomAccessFile(path.toFile(), "rw")) {
            byte[] all = new byte[SLOTS * slotBytes];
            file.readFully(all);
            ByteBuffer slots = ByteBuffer.wrap(all).order(ByteOrder.LITTLE_ENDIAN);
            int newest = slots.getLong(16) > slots.getLong(slotBytes + 16) ? 0 : slotBytes;
            JsonNode label = JsonMapper.shared().readTree(all, newest + HEADER_BYTES, (int) slots.getLong(newest + 24));
            change.accept(label);
            byte[] body = JsonMapper.shared().writeValueAsBytes(label);
            ByteBuffer slot = ByteBuffer.allocate(HEADER_BYTES + body.length).order(ByteOrder.LITTLE_ENDIAN);
            slot.put(all, newest, 24).putLong(body.length).put(body);
            var checksum = new CRC32C();
            checksum.update(slot.array(), CHECKED_FROM, slot.capacity() - CHECKED_FROM);
            slot.putInt(8, (int) checksum.getValue());
            for (long at : new long[] {newest, newest + 2L * slotBytes}) {
                file.seek(at);
                file.write(slot.array());
            }
        }
    }
}
