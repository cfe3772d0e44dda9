import { Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { formatBytes, parseRate } from '../../ui/format/size';
import { formatDuration } from '../../ui/format/time';
import { FormDialog } from '../../ui/FormDialog';
import { SizeInput } from '../../ui/SizeInput';
import type { Range } from './pins';
import { rangeErrors, rangeOf, WHOLE_DISK } from './rangeForm';
import { RateInput } from './RateInput';

interface Props {
  title: string;
  submitLabel: string;
  diskBytes: number;
  /** What loading does here. */
  children: ReactNode;
  /** Shown if the range has more than `roomBytes`. */
  tooLarge: ReactNode;
  roomBytes: number;
  onSubmit: (range: Range, bytesPerSecond?: number) => Promise<void>;
  onClose: () => void;
}

/** Asks for a range to copy to the SSDs, and how fast. */
export function LoadDialog({ diskBytes, children, tooLarge, roomBytes, onSubmit, ...dialog }: Props): ReactNode {
  const form = useForm({ initialValues: WHOLE_DISK, validate: (values) => rangeErrors(values, diskBytes) });
  const valid = Object.keys(rangeErrors(form.values, diskBytes)).length === 0;
  const range = rangeOf(form.values, diskBytes);
  const rate = parseRate(form.values.bytesPerSecond).bytes;
  const amount =
    range.lengthBytes === diskBytes
      ? `The whole disk, ${formatBytes(diskBytes)}`
      : `${formatBytes(range.lengthBytes)} to load`;
  const status = valid && (
    <Text size="xs" c="dimmed">
      {amount}
      {rate && `: ${formatDuration(range.lengthBytes / rate)} at this rate`}
    </Text>
  );
  return (
    <FormDialog {...dialog} form={form} status={status} onSubmit={() => onSubmit(range, rate)}>
      <Text c="dimmed">{children}</Text>
      <SizeInput
        label="Start"
        placeholder="The first byte"
        description="Where the range starts, such as 20 GiB."
        data-autofocus
        {...form.getInputProps('offsetBytes')}
      />
      <SizeInput label="Length" placeholder="To the end" {...form.getInputProps('lengthBytes')} />
      <RateInput {...form.getInputProps('bytesPerSecond')} />
      {valid && range.lengthBytes > roomBytes && tooLarge}
    </FormDialog>
  );
}
