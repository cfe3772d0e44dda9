import { Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import type { Schemas } from '../api/client';
import { absent, unchanged } from '../api/conditions';
import { FormDialog } from '../ui/FormDialog';
import { NameSelect } from '../ui/NameSelect';
import { Notice } from '../ui/Notice';
import { notifyDone } from '../ui/notify';
import { ExportFields } from './ExportFields';
import { exportErrors, exportRequest, exportValues } from './exportForm';
import { type Export, saveExport } from './exports';

type VirtualDisk = Schemas['VirtualDisk'];

interface Props {
  /** An export to edit, a virtual disk that has none, or several to choose from. */
  subject: Export | VirtualDisk | VirtualDisk[];
  onClose: () => void;
}

export function ExportDialog({ subject, onClose }: Props): ReactNode {
  const existing = 'protocols' in subject ? subject : undefined;
  const disks = 'protocols' in subject ? [] : [subject].flat();
  const choosing = Array.isArray(subject);
  const first = existing?.virtualDisk ?? disks[0]?.name ?? '';
  const form = useForm({
    initialValues: { name: first, ...exportValues(existing) },
    validate: (values) => exportErrors(values, existing),
  });
  return (
    <FormDialog
      title={choosing ? 'Export a virtual disk' : `${existing ? 'Edit the export of' : 'Export'} ${first}`}
      size={600}
      form={form}
      submitLabel={existing ? 'Save' : 'Export'}
      onSubmit={async (values) => {
        const header = existing ? unchanged(existing) : absent(disks.find((disk) => disk.name === values.name));
        await saveExport(values.name, exportRequest(values), header);
        notifyDone(existing ? `The export of ${values.name} is saved.` : `${values.name} is exported.`);
      }}
      onClose={onClose}
    >
      {existing?.secretNeeded && (
        <Notice tone="warning">
          It is closed until you enter its CHAP {existing.mutualChap ? 'secrets' : 'secret'} below. Enter what the hosts
          have, or they must be changed too.
        </Notice>
      )}
      {existing && !existing.secretNeeded && (
        <Text c="dimmed">A change applies at once: a connected host that is no longer allowed is disconnected.</Text>
      )}
      {choosing && (
        <NameSelect
          label="Virtual disk"
          names={disks.map((disk) => disk.name)}
          value={form.values.name}
          error={form.errors.name}
          onChange={(name) => form.setFieldValue('name', name)}
        />
      )}
      <ExportFields form={form} existing={existing} />
    </FormDialog>
  );
}
