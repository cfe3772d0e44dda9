import type { Schemas } from '../../api/client';
import { formatBytes, parseRate, RATE_ERROR, sizeText } from '../../ui/format/size';

type Limits = Schemas['VirtualDiskLimits'];

/** Names are the API's, so that a refusal finds its field. */
export interface LimitValues {
  limits: { iops: string; bytesPerSecond: string };
}

export function limitValues({ iops, bytesPerSecond }: Limits): LimitValues {
  return {
    limits: { iops: String(iops ?? ''), bytesPerSecond: bytesPerSecond ? `${sizeText(bytesPerSecond)}/s` : '' },
  };
}

export function limitErrors({ limits: { iops, bytesPerSecond } }: LimitValues): Record<string, string | null> {
  return {
    'limits.iops': /^([1-9]\d*)?$/.test(iops.trim()) ? null : 'Enter a whole number above 0, or nothing.',
    'limits.bytesPerSecond': bytesPerSecond.trim() !== '' && parseRate(bytesPerSecond).error ? RATE_ERROR : null,
  };
}

export function limitsOf({ limits: { iops, bytesPerSecond } }: LimitValues): Limits {
  return { iops: Number(iops) || undefined, bytesPerSecond: parseRate(bytesPerSecond).bytes };
}

/** Empty without any. */
export function limitsText({ iops, bytesPerSecond }: Limits): string {
  return [iops && `${iops} IOPS`, bytesPerSecond && `${formatBytes(bytesPerSecond)}/s`].filter(Boolean).join(' and ');
}
