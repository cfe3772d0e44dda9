package io.hotblock.e2e;

import java.io.IOException;

/**
 * A host's connection to a virtual disk, with many requests in flight. Starting a request returns the tag that
 * {@link #nextReply} gives at its end. An error reply is an AssertionError; a lost connection is an IOException.
 */
public interface BlockClient extends AutoCloseable {
    long startRead(long offsetBytes, byte[] into) throws IOException;

    long startWrite(long offsetBytes, byte[] data, boolean durably) throws IOException;

    long startZeroing(long offsetBytes, int lengthBytes) throws IOException;

    long startDiscard(long offsetBytes, int lengthBytes) throws IOException;

    long startFlush() throws IOException;

    /** Sends the requests that were started. */
    void send() throws IOException;

    /** Sends, and waits for any request to end. */
    long nextReply() throws IOException;

    /** Sends only a share of the bytes that {@link #send} would, and resets the connection. */
    void vanish(double sentShare) throws IOException;

    int localPort();

    @Override
    void close() throws IOException;
}
