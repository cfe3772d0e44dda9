import type { UseFormReturnType } from '@mantine/form';
import { parseRate, parseSize, RATE_ERROR, sizeText } from '../../ui/format/size';
import { freeName, type SharedCache } from '../shared-caches/sharedCaches';
import type { Cache, CacheRequest, Preview } from './queries';

/** What the dialog edits. Names are the API's, so that a refusal finds its field. */
export interface CacheValues {
  enabled: boolean;
  ioType: string;
  /** A threshold is text while it is being typed. */
  custom: { blockBytes: string; subBlockBytes: string; populateOnRead: string; populateOnWrite: string };
  /** `OWN`, `NEW_SHARED`, or the name of a shared cache. */
  sharedCache: string;
  /** Its name. */
  newSharedCache: string;
  minShareBytes: string;
  maxShareBytes: string;
  disks: string[];
  sizeBytes: string;
  sequentialBypassBytes: string;
  wipe: boolean;
  mode: Cache['mode'];
  mirror: boolean;
  acceptUnprotected: boolean;
  dirtyLimitPercent: string;
  writeBackBytesPerSecond: string;
  wearBudgetBytesPerDay: string;
}

export type CacheForm = UseFormReturnType<CacheValues>;

export const CUSTOM = 'custom';
// Neither can be a name.
export const OWN = '(own)';
export const NEW_SHARED = '(new)';

const NAME = /^[A-Za-z0-9][\w.-]{0,62}$/;
const UNNAMED = 'unnamed';
const ADAPTIVE = 'adaptive';
const DEFAULT_DIRTY_LIMIT_PERCENT = 50;
const MAX_DIRTY_LIMIT_PERCENT = 90;
const FIRST_CUSTOM = { blockBytes: 2 << 20, subBlockBytes: 16 << 10, populateOnRead: 2, populateOnWrite: 2 };

const optionalSize = (bytes?: number | null): string => (bytes ? sizeText(bytes) : '');

/** The SSD with the ID `replacing` is left out. */
export function valuesOf(cache: Cache | null, shared: SharedCache[], replacing?: string): CacheValues {
  const own = cache?.sharedCache ? null : cache;
  return {
    ...settingsOf(cache, cache?.ioType === ADAPTIVE ? undefined : cache?.geometry),
    newSharedCache: freeName(shared),
    disks: own?.disks.filter((id) => id !== replacing) ?? [],
    sizeBytes: optionalSize(own?.sizeBytes),
  };
}

/** For a pool's default cache. Without one, the first shared cache is offered. */
export function valuesOfDefault(request: CacheRequest | null | undefined, shared: SharedCache[]): CacheValues {
  const values = { ...valuesOf(null, shared), ...settingsOf(request ?? null, request?.custom), enabled: true };
  const { acceptUnprotected } = values;
  return { ...withSharing(values, request?.sharedCache ?? shared[0]?.name ?? '', shared), acceptUnprotected };
}

type Settings = Omit<CacheValues, 'newSharedCache' | 'disks' | 'sizeBytes'>;

function settingsOf(cache: CacheRequest | null, custom?: CacheRequest['custom']): Settings {
  const geometry = custom ?? FIRST_CUSTOM;
  return {
    enabled: cache !== null,
    ioType: cache?.ioType ?? ADAPTIVE,
    custom: {
      blockBytes: String(geometry.blockBytes),
      subBlockBytes: String(geometry.subBlockBytes),
      populateOnRead: String(geometry.populateOnRead),
      populateOnWrite: String(geometry.populateOnWrite),
    },
    sharedCache: cache?.sharedCache ?? OWN,
    minShareBytes: optionalSize(cache?.minShareBytes),
    maxShareBytes: optionalSize(cache?.maxShareBytes),
    sequentialBypassBytes: optionalSize(cache?.sequentialBypassBytes),
    wipe: false,
    mode: cache?.mode ?? 'write-through',
    mirror: cache?.mirror ?? false,
    acceptUnprotected: cache?.acceptUnprotected ?? false,
    dirtyLimitPercent: String(cache?.dirtyLimitPercent ?? DEFAULT_DIRTY_LIMIT_PERCENT),
    writeBackBytesPerSecond: cache?.writeBackBytesPerSecond ? `${sizeText(cache.writeBackBytesPerSecond)}/s` : '',
    wearBudgetBytesPerDay: cache?.wearBudgetBytesPerDay === 0 ? 'None' : optionalSize(cache?.wearBudgetBytesPerDay),
  };
}

export interface Advised {
  ioType: string;
  cacheBytes: number;
  writesBack?: boolean;
}

export function withAdvice(values: CacheValues, advised?: Advised): CacheValues {
  if (!advised) return values;
  const mode = advised.writesBack && { mode: 'write-back' as const, mirror: values.mirror || !joinsShared(values) };
  return withAdvisedSize({ ...values, ...mode, enabled: true, ioType: advised.ioType }, advised);
}

/** A share has no size of its own, so there the advice becomes its minimum, and a lower maximum makes way. */
export function withAdvisedSize(values: CacheValues, advised?: Advised): CacheValues {
  if (!advised) return values;
  const size = sizeText(advised.cacheBytes);
  if (values.sharedCache === OWN) return { ...values, sizeBytes: size };
  const isCramped = (parseSize(values.maxShareBytes).bytes ?? Infinity) < advised.cacheBytes;
  return { ...values, sizeBytes: '', minShareBytes: size, maxShareBytes: isCramped ? size : values.maxShareBytes };
}

