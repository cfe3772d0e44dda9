import { Checkbox, type CheckboxProps, Stack, Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { ActionButton } from '../../ui/actions';
import type { OpenDialog } from '../../ui/Dialog';
import { FormDialog } from '../../ui/FormDialog';
import { Notice } from '../../ui/Notice';
import { notifyDone } from '../../ui/notify';

export function TakeOverCheckbox(props: CheckboxProps): ReactNode {
  return (
    <Checkbox
      label="Take it over if another client holds it"
      description="That client is cut off from Ceph, and its hosts lose the disk. It takes a few seconds."
      {...props}
    />
  );
}

export function LockLostNotice({ disk, open }: { disk: Schemas['VirtualDisk']; open: OpenDialog }): ReactNode {
  return (
    <Notice tone="bad" title="The image’s lock is lost">
      <Stack gap="xs" align="flex-start">
        <Text>{disk.error}.</Text>
        <ActionButton variant="default" onClick={() => open((close) => <TakeLockDialog disk={disk} onClose={close} />)}>
          Take the lock
        </ActionButton>
      </Stack>
    </Notice>
  );
}

function TakeLockDialog({ disk, onClose }: { disk: Schemas['VirtualDisk']; onClose: () => void }): ReactNode {
  const { name } = disk;
  const form = useForm({ initialValues: { takeOver: false } });

  async function take(body: { takeOver: boolean }): Promise<void> {
    await unwrap(
      api.POST('/virtual-disks/{name}/rbd-lock', { params: { path: { name }, header: unchanged(disk) }, body }),
    );
    notifyDone(`${name} is served here again.`);
  }

  return (
    <FormDialog title={`Take the lock of ${name}`} form={form} submitLabel="Take" onSubmit={take} onClose={onClose}>
      <Text>This appliance serves the image again, as it is now. Its cache starts empty.</Text>
      <TakeOverCheckbox data-autofocus {...form.getInputProps('takeOver', { type: 'checkbox' })} />
    </FormDialog>
  );
}
