import { type Disk, disksWithIds } from '../disks/disks';
import {
  type Level,
  levelLabel,
  type RaidPlan,
  type RaidPlans,
  suggestedLevel,
  unmetNeed,
  useRaidPlans,
} from './levels';

export interface LayoutValues {
  disks: string[];
  /** Until one is chosen, it follows the disks. */
  raid: Level | '';
}

/** A new RAID group, as far as a form has it. */
export interface Layout {
  chosen: Disk[];
  level: Level;
  plans?: RaidPlans;
  /** That of the level, once the disks make it. */
  plan?: RaidPlan;
  smallestBytes: number | null;
  wastedBytes: number;
  levelError: string | null;
}

/** A level is suggested that survives `leastFailures` failed disks, if one does. */
export function useLayout(disks: Disk[], values: LayoutValues, leastFailures = 0): Layout {
  const { data: plans, isPlaceholderData } = useRaidPlans(values.disks);
  const level = values.raid || suggestedLevel(values.disks.length, plans, leastFailures);
  const chosen = disksWithIds(disks, values.disks);
  const sizes = chosen.map((disk) => disk.sizeBytes);
  const planned = plans?.[level];
  const plan = planned?.isPossible ? planned : undefined;
  // While the plans are for other disks, the service judges.
  const need = planned && !isPlaceholderData && sizes.length > 0 && unmetNeed(planned, sizes.length);
  return {
    chosen,
    level,
    plans,
    plan,
    smallestBytes: sizes.length > 0 ? Math.min(...sizes) : null,
    // Makers' sizes differ by a little, which is no news.
    wastedBytes: plan && Math.max(...sizes) > 1.01 * Math.min(...sizes) ? plan.unusedBytes : 0,
    levelError: need ? `${levelLabel(level)} needs ${need}.` : null,
  };
}
