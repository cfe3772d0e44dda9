package io.hotblock.hosts.nbd;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hotblock.engine.BufferPool;
import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.hosts.export.Denial;
import io.hotblock.hosts.export.ExportInfo;
import io.hotblock.hosts.export.HostAccess;
import io.hotblock.hosts.export.HostSession;
import io.hotblock.hosts.export.NbdExports;
import io.hotblock.hosts.export.Peer;
import io.hotblock.hosts.scsi.LogicalUnits;
import io.hotblock.hosts.transport.DataConnection;
import io.hotblock.hosts.transport.Handshake;
import io.hotblock.hosts.transport.HostSocket;
import io.hotblock.hosts.transport.HostTls;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The server's side of fixed newstyle negotiation: whole messages go in, and replies come out. */
final class Negotiation extends Handshake {
    private static final int TIMEOUT_SECONDS = 10;

    /** Room for the longest name that the protocol allows, 4096 bytes, and what comes with it. */
    static final int MAX_OPTION_BYTES = 8192;

    private static final long NBDMAGIC = 0x4e42444d41474943L;
    private static final long IHAVEOPT = 0x49484156454f5054L;
    private static final long REPLY_MAGIC = 0x3e889045565a9L;
    private static final int OPTION_HEADER_BYTES = 16;
    private static final int PADDING_BYTES = 124;

    private static final int FLAG_FIXED_NEWSTYLE = 1;
    private static final int FLAG_NO_ZEROES = 2;

    private static final int OPT_EXPORT_NAME = 1;
    private static final int OPT_ABORT = 2;
    private static final int OPT_LIST = 3;
    private static final int OPT_STARTTLS = 5;
    private static final int OPT_INFO = 6;
    private static final int OPT_GO = 7;
    private static final int OPT_STRUCTURED_REPLY = 8;
    private static final int OPT_LIST_META_CONTEXT = 9;
    private static final int OPT_SET_META_CONTEXT = 10;

    private static final int REP_ACK = 1;
    private static final int REP_SERVER = 2;
    private static final int REP_INFO = 3;
    private static final int REP_META_CONTEXT = 4;
    private static final int REP_ERR_UNSUP = 0x80000001;
    private static final int REP_ERR_POLICY = 0x80000002;
    private static final int REP_ERR_INVALID = 0x80000003;
    private static final int REP_ERR_TLS_REQD = 0x80000005;
    private static final int REP_ERR_UNKNOWN = 0x80000006;
    private static final int REP_ERR_SHUTDOWN = 0x80000007;
    private static final int REP_ERR_TOO_BIG = 0x80000009;

    private static final int INFO_EXPORT = 0;
    private static final int INFO_BLOCK_SIZE = 3;
    private static final int MINIMUM_BLOCK_BYTES = 512;
    private static final int PREFERRED_BLOCK_BYTES = 4096;

    private static final int HAS_FLAGS = 1;
    private static final int READ_ONLY = 1 << 1;
    private static final int SEND_FLUSH = 1 << 2;
    private static final int SEND_FUA = 1 << 3;
    private static final int SEND_TRIM = 1 << 5;
    private static final int SEND_WRITE_ZEROES = 1 << 6;
    private static final int SEND_DF = 1 << 7;
    private static final int CAN_MULTI_CONN = 1 << 8;
    private static final int SEND_FAST_ZERO = 1 << 11;

    private enum Awaiting {
        CLIENT_FLAGS,
        OPTION_HEADER,
        OPTION_DATA,
        TLS,
        NOTHING
    }

    private final HostAccess access;
    private final NbdExports exports;
    private final HostTls tls;
    private final LogicalUnits logicalUnits;
    private Peer peer;
    private ByteBuffer message;
    private ByteBuf replies = emptyMessage();
    private Awaiting awaiting = Awaiting.CLIENT_FLAGS;
    private int clientFlags;
    private int option;
    private int optionBytes;
    private boolean structuredReplies;
    private List<MetaContext> contexts = List.of();

    /** What the {@link #contexts} were selected for. */
    private String contextsName = "";

    /** What the option in hand names. */
    private String name = "";

    private @Nullable HostSession session;

    Negotiation(HostSocket socket, HostAccess access, NbdExports exports, HostTls tls, LogicalUnits logicalUnits) {
        super(socket, "handshake", TIMEOUT_SECONDS);
        this.access = access;
        this.exports = exports;
        this.tls = tls;
        this.logicalUnits = logicalUnits;
        peer = Peer.nbd(socket.host(), socket.portal(), false);
        replies.writeLong(NBDMAGIC).writeLong(IHAVEOPT).writeShort(FLAG_FIXED_NEWSTYLE | FLAG_NO_ZEROES);
        send(replies.nioBuffer());
        message = ByteBuffer.allocate(Integer.BYTES);
    }

    @Override
    protected ByteBuffer unfilled() {
        return message;
    }

