import { expect, test } from 'vitest';
import { heatLevel, hotSet, regionsOf } from './heat';

const region = (readIops: number, cachedBytes = 0) => ({ readIops, writeIops: 0, cachedBytes });

test('the hot set is the fewest regions that get the share, and the last region may be short', () => {
  const regions = regionsOf({ regionBytes: 100, regions: [region(10), region(60, 100), region(30, 20)] }, 250);
  expect(hotSet(regions, 0.8)).toEqual({ sizeBytes: 150, iops: 90, cachedBytes: 120 });
});

test('a rate that has all but faded is idle', () => {
  expect(hotSet(regionsOf({ regionBytes: 100, regions: [region(1e-6)] }, 100), 0.8)).toBeNull();
});

test('any activity shows, however far below the peak', () => {
  expect([0, 0.02, 300, 1000].map((iops) => heatLevel(iops, 1000))).toEqual([0, 1, 4, 5]);
});
