import type { UseFormReturnType } from '@mantine/form';
import { parseSize, sizeText } from '../format/size';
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
}

export type CacheForm = UseFormReturnType<CacheValues>;

export const CUSTOM = 'custom';

const DEFAULT_IO_TYPE = 'file-system';
const FIRST_CUSTOM = { blockBytes: 2 << 20, subBlockBytes: 16 << 10, populateOnRead: 2, populateOnWrite: 2 };

export function valuesOf(cache: Cache | null): CacheValues {
  const geometry = cache?.geometry ?? FIRST_CUSTOM;
  return {
    enabled: cache !== null,
    ioType: cache?.ioType ?? DEFAULT_IO_TYPE,
    custom: {
      blockBytes: String(geometry.blockBytes),
      subBlockBytes: String(geometry.subBlockBytes),
      populateOnRead: String(geometry.populateOnRead),
      populateOnWrite: String(geometry.populateOnWrite),
    },
    disks: cache?.disks ?? [],
    sizeBytes: cache?.sizeBytes ? sizeText(cache.sizeBytes) : '',
    sequentialBypassBytes: cache?.sequentialBypassBytes ? sizeText(cache.sequentialBypassBytes) : '',
    wipe: false,
  };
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
  return errors;
}

/** A field with a typing error takes its default, so that the preview goes on while one types. */
export function requestOf(values: CacheValues): CacheRequest {
  const { ioType, custom, disks, wipe } = values;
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
  };
}

/** The first of the preview's refusals that belong beside `field`. */
export function refusalOf(preview: Preview | undefined, field: string): string | undefined {
  return preview?.refusals.find((refusal) => refusal.field === field)?.detail;
}