/** Whether the cache is to be on a shared cache that exists, which has settled its SSDs, its size and its mirror. */
export function joinsShared({ sharedCache }: CacheValues): boolean {
  return sharedCache !== OWN && sharedCache !== NEW_SHARED;
}

export function withSharing(values: CacheValues, sharedCache: string, shared: SharedCache[]): CacheValues {
  const joined = shared.find(({ name }) => name === sharedCache);
  const mirror = joined?.mirror ?? (joinsShared(values) ? values.mode === 'write-back' : values.mirror);
  return { ...values, sharedCache, mirror, wipe: false, acceptUnprotected: false };
}

export function isUnprotected({ mode, mirror }: CacheValues): boolean {
  return mode === 'write-back' && !mirror;
}

function dirtyLimit(text: string): number | undefined {
  const percent = Number(/^(\d+)\s*%?$/.exec(text.trim())?.[1]);
  return percent >= 1 && percent <= MAX_DIRTY_LIMIT_PERCENT ? percent : undefined;
}

/** Nothing leaves it to the SSDs' ratings, and 0 is no limit. */
function wearBudget(text: string): { bytes?: number; error?: string } {
  const size = text.replace(/(\/|\ba\b|\bper\b)\s*d(ay)?\s*$/i, '').trim();
  if (size === '') return {};
  return /^(0|none|off)$/i.test(size) ? { bytes: 0 } : parseSize(size);
}

function threshold(text: string): number | undefined {
  return /^\d+$/.test(text.trim()) && Number(text) <= 255 ? Number(text) : undefined;
}

function newName(values: CacheValues): string | undefined {
  return NAME.exec(values.newSharedCache.trim())?.[0];
}

function boundsCross(values: CacheValues): boolean {
  return (parseSize(values.minShareBytes).bytes ?? 0) > (parseSize(values.maxShareBytes).bytes ?? Infinity);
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
  const sizes = [
    ...(joinsShared(values) ? [] : (['sizeBytes'] as const)),
    ...(values.sharedCache === OWN ? [] : (['minShareBytes', 'maxShareBytes'] as const)),
    'sequentialBypassBytes' as const,
  ];
  if (values.sharedCache === NEW_SHARED && !newName(values)) {
    errors.newSharedCache =
      'Use up to 63 letters, digits, dots, underscores and hyphens, starting with a letter or digit.';
  }
  if (values.sharedCache !== OWN && boundsCross(values)) errors.minShareBytes = 'This is more than the maximum.';
  for (const field of sizes) {
    const { error } = parseSize(values[field]);
    if (error && values[field].trim() !== '') errors[field] = error;
  }
  const budget = wearBudget(values.wearBudgetBytesPerDay);
  if (budget.error) errors.wearBudgetBytesPerDay = budget.error;
  if (values.mode !== 'write-back') return errors;
  if (!dirtyLimit(values.dirtyLimitPercent)) errors.dirtyLimitPercent = `Enter 1 to ${MAX_DIRTY_LIMIT_PERCENT}.`;
  if (values.writeBackBytesPerSecond.trim() !== '' && parseRate(values.writeBackBytesPerSecond).error) {
    errors.writeBackBytesPerSecond = RATE_ERROR;
  }
  return errors;
}

function placeOf(values: CacheValues): CacheRequest {
  const { sharedCache, disks, mirror, wipe } = values;
  const ssds = { disks, sizeBytes: parseSize(values.sizeBytes).bytes, mirror, wipe };
  if (sharedCache === OWN) return ssds;
  const bounds = {
    minShareBytes: boundsCross(values) ? undefined : parseSize(values.minShareBytes).bytes,
    maxShareBytes: parseSize(values.maxShareBytes).bytes,
  };
  return joinsShared(values)
    ? { sharedCache, ...bounds }
    : { newSharedCache: newName(values) ?? UNNAMED, ...ssds, ...bounds };
}

/** A field with a typing error takes its default, so that the preview goes on while one types. */
export function requestOf(values: CacheValues): CacheRequest {
  const { ioType, custom, mode } = values;
  const geometry = {
    blockBytes: Number(custom.blockBytes),
    subBlockBytes: Number(custom.subBlockBytes),
    populateOnRead: threshold(custom.populateOnRead) ?? FIRST_CUSTOM.populateOnRead,
    populateOnWrite: threshold(custom.populateOnWrite) ?? FIRST_CUSTOM.populateOnWrite,
  };
  return {
    ioType,
    custom: ioType === CUSTOM ? geometry : undefined,
    ...placeOf(values),
    sequentialBypassBytes: parseSize(values.sequentialBypassBytes).bytes,
    mode,
    acceptUnprotected: isUnprotected(values) && values.acceptUnprotected,
    dirtyLimitPercent: dirtyLimit(values.dirtyLimitPercent),
    writeBackBytesPerSecond: parseRate(values.writeBackBytesPerSecond).bytes,
    wearBudgetBytesPerDay: wearBudget(values.wearBudgetBytesPerDay).bytes,
  };
}

/** The first of the preview's refusals that belong beside `field`. */
export function refusalOf(preview: Preview | undefined, field: string): string | undefined {
  return preview?.refusals.find((refusal) => refusal.field === field)?.detail;
}
