import { NativeSelect, Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import type { Edited } from '../api/conditions';
import { Dialog, useReturnFocus } from '../ui/Dialog';
import { FormDialog } from '../ui/FormDialog';
import { Loading } from '../ui/Loaded';
import { Notice } from '../ui/Notice';
import { notifyDone } from '../ui/notify';
import { ExportFields } from './ExportFields';
import { exportErrors, exportRequest, exportValues } from './exportForm';
import { type Export, saveExport, useExportToEdit } from './exports';

const WIDTH = 600;

interface Props {
  /** The virtual disk's name, or several to choose from. */
  subject: string | string[];
  /** Whether that virtual disk has an export. */
  exists?: boolean;
  onClose: () => void;
}

export function ExportDialog({ subject, exists, onClose }: Props): ReactNode {
  return exists && typeof subject === 'string' ? (
    <ExistingExport name={subject} onClose={onClose} />
  ) : (
    <ExportEditor subject={subject} onClose={onClose} />
  );
}

function ExistingExport({ name, onClose }: { name: string; onClose: () => void }): ReactNode {
  // The editor replaces the dialog that waits for it, and so does not know what opened that.
  useReturnFocus();
  const { data, error } = useExportToEdit(name);
  if (data) return <ExportEditor subject={name} edited={data} onClose={onClose} />;
  return (
    <Dialog title={`Edit the export of ${name}`} size={WIDTH} onClose={onClose}>
      {error ? <Notice tone="bad">{error.message}</Notice> : <Loading />}
    </Dialog>
  );
}

function ExportEditor({ subject, edited, onClose }: Props & { edited?: Edited<Export> }): ReactNode {
  const existing = edited?.value;
  const choosing = typeof subject !== 'string';
  const form = useForm({
    initialValues: { name: choosing ? (subject[0] ?? '') : subject, ...exportValues(existing) },
    validate: (values) => exportErrors(values, existing),
  });
  const title = choosing ? 'Export a virtual disk' : `${existing ? 'Edit the export of' : 'Export'} ${subject}`;
  return (
    <FormDialog
      title={title}
      size={WIDTH}
      form={form}
      submitLabel={existing ? 'Save' : 'Export'}
      onSubmit={async (values) => {
        await saveExport(values.name, exportRequest(values), edited?.unchanged);
        notifyDone(existing ? `The export of ${values.name} is saved.` : `${values.name} is exported.`);
      }}
      onClose={onClose}
    >
      {existing && (
        <Text c="dimmed">A change applies at once: a connected host that is no longer allowed is disconnected.</Text>
      )}
      {choosing && <NativeSelect label="Virtual disk" data={subject} {...form.getInputProps('name')} />}
      <ExportFields form={form} existing={existing} />
    </FormDialog>
  );
}