    @Override
    protected void filled() {
        replies = emptyMessage();
        message.flip();
        switch (awaiting) {
            case CLIENT_FLAGS -> receiveClientFlags(message.getInt());
            case OPTION_HEADER -> receiveOptionHeader(message);
            case OPTION_DATA -> receiveOption(message);
            case TLS, NOTHING -> throw new IllegalStateException("No message is due");
        }
        send(replies.nioBuffer());
        message = ByteBuffer.allocate(awaiting == Awaiting.OPTION_DATA ? optionBytes : OPTION_HEADER_BYTES);
    }

    @Override
    protected void afterReplies() {
        if (awaiting == Awaiting.TLS) {
            socket.startTls(tls);
            peer = Peer.nbd(peer.host(), peer.portal(), true);
            // What was agreed in plain text may have been forged, so it is forgotten.
            structuredReplies = false;
            contexts = List.of();
            awaiting = Awaiting.OPTION_HEADER;
        }
    }

    @Override
    protected boolean isOver() {
        return awaiting == Awaiting.NOTHING;
    }

    @Override
    protected @Nullable HostSession session() {
        return session;
    }

    @Override
    protected DataConnection attach() {
        return new Transmission(socket, session, structuredReplies, contexts, logicalUnits);
    }

    @Override
    protected void brokeOff(String why) {
        if (session == null) {
            access.refused(peer, why);
        }
    }

    private void receiveClientFlags(int flags) {
        clientFlags = flags;
        boolean known = (flags & ~(FLAG_FIXED_NEWSTYLE | FLAG_NO_ZEROES)) == 0;
        awaiting = known ? Awaiting.OPTION_HEADER : Awaiting.NOTHING;
    }

    private void receiveOptionHeader(ByteBuffer header) {
        awaiting = Awaiting.NOTHING;
        if (header.getLong() != IHAVEOPT) {
            return;
        }
        option = header.getInt();
        optionBytes = header.getInt();
        if (optionBytes == 0) {
            receiveOption(header);
        } else if (Integer.toUnsignedLong(optionBytes) <= MAX_OPTION_BYTES) {
            awaiting = Awaiting.OPTION_DATA;
        } else if (option != OPT_EXPORT_NAME) {
            refuse(REP_ERR_TOO_BIG, "An option may have at most " + MAX_OPTION_BYTES + " bytes.");
        }
    }

    private void receiveOption(ByteBuffer data) {
        awaiting = Awaiting.OPTION_HEADER;
        if (data.hasRemaining() && (option == OPT_LIST || option == OPT_STARTTLS || option == OPT_STRUCTURED_REPLY)) {
            refuse(REP_ERR_INVALID, "This option takes no data.");
            return;
        }
        switch (option) {
            case OPT_EXPORT_NAME -> exportName(UTF_8.decode(data).toString());
            case OPT_INFO, OPT_GO -> withData(OptionData.ofInfo(data), asked -> infoOrGo());
            case OPT_LIST_META_CONTEXT -> withData(OptionData.ofMetaContexts(data), this::listContexts);
            case OPT_SET_META_CONTEXT -> {
                contexts = List.of();
                withData(OptionData.ofMetaContexts(data), this::selectContexts);
            }
            case OPT_LIST -> list();
            case OPT_STARTTLS -> startTls();
            case OPT_STRUCTURED_REPLY -> {
                structuredReplies = true;
                acknowledge();
            }
            case OPT_ABORT -> {
                awaiting = Awaiting.NOTHING;
                acknowledge();
            }
            default -> refuse(REP_ERR_UNSUP, "Hotblock does not support this option.");
        }
    }

    private void startTls() {
        if (peer.encrypted()) {
            refuse(REP_ERR_INVALID, "This connection has TLS already.");
        } else if ((clientFlags & FLAG_FIXED_NEWSTYLE) == 0) {
            refuse(REP_ERR_POLICY, "TLS needs fixed newstyle negotiation.");
        } else {
            awaiting = Awaiting.TLS;
            acknowledge();
        }
    }

    private void withData(Optional<OptionData> data, Consumer<OptionData> next) {
        if (data.isPresent()) {
            name = data.get().name();
            next.accept(data.get());
        } else {
            refuse(REP_ERR_INVALID, "The lengths within this option do not add up.");
        }
    }

    private void exportName(String asked) {
        name = asked;
        admit(export -> {
            writeSizeAndFlags(replies, export);
            if ((clientFlags & FLAG_NO_ZEROES) == 0) {
                replies.writeZero(PADDING_BYTES);
            }
        });
    }

    private void list() {
        when(exports.namesFor(peer), names -> {
            for (String listed : names) {
                byte[] text = listed.getBytes(UTF_8);
                reply(REP_SERVER, emptyMessage().writeInt(text.length).writeBytes(text));
            }
            acknowledge();
        });
    }

    private void infoOrGo() {
        if (option == OPT_GO) {
            admit(this::describe);
        } else {
            when(exports.find(name, peer), found -> describe(found.export()));
        }
    }

