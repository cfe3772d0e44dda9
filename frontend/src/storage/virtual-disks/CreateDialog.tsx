import { Checkbox, Divider, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { ExportFields } from '../../hosts/ExportFields';
import { exportRequest, exportValues } from '../../hosts/exportForm';
import { FormDialog } from '../../ui/FormDialog';
import { notifyDone } from '../../ui/notify';
import { roomiest } from '../pools/pools';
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
      adoptDisk: '',
      rbd: { config: '/etc/ceph/ceph.conf', user: '', pool: '', image: '', takeOver: false },
      exclusive: false,
      exported: true,
      ...exportValues(),
    },
    validate: (values) => createErrors(values, pools),
  });

  async function create(values: CreateValues): Promise<void> {
    const virtualDisk = createRequest(values);
    const { name } = await unwrap(
      values.exported
        ? api.POST('/exported-virtual-disks', { body: { virtualDisk, export: exportRequest(values) } })
        : api.POST('/virtual-disks', { body: virtualDisk }),
    );
    notifyDone(values.exported ? `${name} is created and exported.` : `${name} is created.`);
  }

  return (
    <FormDialog
      title="Create a virtual disk"
      size={600}
      form={form}
      submitLabel="Create"
      submitDisabled={form.values.source !== 'rbd' && (form.values.source === 'pool' ? pools : adoptable).length === 0}
      onSubmit={create}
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
