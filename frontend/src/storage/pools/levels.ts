import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../../api/client';
import { count } from '../../ui/format/text';

export const LEVELS = ['raid1', 'raid10', 'raid5', 'raid6', 'raid0'] as const;
export type Level = (typeof LEVELS)[number];
export type RaidPlan = Schemas['RaidPlan'];
export type RaidPlans = Partial<Record<string, RaidPlan>>;

export const DESCRIPTIONS: Record<Level, string> = {
  raid1: 'Mirror: every disk holds everything.',
  raid10: 'Mirrored pairs: fast at small writes.',
  raid5: 'Parity: costs one disk, slower at small writes.',
  raid6: 'Double parity: for many or large disks.',
  raid0: 'No redundancy: all the space.',
};

/** What each level would make of these disks. */
export function useRaidPlans(disks: string[]): UseQueryResult<RaidPlans> {
  return useQuery({
    queryKey: ['raid-levels', disks],
    queryFn: () => unwrap(api.GET('/raid-levels', { params: { query: { disks } } })),
    select: (plans) => Object.fromEntries(plans.map((plan) => [plan.raid, plan])),
    placeholderData: keepPreviousData,
    refetchInterval: false,
  });
}

export function levelLabel(raid: string): string {
  return raid.replace('raid', 'RAID ');
}

/** "RAID 5", or "RAID 5 + RAID 1" for groups that differ. */
export function levelsLabel(groups: { raid: string }[]): string {
  return [...new Set(groups.map(({ raid }) => levelLabel(raid)))].join(' + ');
}

export function isRedundant(raid: string): boolean {
  return raid !== 'raid0';
}

/** What the level needs, if so many disks do not make it. */
export function unmetNeed({ isPossible, fewestDisks }: RaidPlan, disks: number): string | null {
  if (isPossible) return null;
  return disks < fewestDisks ? `at least ${count(fewestDisks, 'disk')}` : 'an even number of disks';
}

/** Redundant whenever that is possible. A rebuild of many disks is long enough to meet a second failure. */
function usualLevel(disks: number): Level {
  if (disks === 1) return 'raid0';
  if (disks <= 2) return 'raid1';
  return disks <= 5 ? 'raid5' : 'raid6';
}

/** The usual level for so many disks, or else the roomiest that survives `leastFailures` failed ones. */
export function suggestedLevel(disks: number, plans: RaidPlans = {}, leastFailures = 0): Level {
  const levels = [usualLevel(disks), 'raid6', 'raid1'] as const;
  const suffices = (plan?: RaidPlan): boolean => !!plan?.isPossible && plan.spareFailures >= leastFailures;
  return (leastFailures > 0 && levels.find((level) => suffices(plans[level]))) || levels[0];
}
