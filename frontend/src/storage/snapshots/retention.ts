import type { Schemas } from '../../api/client';
import { count, formatNumber, someOf } from '../../ui/format/text';

export type Retention = Schemas['Retention'];
export type Tier = keyof Retention;
/** As number fields hold it: an empty one is text. */
export type RetentionValues = Record<Tier, number | string>;

export const SUGGESTED_RETENTION = { last: 12, daily: 7, weekly: 4, monthly: 0 };

const UNITS = { week: 7 * 24 * 60, day: 24 * 60, hour: 60, minute: 1 };

/** "Every hour", "Every 90 minutes". */
export function describeInterval(minutes: number): string {
  const [unit, length] = Object.entries(UNITS).find(([, each]) => minutes % each === 0) ?? ['minute', 1];
  return `Every ${minutes === length ? unit : count(minutes / length, unit)}`;
}

/** "the last 12, 7 daily and 4 weekly". */
export function describeRetention({ last, daily, weekly, monthly }: Retention): string {
  const periods = Object.entries({ daily, weekly, monthly }).flatMap(([tier, amount]) =>
    amount ? [`${formatNumber(amount)} ${tier}`] : [],
  );
  return someOf(last ? [`the last ${last === 1 ? 'one' : formatNumber(last)}`, ...periods] : periods);
}

export function retentionValues({ last, daily, weekly, monthly }: Retention): RetentionValues {
  return { last: last ?? 0, daily: daily ?? 0, weekly: weekly ?? 0, monthly: monthly ?? 0 };
}

export function retentionOf({ last, daily, weekly, monthly }: RetentionValues): Retention {
  return { last: Number(last), daily: Number(daily), weekly: Number(weekly), monthly: Number(monthly) };
}

/** Whether a change of retention may delete snapshots that are kept so far. */
export function keepsLess(before: Retention, after: Retention): boolean {
  return (Object.keys(SUGGESTED_RETENTION) as Tier[]).some((tier) => (after[tier] ?? 0) < (before[tier] ?? 0));
}
