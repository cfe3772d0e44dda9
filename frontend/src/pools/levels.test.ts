import { expect, test } from 'vitest';
import { LEVELS, RULES, suggestedLevel, unmetNeed, usableBytes, wastedBytes } from './levels';

test('with redundancy, every disk counts as the smallest', () => {
  const sizes = [100, 100, 150, 100, 100, 200];
  expect(LEVELS.map((level) => [level, usableBytes(level, sizes), RULES[level].failures(6)])).toEqual([
    ['raid1', 100, 5],
    ['raid10', 300, 1],
    ['raid5', 500, 1],
    ['raid6', 400, 2],
    ['raid0', 750, 0],
  ]);
  expect(wastedBytes('raid5', sizes)).toBe(150);
  expect(wastedBytes('raid0', sizes)).toBe(0);
  expect(wastedBytes('raid1', [1000, 1005])).toBe(0);
});

test('a level says what it needs, and the suggested one needs nothing', () => {
  expect(unmetNeed('raid6', 3)).toBe('at least 4 disks');
  expect(unmetNeed('raid10', 5)).toBe('an even number of disks');
  for (let disks = 1; disks <= 12; disks++) expect(unmetNeed(suggestedLevel(disks), disks)).toBeNull();
});
