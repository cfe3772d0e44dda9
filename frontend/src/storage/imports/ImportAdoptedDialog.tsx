import { Checkbox, Stack, Text, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { type ReactNode, useState } from 'react';
import { hasCode } from '../../api/problem';
import { formatBytes } from '../../ui/format/size';
import { FormDialog } from '../../ui/FormDialog';
import { Notice } from '../../ui/Notice';
import { EXCLUSIVE_LABEL } from '../virtual-disks/ExclusiveDialog';
import { type FoundAdopted, runImport } from './imports';

export function ImportAdoptedDialog({ found, onClose }: { found: FoundAdopted; onClose: () => void }): ReactNode {
  const { name, hasStateFile, cache } = found;
  const form = useForm({
    initialValues: {
      path: found.lastPath ?? '',
      exclusive: cache?.mode === 'write-back',
      confirm: false,
      acceptChangedDisk: false,
    },
    validate: {
      path: (path) => (path.trim() ? null : 'Enter a path.'),
      confirm: (confirm) => (confirm || hasStateFile ? null : 'Confirm this to import it.'),
    },
  });
  const [doubted, setDoubted] = useState<string>();
  const inDoubt = doubted === form.values.path.trim();

  async function run(values: typeof form.values): Promise<void> {
    const path = values.path.trim();
    const body = { ...values, adopted: found.id, path, acceptChangedDisk: inDoubt && values.acceptChangedDisk };
    await runImport(name, body).catch((error: unknown) => {
      if (hasCode(error, 'disk-changed')) {
        setDoubted(path);
        form.setFieldValue('acceptChangedDisk', false);
      }
      throw error;
    });
  }

  return (
    <FormDialog
      title={`Import ${name}`}
      size={540}
      form={form}
      submitLabel="Import"
      danger={!hasStateFile}
      onSubmit={run}
      onClose={onClose}
    >
      <TextInput
        label="Path of the disk"
        description={`It has ${formatBytes(found.sizeBytes)}, and no label to know it by. Device names can change at a restart.`}
        autoComplete="off"
        spellCheck={false}
        data-autofocus
        {...form.getInputProps('path')}
      />
      <Checkbox
        label={EXCLUSIVE_LABEL}
        description="Write-back and a warm cache after restarts need this."
        {...form.getInputProps('exclusive', { type: 'checkbox' })}
      />
      {inDoubt && (
        <Checkbox
          color="red"
          label="This is the right disk all the same"
          description="Any dirty data of the cache is written to it, which damages a wrong one."
          {...form.getInputProps('acceptChangedDisk', { type: 'checkbox' })}
        />
      )}
      {!hasStateFile && (
        <Notice tone="warning" title="Its state file is gone">
          <Stack gap="xs">
            <Text>
              Hotblock cannot tell whether the cache belongs to this disk as it is now. Clean entries are dropped.
              {cache?.mayBeDirty && ' Dirty data will be written to the disk, which ruins a wrong or changed one.'}
            </Text>
            <Checkbox
              color="red"
              label="This is the right disk, and nothing else has written to it"
              {...form.getInputProps('confirm', { type: 'checkbox' })}
            />
          </Stack>
        </Notice>
      )}
    </FormDialog>
  );
}
