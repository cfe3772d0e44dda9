import type { UseFormReturnType } from '@mantine/form';
import { parseRate, parseSize, RATE_ERROR, sizeText } from '../format/size';
import type { Cache, CacheRequest, Preview } from './queries';

/** What the dialog edits. Names are the API's, so that a refusal finds its field. */
export interface CacheValues {
  enabled: boolean;
  ioType: string;
  /** A threshold is text while it is being typed. */
  custom: { blockBytes: string; subBlockBytes: string; populateOnRead: string; populateOnWrite: string };
  disks: string[];
  sizeBytes: string;
  sequentialBypassBytes: string;
  wipe: boolean;
  mode: Cache['mode'];
  mirror: boolean;
  acceptUnprotected: boolean;
  dirtyLimitPercent: string;
  writeBackBytesPerSecond: string;
}

export type CacheForm = UseFormReturnType<CacheValues>;

export const CUSTOM = 'custom';

const ADAPTIVE = 'adaptive';
const DEFAULT_DIRTY_LIMIT_PERCENT = 50;
const MAX_DIRTY_LIMIT_PERCENT = 90;
const FIRST_CUSTOM = { blockBytes: 2 << 20, subBlockBytes: 16 << 10, populateOnRead: 2, populateOnWrite: 2 };

/** The SSD with the ID `replacing` is left out. */
export function valuesOf(cache: Cache | null, replacing?: string): CacheValues {
  const geometry = cache && cache.ioType !== ADAPTIVE ? cache.geometry : FIRST_CUSTOM;
  return {
    enabled: cache !== null,
    ioType: cache?.ioType ?? ADAPTIVE,
    custom: {
      blockBytes: String(geometry.blockBytes),
      subBlockBytes: String(geometry.subBlockBytes),
      populateOnRead: String(geometry.populateOnRead),
      populateOnWrite: String(geometry.populateOnWrite),
    },
    disks: cache?.disks.filter((id) => id !== replacing) ?? [],
    sizeBytes: cache?.sizeBytes ? sizeText(cache.sizeBytes) : '',
    sequentialBypassBytes: cache?.sequentialBypassBytes ? sizeText(cache.sequentialBypassBytes) : '',
    wipe: false,
    mode: cache?.mode ?? 'write-through',
    mirror: cache?.mirror ?? false,
    acceptUnprotected: cache?.acceptUnprotected ?? false,
    dirtyLimitPercent: String(cache?.dirtyLimitPercent ?? DEFAULT_DIRTY_LIMIT_PERCENT),
    writeBackBytesPerSecond: cache?.writeBackBytesPerSecond ? `${sizeText(cache.writeBackBytesPerSecond)}/s` : '',
  };
}

export interface Advised {
  ioType: string;
  cacheBytes: number;
}

export function withAdvice(values: CacheValues, advised?: Advised): CacheValues {
  return advised
    ? { ...values, enabled: true, ioType: advised.ioType, sizeBytes: sizeText(advised.cacheBytes) }
    : values;
}

export function isUnprotected({ mode, mirror }: CacheValues): boolean {
  return mode === 'write-back' && !mirror;
}

function dirtyLimit(text: string): number | undefined {
  const percent = Number(/^(\d+)\s*%?$/.exec(text.trim())?.[1]);
  return percent >= 1 && percent <= MAX_DIRTY_LIMIT_PERCENT ? percent : undefined;
}

function threshold(text: string): number | undefined {
  return /^\d+$/.test(text.trim()) && Number(text) <= 255 ? Number(text) : undefined;
}

/** What cannot be sent as it is typed. Everything else is for the service to judge. */
export function typingErrors(values: CacheValues): Record<string, string> {
  const errors: Record<string, string> = {};
  if (!values.enabled) return errors;
  for (const field of ['populateOnRead', 'populateOnWrite'] as const) {
    if (values.ioType === CUSTOM && threshold(values.custom[field]) === undefined) {
      errors[`custom.${field}`] = 'Enter 0 to 255.';
    }
  }
  for (const field of ['sizeBytes', 'sequentialBypassBytes'] as const) {
    const { error } = parseSize(values[field]);
    if (error && values[field].trim() !== '') errors[field] = error;
  }
  if (values.mode !== 'write-back') return errors;
  if (!dirtyLimit(values.dirtyLimitPercent)) errors.dirtyLimitPercent = `Enter 1 to ${MAX_DIRTY_LIMIT_PERCENT}.`;
  if (values.writeBackBytesPerSecond.trim() !== '' && parseRate(values.writeBackBytesPerSecond).error) {
    errors.writeBackBytesPerSecond = RATE_ERROR;
  }
  return errors;
}

/** A field with a typing error takes its default, so that the preview goes on while one types. */
export function requestOf(values: CacheValues): CacheRequest {
  const { ioType, custom, disks, wipe, mode, mirror } = values;
  const geometry = {
    blockBytes: Number(custom.blockBytes),
    subBlockBytes: Number(custom.subBlockBytes),
    populateOnRead: threshold(custom.populateOnRead) ?? FIRST_CUSTOM.populateOnRead,
    populateOnWrite: threshold(custom.populateOnWrite) ?? FIRST_CUSTOM.populateOnWrite,
  };
  return {
    ioType,
    custom: ioType === CUSTOM ? geometry : undefined,
    disks,
    sizeBytes: parseSize(values.sizeBytes).bytes,
    sequentialBypassBytes: parseSize(values.sequentialBypassBytes).bytes,
    wipe,
    mode,
    mirror,
    acceptUnprotected: isUnprotected(values) && values.acceptUnprotected,
    dirtyLimitPercent: dirtyLimit(values.dirtyLimitPercent),
    writeBackBytesPerSecond: parseRate(values.writeBackBytesPerSecond).bytes,
  };
}

/** The first of the preview's refusals that belong beside `field`. */
export function refusalOf(preview: Preview | undefined, field: string): string | undefined {
  return preview?.refusals.find((refusal) => refusal.field === field)?.detail;
}
