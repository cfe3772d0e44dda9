package io.hotblock.web.etag;

/**
 * A reply that carries its ETag, so that a row of a list has one too. Alone, it also gets the header. Every change at
 * or beneath the path of a GET that returns one takes If-Match.
 */
public interface Tagged {
    /** From {@link ETags}, of the same reading as the rest of the reply. */
    String etag();
}
