import { Text, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { useMatch, useNavigate } from 'react-router';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { FormDialog } from '../../ui/FormDialog';
import { notifyDone } from '../../ui/notify';
import { virtualDiskPath } from './VirtualDiskLink';

export function RenameDialog({ disk, onClose }: { disk: Schemas['VirtualDisk']; onClose: () => void }): ReactNode {
  const { name, exportName } = disk;
  const navigate = useNavigate();
  const onItsPage = useMatch('/virtual-disks/:name') !== null;
  const form = useForm({
    initialValues: { name },
    validate: { name: (typed) => (['', name].includes(typed.trim()) ? 'Enter a new name.' : null) },
  });

  async function rename(values: { name: string }): Promise<void> {
    const params = { path: { name }, header: unchanged(disk) };
    const renamed = await unwrap(api.PATCH('/virtual-disks/{name}', { params, body: { name: values.name.trim() } }));
    notifyDone(`${name} is now called ${renamed.name}.`);
    // At once, so that its page asks for nothing more under the old name.
    if (onItsPage) await navigate(virtualDiskPath(renamed.name), { replace: true, flushSync: true });
  }

  return (
    <FormDialog title={`Rename ${name}`} form={form} submitLabel="Rename" onSubmit={rename} onClose={onClose}>
      <TextInput
        label="New name"
        description="Letters, digits, dots, hyphens and underscores."
        autoComplete="off"
        spellCheck={false}
        data-autofocus
        {...form.getInputProps('name')}
      />
      <Text c="dimmed">
        Hosts notice nothing: its iSCSI target and its NBD export keep the name <b>{exportName}</b>, which no other
        virtual disk can take. Scripts and monitoring must use the new name.
      </Text>
    </FormDialog>
  );
}
