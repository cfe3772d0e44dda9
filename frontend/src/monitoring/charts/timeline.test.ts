import { expect, test } from 'vitest';
import { timeTicks, valueTicks, withGaps } from './timeline';

test('a line breaks where points are missing, and only there', () => {
  const points = [0, 2, 10, 12].map((second) => ({ time: new Date(second * 1000).toISOString(), iops: second }));
  expect(withGaps(points, 2).map((row) => row.iops)).toEqual([0, 2, undefined, 10, 12]);
});

test('a week is ticked at local midnights, and five minutes at whole minutes', () => {
  const to = new Date(2026, 2, 31, 13, 7, 30).getTime();
  const week = timeTicks(to - 7 * 86_400_000, to).ticks.map((ms) => new Date(ms));
  expect(week.map((tick) => [tick.getDate(), tick.getHours()])).toEqual(
    [25, 26, 27, 28, 29, 30, 31].map((d) => [d, 0]),
  );
  expect(timeTicks(to - 300_000, to).ticks.map((ms) => new Date(ms).getMinutes())).toEqual([3, 4, 5, 6, 7]);
});

test('a scale is round and holds the peak', () => {
  expect(valueTicks(0)).toEqual([0, 1, 2, 3, 4]);
  expect(valueTicks(950)).toEqual([0, 250, 500, 750, 1000]);
  expect(valueTicks(10_001)).toEqual([0, 5000, 10_000, 15_000]);
});
