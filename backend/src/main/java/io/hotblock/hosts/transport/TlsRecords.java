package io.hotblock.hosts.transport;

import io.hotblock.engine.BufferPool;
import io.hotblock.engine.IoBuffer;
import io.netty.channel.unix.Socket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decrypts what a socket reads and encrypts what it writes. Reading also drives the handshake, and answers key updates.
 *
 * <p>Bytes count as written only when the kernel has all of their ciphertext, so a user that closes once everything is
 * written loses nothing. In return it must offer again what was not counted.
 *
 * <p>While {@link #needsComputing}, the SSLEngine belongs to the thread that runs {@link #compute}, and holds a lock
 * that a loop must not wait for. That thread never touches the buffers.
 */
final class TlsRecords {
    private static final Logger log = LoggerFactory.getLogger(TlsRecords.class);

    private static final int RECORD_BYTES = 16 << 10;
    private static final int BATCH_BYTES = 4 * RECORD_BYTES;

    /** Other connections wait while this one encrypts. */
    private static final int BATCHES_PER_WRITE = 4;

    private final Socket socket;
    private final List<IoBuffer> memory;
    private final long cipherInAddress;
    private final long cipherOutAddress;
    private final ReplyCoalescer plainOut;
    private final ByteBuffer nothing = ByteBuffer.allocate(0);

    // These two hold their bytes between position and limit.
    private final ByteBuffer cipherIn;
    private final ByteBuffer plainIn;

    /** Holds its bytes between {@link #flushedBytes} and its position. */
    private final ByteBuffer cipherOut;

    private SSLEngine engine;
    private int flushedBytes;

    /** Encrypted, but not yet counted as written. */
    private int sealedBytes;

    private boolean computing = true;
    private boolean established;
    private boolean lacksWholeRecord = true;
    private boolean inputEnded;
    private boolean closed;

    TlsRecords(Socket socket, BufferPool buffers) {
        this.socket = socket;
        IoBuffer received = buffers.take(BATCH_BYTES);
        IoBuffer decrypted = buffers.take(2 * RECORD_BYTES);
        // What a batch leaves free is for TLS's own messages, so that reading never has to wait for writing.
        IoBuffer encrypted = buffers.take(2 * BATCH_BYTES);
        memory = List.of(received, decrypted, encrypted);
        cipherInAddress = received.address();
        cipherOutAddress = encrypted.address();
        cipherIn = received.bytes().duplicate().limit(0);
        plainIn = decrypted.bytes().duplicate().limit(0);
        cipherOut = encrypted.bytes().duplicate();
        plainOut = new ReplyCoalescer(buffers, RECORD_BYTES);
    }

    /** Whether {@link #read} can get further without the socket. */
    boolean hasInput() {
        return !computing && (plainIn.hasRemaining() || !lacksWholeRecord || inputEnded);
    }

    boolean hasUnsent() {
        return flushedBytes < cipherOut.position();
    }

    boolean needsComputing() {
        return computing;
    }

    /** The slow steps of the handshake. Call it off the loop, and then {@link #resume} on it. */
    void compute(HostTls tls) throws SSLException {
        if (engine == null) {
            engine = tls.newEngine();
            engine.beginHandshake();
        }
        for (Runnable task = engine.getDelegatedTask(); task != null; task = engine.getDelegatedTask()) {
            task.run();
        }
    }

    void resume() throws IOException {
        computing = false;
        serveProtocol();
        flush();
    }

    /** As {@link HostSocket#read}. It asks the socket once at most. */
    int read(IoBuffer into, int atBytes, int lengthBytes) throws IOException {
        int doneBytes = 0;
        boolean fetched = false;
        while (doneBytes < lengthBytes && !computing) {
            if (plainIn.hasRemaining()) {
                int pieceBytes = Math.min(plainIn.remaining(), lengthBytes - doneBytes);
                into.bytes().put(atBytes + doneBytes, plainIn, plainIn.position(), pieceBytes);
                plainIn.position(plainIn.position() + pieceBytes);
                doneBytes += pieceBytes;
            } else if (inputEnded) {
                return doneBytes == 0 ? -1 : doneBytes;
            } else if (!lacksWholeRecord) {
                decryptRecord();
            } else if (fetched) {
                break;
            } else {
                fetch();
                fetched = true;
            }
        }
        return doneBytes;
    }

    /** As {@link HostSocket#writeGathered}. */
    long writeGathered(long iovecAddress, int count) throws IOException {
        plainOut.offerAll(iovecAddress, count);
        long writtenBytes = 0;
        for (int batches = 0; flush(); batches++) {
            writtenBytes += sealedBytes;
            sealedBytes = 0;
            if (writtenBytes == plainOut.offeredBytes() || batches == BATCHES_PER_WRITE) {
                break;
            }
            while (cipherOut.position() < BATCH_BYTES && writtenBytes + sealedBytes < plainOut.offeredBytes()) {
                SSLEngineResult result = encrypt(plainOut.from(writtenBytes + sealedBytes));
                if (result.getStatus() == Status.CLOSED || result.bytesProduced() == 0) {
                    throw new SSLException("The host has closed its TLS session");
                }
                sealedBytes += result.bytesConsumed();
                serveProtocol();
            }
        }
        return writtenBytes;
    }

    /** Returns whether the kernel has all the ciphertext now. */
    boolean flush() throws IOException {
        if (hasUnsent()) {
            flushedBytes += socket.writeAddress(cipherOutAddress, flushedBytes, cipherOut.position());
            if (hasUnsent()) {
                return false;
            }
            cipherOut.clear();
            flushedBytes = 0;
        }
        return true;
    }

    /** Sends close_notify, or the alert that explains a failure, if the socket takes it at once. */
    void close(BufferPool buffers) {
        if (closed) {
            return;
        }
        closed = true;
        try {
            if (!computing) {
                engine.closeOutbound();
                serveProtocol();
                flush();
                // Closing with the host's close_notify unread would reset the connection, and drop replies on their
                // way.
                socket.readAddress(cipherInAddress, 0, cipherIn.capacity());
            }
        } catch (IOException e) {
            log.debug("TLS did not close cleanly", e);
        } finally {
            memory.forEach(buffers::giveBack);
            plainOut.free(buffers);
        }
    }

    private void fetch() throws IOException {
        int keptBytes = cipherIn.compact().position();
        int readBytes = socket.readAddress(cipherInAddress, keptBytes, cipherIn.capacity());
        cipherIn.position(0).limit(keptBytes + Math.max(readBytes, 0));
        lacksWholeRecord = readBytes <= 0;
        // An end without close_notify can only cut a request short, and half a request is never carried out.
        inputEnded = readBytes < 0;
    }

    private void decryptRecord() throws SSLException {
        SSLEngineResult result;
        try {
            result = engine.unwrap(cipherIn, plainIn.clear());
        } catch (RuntimeException e) {
            throw malformed(e);
        } finally {
            plainIn.flip();
        }
        inputEnded = result.getStatus() == Status.CLOSED;
        lacksWholeRecord = result.getStatus() == Status.BUFFER_UNDERFLOW || !cipherIn.hasRemaining();
        if (!inputEnded && !lacksWholeRecord && result.bytesConsumed() == 0) {
            throw new SSLException("A record cannot be read: " + result);
        }
        if (plainIn.hasRemaining() && !established) {
            throw new SSLException("The host sent data before the handshake was over");
        }
        serveProtocol();
    }

    /** Queues the messages that TLS itself has to send, until it needs the host or the worker. */
    private void serveProtocol() throws SSLException {
        HandshakeStatus status = engine.getHandshakeStatus();
        boolean progress = true;
        while (status == HandshakeStatus.NEED_WRAP && progress) {
            progress = encrypt(nothing).bytesProduced() > 0;
            status = engine.getHandshakeStatus();
        }
        if (status == HandshakeStatus.NEED_TASK && established) {
            throw new SSLException("The host began a second handshake");
        }
        computing = status == HandshakeStatus.NEED_TASK;
        established |= status == HandshakeStatus.NOT_HANDSHAKING;
    }

    private SSLEngineResult encrypt(ByteBuffer plain) throws SSLException {
        SSLEngineResult result;
        try {
            result = engine.wrap(plain, cipherOut);
        } catch (RuntimeException e) {
            throw malformed(e);
        }
        if (result.getStatus() == Status.BUFFER_OVERFLOW) {
            throw new SSLException("The host keeps asking for key updates, and reads none");
        }
        return result;
    }

    /** The JDK's parsers meet some malformed messages with unchecked exceptions, which a later call may throw. */
    private static SSLException malformed(RuntimeException cause) {
        return new SSLException("The host sent a malformed message", cause);
    }
}
