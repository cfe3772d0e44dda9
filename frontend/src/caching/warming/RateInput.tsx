import { TextInput, type TextInputProps } from '@mantine/core';
import type { ReactNode } from 'react';

/** How fast data is loaded into a cache. */
export function RateInput(props: TextInputProps): ReactNode {
  return (
    <TextInput
      label="Rate"
      placeholder="No limit"
      description="The most to ask of the hard disks, such as 50 MB/s."
      autoComplete="off"
      maxLength={40}
      {...props}
    />
  );
}
