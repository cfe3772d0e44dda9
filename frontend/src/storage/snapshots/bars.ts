interface Taken {
  createdAt: string;
  uniqueBytes: number;
}

/** Both ends belong to it. */
export interface Period {
  fromMs: number;
  toMs: number;
}

/** Snapshots that follow each other, and the sum of what each holds alone. */
export interface Bar<Snapshot> extends Period {
  snapshots: Snapshot[];
  bytes: number;
}

/**
 * At most `most` bars, for snapshots from the oldest. Bars are counted off, not spread by time: retention keeps hours
 * beside months, which would crowd all that is recent into the last one.
 */
export function barsOf<Snapshot extends Taken>(snapshots: Snapshot[], most: number): Bar<Snapshot>[] {
  const each = Math.max(1, Math.ceil(snapshots.length / most));
  return Array.from({ length: Math.ceil(snapshots.length / each) }, (_, index) => {
    const part = snapshots.slice(index * each, (index + 1) * each);
    // The clock may have been set back between two of them.
    const times = part.map(({ createdAt }) => Date.parse(createdAt));
    const bytes = part.reduce((sum, { uniqueBytes }) => sum + uniqueBytes, 0);
    return { snapshots: part, bytes, fromMs: Math.min(...times), toMs: Math.max(...times) };
  });
}

export function isWithin({ fromMs, toMs }: Period, { createdAt }: Taken): boolean {
  const ms = Date.parse(createdAt);
  return fromMs <= ms && ms <= toMs;
}

/** Of a step, for the last label. */
const LEAST_ROOM = 0.75;

/** Which of `bars` bars get a label: at most `most`, at even steps from the first, and none that would crowd the end. */
export function labelled(bars: number, most: number): number[] {
  const step = Math.ceil(bars / most);
  return Array.from({ length: Math.floor(bars / step + 1 - LEAST_ROOM) || 0 }, (_, index) => index * step);
}
