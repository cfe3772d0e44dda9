import { Checkbox, Divider, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { ExportFields } from '../../hosts/ExportFields';
import { exportValues } from '../../hosts/exportForm';
import { FormDialog } from '../../ui/FormDialog';
import { roomiest } from '../pools/pools';
import { createVirtualDisk } from './create';
import { createErrors, createRequest, type CreateValues, isAdoptable } from './createForm';
import { SourceFields } from './SourceFields';

interface Props {
  pools: Schemas['Pool'][];
  disks: Schemas['Disk'][];
  onClose: () => void;
}

export function CreateDialog({ pools, disks, onClose }: Props): ReactNode {
  const adoptable = disks.filter(isAdoptable);
  const form = useForm<CreateValues>({
    initialValues: {
      name: '',
      // Never adoption by default: it would hand a disk meant for a pool to hosts.
      source: 'pool',
      pool: roomiest(pools)?.name ?? '',
      sizeBytes: '',
      thin: false,
      skipDefaultCache: false,
      adoptDisk: '',
      rbd: { config: '/etc/ceph/ceph.conf', user: '', pool: '', image: '', takeOver: false },
      exclusive: false,
      exported: true,
      ...exportValues(),
    },
    validate: (values) => createErrors(values, pools),
  });

  return (
    <FormDialog
      title="Create a virtual disk"
      size={600}
      form={form}
      submitLabel="Create"
      submitDisabled={form.values.source !== 'rbd' && (form.values.source === 'pool' ? pools : adoptable).length === 0}
      onSubmit={(values) => createVirtualDisk(createRequest(values), values)}
      onClose={onClose}
    >
      <TextInput
        label="Name"
        description="Letters, digits, dots, hyphens and underscores. Hosts see it, even after a rename."
        autoComplete="off"
        spellCheck={false}
        data-autofocus
        {...form.getInputProps('name')}
      />
      <SourceFields form={form} pools={pools} adoptable={adoptable} />
      <Divider color="var(--hb-line)" />
      <Checkbox label="Export it" {...form.getInputProps('exported', { type: 'checkbox' })} />
      {form.values.exported && <ExportFields form={form} />}
    </FormDialog>
  );
}
