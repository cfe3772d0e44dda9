import { NativeSelect, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { diskName } from '../../storage/disks/DiskName';
import type { Disk } from '../../storage/disks/disks';
import { FormDialog } from '../../ui/FormDialog';
import { parseFigure } from './figure';
import type { Health } from './health';

const UNITS = [
  { value: 'terabytesWritten', label: 'Terabytes written (TBW)' },
  { value: 'driveWritesPerDay', label: 'Drive writes per day (DWPD)' },
  { value: 'none', label: 'Not stated: infer it from wear' },
];

interface Props {
  disk: Disk;
  health: Health;
  onClose: () => void;
}

export function RatingDialog({ disk, health, onClose }: Props): ReactNode {
  const stated = health.endurance?.stated;
  const form = useForm({
    initialValues: {
      unit: stated?.driveWritesPerDay ? 'driveWritesPerDay' : 'terabytesWritten',
      amount: String(stated?.driveWritesPerDay ?? stated?.terabytesWritten ?? ''),
      years: String(stated?.years ?? 5),
    },
    validate: {
      amount: (text, { unit }) => (unit === 'none' || parseFigure(text) ? null : 'Enter a number above zero.'),
      years: (text, { unit }) =>
        unit !== 'driveWritesPerDay' || Number.isInteger(parseFigure(text)) ? null : 'Enter a whole number.',
    },
  });

  function save({ unit, amount, years }: typeof form.values): Promise<unknown> {
    const params = { path: { id: disk.id }, header: unchanged(health) };
    if (unit === 'none') return unwrap(api.DELETE('/disks/{id}/rating', { params }));
    const body =
      unit === 'terabytesWritten'
        ? { terabytesWritten: parseFigure(amount) }
        : { driveWritesPerDay: parseFigure(amount), years: parseFigure(years) };
    return unwrap(api.PUT('/disks/{id}/rating', { params, body }));
  }

  return (
    <FormDialog
      title={`Rating of ${diskName(disk)}`}
      submitLabel="Save"
      form={form}
      fields={{ terabytesWritten: 'amount', driveWritesPerDay: 'amount' }}
      onSubmit={save}
      onClose={onClose}
    >
      <NativeSelect label="The data sheet gives" data={UNITS} {...form.getInputProps('unit')} />
      {form.values.unit !== 'none' && (
        <TextInput
          label="Amount"
          description="For the whole drive."
          inputMode="decimal"
          autoComplete="off"
          data-autofocus
          {...form.getInputProps('amount')}
        />
      )}
      {form.values.unit === 'driveWritesPerDay' && (
        <TextInput label="Years of warranty" inputMode="numeric" autoComplete="off" {...form.getInputProps('years')} />
      )}
    </FormDialog>
  );
}
