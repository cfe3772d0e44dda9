import { NativeSelect, Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { FormDialog } from '../ui/FormDialog';
import { notifyDone } from '../ui/notify';
import { ExportFields } from './ExportFields';
import { exportErrors, exportRequest, exportValues } from './exportForm';
import { type Export, saveExport } from './exports';

interface Props {
  /** The virtual disk's name, or several to choose from. */
  subject: string | string[];
  existing?: Export;
  onClose: () => void;
}

export function ExportDialog({ subject, existing, onClose }: Props): ReactNode {
  const choosing = typeof subject !== 'string';
  const form = useForm({
    initialValues: { name: choosing ? (subject[0] ?? '') : subject, ...exportValues(existing) },
    validate: (values) => exportErrors(values, existing),
  });
  const title = choosing ? 'Export a virtual disk' : `${existing ? 'Edit the export of' : 'Export'} ${subject}`;
  return (
    <FormDialog
      title={title}
      size={600}
      form={form}
      submitLabel={existing ? 'Save' : 'Export'}
      onSubmit={async (values) => {
        await saveExport(values.name, exportRequest(values));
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
