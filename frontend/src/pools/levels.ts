import { count } from '../format/text';

export const LEVELS = ['raid1', 'raid10', 'raid5', 'raid6', 'raid0'] as const;
export type Level = (typeof LEVELS)[number];

interface Rules {
  words: string;
  leastDisks: number;
  /** Of so many disks, how many hold data rather than copies or parity. */
  dataDisks: (disks: number) => number;
  /** How many of them may fail, whichever they are. */
  failures: (disks: number) => number;
}

export const RULES: Record<Level, Rules> = {
  raid1: { words: 'Mirror: every disk holds everything.', leastDisks: 2, dataDisks: () => 1, failures: (n) => n - 1 },
  raid10: {
    words: 'Mirrored pairs: fast at small writes.',
    leastDisks: 4,
    dataDisks: (n) => n / 2,
    failures: () => 1,
  },
  raid5: {
    words: 'Parity: costs one disk, slower at small writes.',
    leastDisks: 3,
    dataDisks: (n) => n - 1,
    failures: () => 1,
  },
  raid6: {
    words: 'Double parity: for many or large disks.',
    leastDisks: 4,
    dataDisks: (n) => n - 2,
    failures: () => 2,
  },
  raid0: { words: 'No redundancy: all the space.', leastDisks: 1, dataDisks: (n) => n, failures: () => 0 },
};

export function levelLabel(raid: string): string {
  return raid.replace('raid', 'RAID ');
}

export function isRedundant(raid: string): boolean {
  return raid !== 'raid0';
}

/** What the level needs, if so many disks do not make it. */
export function unmetNeed(level: Level, disks: number): string | null {
  const { leastDisks } = RULES[level];
  if (disks < leastDisks) return `at least ${count(leastDisks, 'disk')}`;
  return level === 'raid10' && disks % 2 === 1 ? 'an even number of disks' : null;
}

/** Redundant whenever that is possible. A rebuild of many disks is long enough to meet a second failure. */
export function suggestedLevel(disks: number): Level {
  if (disks === 1) return 'raid0';
  if (disks <= 2) return 'raid1';
  return disks <= 5 ? 'raid5' : 'raid6';
}

const sum = (sizes: number[]): number => sizes.reduce((total, size) => total + size, 0);

/** Before the pool's own overhead. */
export function usableBytes(level: Level, sizes: number[]): number {
  return isRedundant(level) ? Math.min(...sizes) * RULES[level].dataDisks(sizes.length) : sum(sizes);
}

/** What is left over of disks that are larger than the smallest. Makers' sizes differ by a little, which is no news. */
export function wastedBytes(level: Level, sizes: number[]): number {
  const smallest = Math.min(...sizes);
  const unequal = isRedundant(level) && Math.max(...sizes) > 1.01 * smallest;
  return unequal ? sum(sizes) - smallest * sizes.length : 0;
}
