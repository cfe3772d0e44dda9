import { Button, Group, NativeSelect, Stack, Text, TextInput } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import { type ReactNode, useState } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { RoleInput } from '../session/roles';
import { useUser } from '../session/session';
import { CopyBlock } from '../../ui/Copy';
import { Dialog } from '../../ui/Dialog';
import { FormDialog } from '../../ui/FormDialog';
import { Notice } from '../../ui/Notice';

const DAY_MS = 86_400_000;
const LIFETIMES = [
  { value: '7', label: 'In 7 days' },
  { value: '30', label: 'In 30 days' },
  { value: '90', label: 'In 90 days' },
  { value: '365', label: 'In a year' },
  { value: 'date', label: 'On a date' },
  { value: 'never', label: 'Never' },
];

function expiry(lifetime: string, lastDay: string): string | null {
  if (lifetime === 'never') return null;
  return lifetime === 'date' ? lastDay : new Date(Date.now() + Number(lifetime) * DAY_MS).toISOString();
}

function SecretDialog({ token, onClose }: { token: Schemas['CreatedToken']; onClose: () => void }): ReactNode {
  return (
    <Dialog title="Your new token" size={600} onClose={onClose}>
      <Stack>
        <Notice tone="warning">Copy the token “{token.name}” now. It will not be shown again.</Notice>
        <CopyBlock text={token.secret} what="token" />
        {token.role === 'replication' ? (
          <Text c="dimmed">On the appliance that is to send replicas here, enter it under Peers, with Add peer.</Text>
        ) : (
          <>
            <Text c="dimmed">To try it:</Text>
            <CopyBlock
              text={`curl -H 'Authorization: Bearer ${token.secret}' '${location.origin}/api/v1/system'`}
              what="command"
            />
          </>
        )}
        <Group justify="flex-end">
          <Button onClick={onClose}>Done</Button>
        </Group>
      </Stack>
    </Dialog>
  );
}

export function CreateTokenDialog({ forPeer, onClose }: { forPeer?: boolean; onClose: () => void }): ReactNode {
  const [created, setCreated] = useState<Schemas['CreatedToken']>();
  const own = useUser().role;
  const form = useForm({
    // A peer's token that expired would end its replication.
    initialValues: { name: '', role: forPeer ? 'replication' : own, lifetime: forPeer ? 'never' : '90', lastDay: '' },
    validate: { name: isNotEmpty('Enter a name.') },
  });
  if (created) return <SecretDialog token={created} onClose={onClose} />;
  return (
    <FormDialog
      title="Create API token"
      submitLabel="Create"
      form={form}
      fields={{ expires: form.values.lifetime === 'date' ? 'lastDay' : 'lifetime' }}
      onSubmit={async ({ name, role, lifetime, lastDay }) =>
        setCreated(await unwrap(api.POST('/tokens', { body: { name, role, expires: expiry(lifetime, lastDay) } })))
      }
      onClose={onClose}
    >
      <TextInput
        label="Name"
        description={forPeer ? 'Which appliance will use it.' : 'What it is for, such as “Prometheus”.'}
        autoComplete="off"
        data-autofocus
        {...form.getInputProps('name')}
      />
      <RoleInput forToken {...form.getInputProps('role')} />
      <Group grow align="flex-start">
        <NativeSelect label="Expires" data={LIFETIMES} {...form.getInputProps('lifetime')} />
        {form.values.lifetime === 'date' && (
          <TextInput type="date" label="Last day (UTC)" {...form.getInputProps('lastDay')} />
        )}
      </Group>
    </FormDialog>
  );
}
