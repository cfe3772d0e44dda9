package io.hotblock.engine;

/** The four parameters of an I/O type. */
public record Geometry(int blockBytes, int subBlockBytes, int populateOnRead, int populateOnWrite) {}
