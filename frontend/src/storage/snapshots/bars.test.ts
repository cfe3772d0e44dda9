import { expect, test } from 'vitest';
import { barsOf, isWithin, labelled } from './bars';

const hourly = (amount: number): { createdAt: string; uniqueBytes: number }[] =>
  Array.from({ length: amount }, (_, hour) => ({
    createdAt: new Date(hour * 3_600_000).toISOString(),
    uniqueBytes: hour,
  }));

test('a few snapshots have a bar each', () => {
  expect(barsOf([], 60)).toEqual([]);
  expect(barsOf(hourly(3), 60).map(({ bytes }) => bytes)).toEqual([0, 1, 2]);
});

test.each([60, 61, 1000, 3001])('each of %i snapshots is in one bar, whose period finds it again', (amount) => {
  const snapshots = hourly(amount);
  const bars = barsOf(snapshots, 60);
  expect(bars.length).toBeGreaterThan(30);
  expect(bars.length).toBeLessThanOrEqual(60);
  expect(bars.flatMap((bar) => snapshots.filter((snapshot) => isWithin(bar, snapshot)))).toEqual(snapshots);
  expect(bars.reduce((sum, { bytes }) => sum + bytes, 0)).toBe((amount * (amount - 1)) / 2);
});

test('a bar covers snapshots whose times run backwards', () => {
  expect(barsOf(hourly(3).toReversed(), 1)).toMatchObject([{ fromMs: 0, toMs: 7_200_000 }]);
});

test('labels are few, and the last has room', () => {
  expect(labelled(0, 4)).toEqual([]);
  expect(labelled(3, 4)).toEqual([0, 1, 2]);
  expect(labelled(9, 4)).toEqual([0, 3, 6]);
  expect(labelled(59, 4)).toEqual([0, 15, 30, 45]);
  expect(labelled(9, 5)).toEqual([0, 2, 4, 6]);
});
