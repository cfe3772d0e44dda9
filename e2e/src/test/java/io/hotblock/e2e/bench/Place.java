package io.hotblock.e2e.bench;

/** Where a part's files lie. */
enum Place {
    /** Only the software's cost is left. */
    RAM("in RAM"),
    DEVICE("on the device");

    final String words;

    Place(String words) {
        this.words = words;
    }
}
