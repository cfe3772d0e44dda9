import { Checkbox, Stack, Text, TextInput } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { useDisks } from '../../api/queries';
import { LicenseOffer } from '../cache/LicenseOffer';
import { DiskChoice } from '../../storage/disks/DiskChoice';
import { consentError, toWipe, WipeConsent } from '../../storage/disks/WipeConsent';
import { parseSize } from '../../ui/format/size';
import { SsdWarnings } from '../../monitoring/health/SsdWarnings';
import { FormDialog } from '../../ui/FormDialog';
import { SizeInput } from '../../ui/SizeInput';
import { freeName, notAnSsd, type SharedCache } from './sharedCaches';

interface Props {
  existing: SharedCache[];
  onClose: () => void;
}

export function CreateSharedCacheDialog({ existing, onClose }: Props): ReactNode {
  const disks = useDisks().data ?? [];
  const form = useForm({
    initialValues: {
      name: freeName(existing),
      disks: [] as string[],
      mirror: false,
      sizeBytes: '',
      wipeAgreed: [] as string[],
    },
    validate: {
      name: isNotEmpty('Enter a name.'),
      disks: isNotEmpty('Select at least one SSD.'),
      sizeBytes: (text) => (text.trim() ? parseSize(text).error : null),
      wipeAgreed: (agreed, values) => consentError(toWipe(disks, values.disks), agreed),
    },
  });
  const doomed = toWipe(disks, form.values.disks);

  function create({ name, disks, mirror, sizeBytes }: typeof form.values): Promise<unknown> {
    const body = { name: name.trim(), disks, mirror, sizeBytes: parseSize(sizeBytes).bytes, wipe: doomed.length > 0 };
    return unwrap(api.POST('/shared-caches', { body }));
  }

  return (
    <FormDialog
      title="Create shared cache"
      size={720}
      submitLabel="Create"
      form={form}
      onSubmit={create}
      onClose={onClose}
    >
      <LicenseOffer />
      <TextInput label="Name" autoComplete="off" data-autofocus {...form.getInputProps('name')} />
      <Stack gap={6}>
        <Text fw={560}>SSDs</Text>
        <DiskChoice
          label="Unused disks"
          disks={disks.filter(({ id, usedBy }) => !usedBy || form.values.disks.includes(id))}
          selected={form.values.disks}
          onChange={(ids) => form.setFieldValue('disks', ids)}
          unfit={notAnSsd}
          error={form.errors.disks}
        />
      </Stack>
      <Checkbox
        label="Mirror the SSDs"
        description="In pairs, for half the capacity. Write-back is safe only with it."
        {...form.getInputProps('mirror', { type: 'checkbox' })}
      />
      <SizeInput
        label="Size"
        placeholder="The whole SSDs"
        description="Each SSD counts as the smallest. A smaller size is spread evenly over them."
        {...form.getInputProps('sizeBytes')}
      />
      <SsdWarnings disks={form.values.disks} mirror={form.values.mirror} />
      <WipeConsent doomed={doomed} {...form.getInputProps('wipeAgreed')} />
    </FormDialog>
  );
}
