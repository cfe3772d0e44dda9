import { formatBytes, parseRate, parseSize, RATE_ERROR } from '../../ui/format/size';

/** What is typed to load a part of a virtual disk. Names are the API's, so that a refusal finds its field. */
export interface RangeValues {
  offsetBytes: string;
  lengthBytes: string;
  bytesPerSecond: string;
}

export const WHOLE_DISK: RangeValues = { offsetBytes: '', lengthBytes: '', bytesPerSecond: '' };

/** Unlike a size, an offset may be zero. */
const isStart = (text: string): boolean => /^(0+([.,]0*)?\s*[a-z]*)?$/i.test(text.trim());

export function rangeOf(values: RangeValues, diskBytes: number): { offsetBytes: number; lengthBytes: number } {
  const offsetBytes = parseSize(values.offsetBytes).bytes ?? 0;
  return { offsetBytes, lengthBytes: parseSize(values.lengthBytes).bytes ?? diskBytes - offsetBytes };
}

export function rangeErrors(values: RangeValues, diskBytes: number): Partial<RangeValues> {
  const { offsetBytes, lengthBytes } = rangeOf(values, diskBytes);
  const offsetError = isStart(values.offsetBytes) ? undefined : parseSize(values.offsetBytes).error;
  if (offsetError) return { offsetBytes: offsetError };
  if (offsetBytes >= diskBytes) return { offsetBytes: `The virtual disk ends at ${formatBytes(diskBytes)}.` };
  const lengthError = values.lengthBytes.trim() === '' ? undefined : parseSize(values.lengthBytes).error;
  if (lengthError) return { lengthBytes: lengthError };
  if (offsetBytes + lengthBytes > diskBytes)
    return { lengthBytes: 'That goes past the end. Leave it empty to stop there.' };
  return rateErrors(values);
}

export function rateErrors({ bytesPerSecond }: Pick<RangeValues, 'bytesPerSecond'>): Partial<RangeValues> {
  return bytesPerSecond.trim() !== '' && parseRate(bytesPerSecond).error ? { bytesPerSecond: RATE_ERROR } : {};
}
