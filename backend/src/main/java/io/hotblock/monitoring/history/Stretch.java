package io.hotblock.monitoring.history;

/** Steps count from 1970. Each from the first to the last had this sample. */
record Stretch(long firstStep, long lastStep, Sample sample) {}
