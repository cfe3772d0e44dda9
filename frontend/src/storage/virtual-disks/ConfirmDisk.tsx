import { Stack, Text, TextInput } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { useDisks } from '../../api/queries';
import { ActionButton } from '../../ui/actions';
import type { OpenDialog } from '../../ui/Dialog';
import { FormDialog } from '../../ui/FormDialog';
import { Notice } from '../../ui/Notice';
import { notifyDone } from '../../ui/notify';

type VirtualDisk = Schemas['VirtualDisk'];

export function UnknownDiskNotice({ disk, open }: { disk: VirtualDisk; open: OpenDialog }): ReactNode {
  const path = useDisks().data?.find(({ id }) => id === disk.adoptDisk)?.path ?? '';
  return (
    <Notice tone="bad" title="Its disk is not as Hotblock left it">
      <Stack gap="xs" align="flex-start">
        <Text>{disk.error}</Text>
        <ActionButton
          variant="default"
          onClick={() => open((close) => <ConfirmDiskDialog disk={disk} path={path} onClose={close} />)}
        >
          Confirm the disk
        </ActionButton>
      </Stack>
    </Notice>
  );
}

function ConfirmDiskDialog(props: { disk: VirtualDisk; path: string; onClose: () => void }): ReactNode {
  const { disk, onClose } = props;
  const { name } = disk;
  const form = useForm({ initialValues: { path: props.path }, validate: { path: isNotEmpty('Enter a path.') } });

  async function confirm({ path }: { path: string }): Promise<void> {
    const params = { path: { name }, header: unchanged(disk) };
    await unwrap(api.POST('/virtual-disks/{name}/disk-confirmation', { params, body: { path: path.trim() } }));
    notifyDone(`The disk of ${name} is confirmed.`);
  }

  return (
    <FormDialog
      title={`Confirm the disk of ${name}`}
      form={form}
      submitLabel="Confirm"
      danger
      onSubmit={confirm}
      onClose={onClose}
    >
      <Notice tone="warning">
        Hotblock serves this disk as it is now, and writes any dirty data of the cache to it. If it is the wrong disk,
        that damages it.
      </Notice>
      <TextInput
        label="Path of the disk"
        autoComplete="off"
        spellCheck={false}
        data-autofocus
        {...form.getInputProps('path')}
      />
    </FormDialog>
  );
}
