import { Checkbox, Divider, Fieldset, Stack, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { type ReactNode, useState } from 'react';
import { api, type Schemas, unwrap } from '../api/client';
import { ExportFields } from '../exports/ExportFields';
import { exportRequest, exportValues } from '../exports/exportForm';
import { saveExport } from '../exports/exports';
import { FormDialog } from '../ui/FormDialog';
import { Notice } from '../ui/Notice';
import { notifyDone } from '../ui/notify';
import { createErrors, createRequest, type CreateValues, isAdoptable } from './createForm';
import { SourceFields } from './SourceFields';

interface Props {
  pools: Schemas['Pool'][];
  disks: Schemas['Disk'][];
  onClose: () => void;
}

export function CreateDialog({ pools, disks, onClose }: Props): ReactNode {
  const adoptable = disks.filter(isAdoptable);
  const roomiest = pools.toSorted((a, b) => (b.freeBytes ?? 0) - (a.freeBytes ?? 0))[0];
  const form = useForm<CreateValues>({
    initialValues: {
      name: '',
      // Never adoption by default: it would hand a disk meant for a pool to hosts.
      source: 'pool',
      pool: roomiest?.name ?? '',
      sizeBytes: '',
      adoptDisk: '',
      rbd: { config: '/etc/ceph/ceph.conf', user: '', pool: '', image: '', takeOver: false },
      exclusive: false,
      exported: true,
      ...exportValues(),
    },
    validate: (values) => createErrors(values, pools),
  });
  // Creating and exporting are two requests. If the second is refused, only it is tried again.
  const [unexported, setUnexported] = useState<string | null>(null);

  async function create(values: CreateValues): Promise<void> {
    const name = unexported ?? (await unwrap(api.POST('/virtual-disks', { body: createRequest(values) }))).name;
    if (values.exported) {
      await saveExport(name, exportRequest(values)).catch((error: unknown) => {
        setUnexported(name);
        throw error;
      });
    }
    notifyDone(values.exported ? `${name} is created and exported.` : `${name} is created.`);
  }

  return (
    <FormDialog
      title="Create a virtual disk"
      size={600}
      form={form}
      submitLabel={unexported ? 'Finish' : 'Create'}
      submitDisabled={form.values.source !== 'rbd' && (form.values.source === 'pool' ? pools : adoptable).length === 0}
      onSubmit={create}
      onClose={onClose}
    >
      <Fieldset variant="unstyled" disabled={unexported !== null}>
        <Stack>
          <TextInput
            label="Name"
            description="Letters, digits, dots, hyphens and underscores. Hosts see it, and it cannot be changed."
            autoComplete="off"
            spellCheck={false}
            data-autofocus
            {...form.getInputProps('name')}
          />
          <SourceFields form={form} pools={pools} adoptable={adoptable} />
        </Stack>
      </Fieldset>
      <Divider color="var(--hb-line)" />
      {unexported && <Notice tone="warning">{unexported} is created, but not yet exported.</Notice>}
      <Checkbox label="Export it" {...form.getInputProps('exported', { type: 'checkbox' })} />
      {form.values.exported && <ExportFields form={form} />}
    </FormDialog>
  );
}
