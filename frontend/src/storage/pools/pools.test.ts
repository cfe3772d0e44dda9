import { expect, test } from 'vitest';
import type { Disk } from '../disks/disks';
import { levelsLabel, type RaidPlan, type RaidPlans, suggestedLevel } from './levels';
import { describeForecast, describeReach, describeRepair, type Pool, type PoolGroup, removalObstacle } from './pools';

function poolOf(...groups: Partial<PoolGroup>[]): Pool {
  const usual = { raid: 'raid1', state: 'online', memberBytes: 100 };
  return { state: 'online', groups: groups.map((group, index) => ({ id: index + 1, ...usual, ...group })) } as Pool;
}

function plansOf(spareFailures: Record<string, number>): RaidPlans {
  return Object.fromEntries(
    Object.entries(spareFailures).map(([raid, spareFailures]) => [
      raid,
      { isPossible: true, spareFailures } as RaidPlan,
    ]),
  );
}

test('a new group is suggested a level that does not weaken its pool', () => {
  const ofFour = plansOf({ raid1: 3, raid5: 1, raid6: 2 });
  expect([0, 1, 2, 3, 4].map((least) => suggestedLevel(4, ofFour, least))).toEqual([
    'raid5',
    'raid5',
    'raid6',
    'raid1',
    'raid5',
  ]);
  expect(suggestedLevel(3, plansOf({ raid1: 2, raid5: 1 }), 2)).toBe('raid1');
  expect(suggestedLevel(1, plansOf({ raid0: 0 }), 1)).toBe('raid0');
});

test('a level is named once, however many groups have it', () => {
  expect(levelsLabel(poolOf({}, { raid: 'raid6' }, {}).groups)).toBe('RAID 1 + RAID 6');
});

test('the repair that is advised is that of the groups that ail', () => {
  expect(describeRepair(poolOf({ raid: 'raid0' }, { state: 'degraded' }))).toMatch(/^Hosts are still served.*back\.$/);
  expect(describeRepair(poolOf({}, { raid: 'raid0', state: 'degraded' }))).toMatch(/^RAID 0 has no other copy/);
  expect(describeRepair(poolOf({ state: 'degraded' }, { raid: 'raid0', state: 'degraded' }))).toMatch(
    /Replace.*RAID 0/,
  );
});

test('a spare is measured against each group that could take it', () => {
  const pool = poolOf({}, { memberBytes: 200 }, { raid: 'raid0', memberBytes: 300 });
  expect([99, 100, 200].map((sizeBytes) => describeReach(pool, { sizeBytes } as Disk))).toEqual([
    'Too small for groups 1, 2.',
    'Too small for group 2.',
    undefined,
  ]);
});

test('groups leave one at a time, and the last one stays', () => {
  expect(removalObstacle(poolOf({}))).toMatch(/only group/);
  expect(removalObstacle(poolOf({}, { removalProgress: 0 }))).toBe('Group 2 is being removed.');
  expect(removalObstacle(poolOf({}, {}))).toBeUndefined();
});

test('only an overcommitted pool has a forecast', () => {
  const forecast = (pool: Partial<Pool>): string | null =>
    describeForecast({ overcommitted: true, freeBytes: 1, ...pool } as Pool);
  expect(forecast({ overcommitted: false })).toBeNull();
  expect(forecast({})).toMatch(/^None/);
  expect(forecast({ daysUntilFull: 1 })).toMatch(/within a day/);
  expect(forecast({ daysUntilFull: 9 })).toMatch(/within 9 days/);
  expect(forecast({ daysUntilFull: 0, freeBytes: 0 })).toBe('It is full.');
});
