import { formatBytes } from '../../ui/format/size';
import { formatNumber } from '../../ui/format/text';
import type { Point } from './activity';

/** Stands for a figure that was not measured. */
export const NO_FIGURE = '–';

const THREE_DIGITS = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

export function totalIops(point: Point): number {
  return point.readIops + point.writeIops;
}

/** Over reads and writes together, or null if there were none. */
export function meanLatencyMicros(point: Point): number | null {
  const iops = totalIops(point);
  if (iops === 0) return null;
  return ((point.readLatencyMicros ?? 0) * point.readIops + (point.writeLatencyMicros ?? 0) * point.writeIops) / iops;
}

export function formatIops(iops: number): string {
  return iops < 10 ? String(Number(iops.toFixed(2))) : formatNumber(iops);
}

export function formatRate(bytesPerSecond: number): string {
  return `${formatBytes(Math.round(bytesPerSecond))}/s`;
}

export function formatLatency(micros: number): string {
  if (micros < 999.5) return `${THREE_DIGITS.format(micros)} µs`;
  return micros < 999_500 ? `${THREE_DIGITS.format(micros / 1e3)} ms` : `${THREE_DIGITS.format(micros / 1e6)} s`;
}

/** Says 0% and 100% only when they are exact. */
export function formatPercent(ratio: number): string {
  if (ratio > 0 && ratio < 0.005) return '<1%';
  return ratio >= 0.995 && ratio < 1 ? '>99%' : `${Math.round(ratio * 100)}%`;
}

export function formatHitRatio(point: Point | undefined): string {
  return point?.hitRatio == null ? NO_FIGURE : formatPercent(point.hitRatio);
}
