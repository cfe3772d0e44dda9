import { TextInput, type TextInputProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatBinaryBytes, formatBytes, parseSize } from './format/size';
import { count } from './format/text';

/** Holds the text as typed, and shows how `parseSize` understands it. Until it does, it shows `description`. */
export function SizeInput({ description, ...props }: TextInputProps): ReactNode {
  const { bytes } = parseSize(String(props.value ?? ''));
  const understood = bytes && `= ${formatBytes(bytes)} = ${formatBinaryBytes(bytes)} = ${count(bytes, 'byte')}`;
  return (
    <TextInput
      autoComplete="off"
      spellCheck={false}
      maxLength={40}
      description={understood ?? description ?? 'Such as 500 GB or 1.5 TiB.'}
      {...props}
    />
  );
}
