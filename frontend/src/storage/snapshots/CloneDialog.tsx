import { Checkbox, Divider, Text, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { usePools, useVirtualDisks } from '../../api/queries';
import { SkipDefaultCacheField } from '../../caching/default-cache/SkipDefaultCacheField';
import { ExportFields } from '../../hosts/ExportFields';
import { exportErrors, exportValues } from '../../hosts/exportForm';
import { formatDateTime } from '../../ui/format/time';
import { FormDialog } from '../../ui/FormDialog';
import { createVirtualDisk } from '../virtual-disks/create';
import { ThinField } from '../virtual-disks/ThinField';
import { SnapshotCaveat } from './SnapshotCaveat';
import type { Snapshot } from './snapshots';

export function CloneDialog({ snapshot, onClose }: { snapshot: Snapshot; onClose: () => void }): ReactNode {
  const { virtualDisk, createdAt } = snapshot;
  const cloneOf = { virtualDisk, snapshot: snapshot.name };
  const origin = useVirtualDisks().data?.find(({ name }) => name === virtualDisk);
  const pool = usePools().data?.find(({ name }) => name === origin?.pool);
  const form = useForm({
    initialValues: { name: '', thin: true, skipDefaultCache: false, exported: false, ...exportValues() },
    validate: (values) => ({
      ...(values.name.trim() === '' && { name: 'Enter a name.' }),
      ...(values.exported && exportErrors(values)),
    }),
  });
  return (
    <FormDialog
      title={`Clone ${snapshot.name}`}
      size={600}
      form={form}
      submitLabel="Clone"
      onSubmit={(values) =>
        createVirtualDisk(
          { name: values.name.trim(), thin: values.thin, skipDefaultCache: values.skipDefaultCache, cloneOf },
          values,
        )
      }
      onClose={onClose}
    >
      <Text c="dimmed">
        A new virtual disk in the same pool, which begins as {virtualDisk} was on {formatDateTime(createdAt)}. It is
        ready at once, and stays whole if the snapshot or {virtualDisk} is deleted.
      </Text>
      <SnapshotCaveat snapshot={snapshot} />
      <TextInput
        label="Name of the clone"
        description="Letters, digits, dots, hyphens and underscores."
        autoComplete="off"
        spellCheck={false}
        data-autofocus
        {...form.getInputProps('name')}
      />
      <ThinField {...form.getInputProps('thin', { type: 'checkbox' })} />
      <SkipDefaultCacheField pool={pool} {...form.getInputProps('skipDefaultCache', { type: 'checkbox' })} />
      <Divider color="var(--hb-line)" />
      <Checkbox
        label="Export it"
        description={`Its file systems have the same IDs as those on ${virtualDisk}, which can confuse a host that has both.`}
        {...form.getInputProps('exported', { type: 'checkbox' })}
      />
      {form.values.exported && <ExportFields form={form} />}
    </FormDialog>
  );
}
