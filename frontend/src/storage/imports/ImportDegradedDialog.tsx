import { Checkbox, Stack, Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { count } from '../../ui/format/text';
import { FormDialog } from '../../ui/FormDialog';
import { Notice } from '../../ui/Notice';
import { type FoundPool, runImport } from './imports';

export function ImportDegradedDialog({ pool, onClose }: { pool: FoundPool; onClose: () => void }): ReactNode {
  const { id, name, disks } = pool;
  const form = useForm({
    initialValues: { confirm: false },
    validate: { confirm: (confirm) => (confirm ? null : 'Confirm this to import it.') },
  });
  const found = disks.filter((disk) => disk.path).length;
  return (
    <FormDialog
      title={`Import ${name} degraded`}
      size={540}
      form={form}
      submitLabel="Import"
      danger
      onSubmit={({ confirm }) => runImport(name, { pool: id, confirm })}
      onClose={onClose}
    >
      <Text>If you can, connect the other disks and scan again instead.</Text>
      <Notice tone="warning" title={`Only ${found} of its ${count(disks.length, 'disk')} can be found`}>
        <Stack gap="xs">
          <Text>
            Hotblock cannot tell whether the pool went on without the disks that are here. If it did, they hold older
            data. The absent disks leave the pool for good, and what only they hold is lost.
          </Text>
          <Checkbox
            color="red"
            label="The disks that are here hold the newest data"
            {...form.getInputProps('confirm', { type: 'checkbox' })}
          />
        </Stack>
      </Notice>
    </FormDialog>
  );
}