    private void describe(ExportInfo export) {
        reply(REP_INFO, writeSizeAndFlags(emptyMessage().writeShort(INFO_EXPORT), export));
        // Sent even unasked, since these are not the protocol's defaults.
        reply(
                REP_INFO,
                emptyMessage()
                        .writeShort(INFO_BLOCK_SIZE)
                        .writeInt(MINIMUM_BLOCK_BYTES)
                        .writeInt(PREFERRED_BLOCK_BYTES)
                        .writeInt(BufferPool.LARGEST_BYTES));
        acknowledge();
    }

    private void listContexts(OptionData asked) {
        when(exports.find(name, peer), found -> describe(MetaContext.listed(found.older(), asked.queries())));
    }

    private void selectContexts(OptionData asked) {
        if (!structuredReplies) {
            refuse(REP_ERR_INVALID, "Block status needs structured replies.");
            return;
        }
        when(exports.find(name, peer), found -> {
            List<MetaContext> selected = MetaContext.selected(found.older(), asked.queries());
            if (selected.size() > MetaContext.MAX_SELECTED) {
                refuse(REP_ERR_TOO_BIG, "At most " + MetaContext.MAX_SELECTED + " contexts can be selected.");
            } else {
                contexts = selected;
                contextsName = name;
                describe(selected);
            }
        });
    }

    private void describe(List<MetaContext> offered) {
        for (int id = 0; id < offered.size(); id++) {
            byte[] text = offered.get(id).name().getBytes(UTF_8);
            reply(
                    REP_META_CONTEXT,
                    emptyMessage()
                            .writeInt(option == OPT_SET_META_CONTEXT ? id : 0)
                            .writeBytes(text));
        }
        acknowledge();
    }

    private void admit(Consumer<ExportInfo> announce) {
        when(exports.find(name, peer), found -> {
            List<MetaContext> kept = name.equals(contextsName) ? contexts : List.of();
            List<SnapshotStatus> compared = kept.stream()
                    .map(MetaContext::since)
                    .filter(Objects::nonNull)
                    .toList();
            try {
                session = exports.admit(found, compared, peer);
            } catch (Denial denial) {
                deny(denial);
                return;
            }
            when(session.opened(), opened -> {
                contexts = kept;
                awaiting = Awaiting.NOTHING;
                announce.accept(session.export());
            });
        });
    }

    /** Goes on with the option in hand, at once if it can. Nothing may have been replied to it yet. */
    private <T> void when(CompletableFuture<T> pending, Consumer<T> next) {
        if (!pending.isDone()) {
            await(pending, () -> {
                replies = emptyMessage();
                when(pending, next);
                send(replies.nioBuffer());
            });
            return;
        }
        T value;
        try {
            value = pending.join();
        } catch (CompletionException e) {
            if (!(e.getCause() instanceof Denial denial)) {
                throw e;
            }
            deny(denial);
            return;
        }
        next.accept(value);
    }

    private void deny(Denial denial) {
        if (session != null) {
            session.ending(denial.getMessage());
            session.end();
            session = null;
        }
        access.refused(name, peer, denial);
        if (option == OPT_EXPORT_NAME) {
            // This option has no way to say why.
            awaiting = Awaiting.NOTHING;
            return;
        }
        int type = switch (denial.reason()) {
            case UNKNOWN, NO_SNAPSHOT, OFFLINE -> REP_ERR_UNKNOWN;
            case TLS_REQUIRED -> REP_ERR_TLS_REQD;
            case TOO_MANY_CONNECTIONS -> REP_ERR_POLICY;
            case STOPPING -> REP_ERR_SHUTDOWN;
        };
        refuse(type, denial.getMessage());
    }

    private ByteBuf writeSizeAndFlags(ByteBuf into, ExportInfo export) {
        // All connections to a virtual disk share one loop, where a flush covers the writes of them all.
        int flags = HAS_FLAGS | SEND_FLUSH | SEND_FUA | CAN_MULTI_CONN;
        flags |= export.readOnly() ? READ_ONLY : SEND_TRIM | SEND_WRITE_ZEROES | SEND_FAST_ZERO;
        flags |= structuredReplies ? SEND_DF : 0;
        return into.writeLong(export.sizeBytes()).writeShort(flags);
    }

    private void acknowledge() {
        reply(REP_ACK, emptyMessage());
    }

    private void refuse(int type, String why) {
        reply(type, emptyMessage().writeBytes(why.getBytes(UTF_8)));
    }

    private void reply(int type, ByteBuf data) {
        replies.writeLong(REPLY_MAGIC)
                .writeInt(option)
                .writeInt(type)
                .writeInt(data.readableBytes())
                .writeBytes(data);
    }

    /** On the heap, so it needs no releasing. */
    private static ByteBuf emptyMessage() {
        return Unpooled.buffer();
    }
}
