import { Checkbox, Stack, Text, TextInput } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import { type ReactNode, useState } from 'react';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { FormDialog } from '../../ui/FormDialog';
import { Notice } from '../../ui/Notice';
import { notifyDone } from '../../ui/notify';
import { Fingerprint } from './Fingerprint';
import { type Peer, shownFingerprint } from './peers';

/** A certificate that waits for the admin's word. It counts only for the address that showed it. */
interface Shown {
  url: string;
  fingerprint: string;
  confirmed: boolean;
}

export function PeerDialog({ peer, onClose }: { peer?: Peer; onClose: () => void }): ReactNode {
  const [last, setShown] = useState<Shown>();
  const form = useForm({
    initialValues: { name: peer?.name ?? '', url: peer?.url ?? '', token: '' },
    validate: {
      name: isNotEmpty('Enter a name.'),
      url: isNotEmpty('Enter an address.'),
      token: (token, { url }) => (token.trim() === '' && url.trim() !== peer?.url ? 'Enter the token.' : null),
    },
  });
  const url = form.values.url.trim();
  const shown = last?.url === url ? last : undefined;

  async function save(values: typeof form.values): Promise<void | 'unfinished'> {
    const [name, token] = [values.name.trim(), values.token.trim()];
    const certificate = shown?.confirmed ? shown.fingerprint : undefined;
    try {
      await unwrap(
        peer
          ? api.PATCH('/peers/{name}', {
              params: { path: { name }, header: unchanged(peer) },
              body: { url, token: token || undefined, certificate },
            })
          : api.POST('/peers', { body: { name, url, token, certificate } }),
      );
    } catch (error) {
      const fingerprint = shownFingerprint(error);
      if (!fingerprint) throw error;
      setShown({ url, fingerprint, confirmed: false });
      return 'unfinished';
    }
    notifyDone(`The peer ${name} answers, and is ${peer ? 'saved' : 'added'}.`);
  }

  return (
    <FormDialog
      title={peer ? `Change peer ${peer.name}` : 'Add peer'}
      size={560}
      form={form}
      submitLabel={peer ? 'Save' : 'Add'}
      submitDisabled={shown && !shown.confirmed}
      onSubmit={save}
      onClose={onClose}
    >
      {!peer && (
        <TextInput
          label="Name"
          description="What to call it here. Letters, digits, dots, hyphens and underscores."
          autoComplete="off"
          spellCheck={false}
          data-autofocus
          {...form.getInputProps('name')}
        />
      )}
      <TextInput
        label="Address"
        description="That of its console, such as https://backup.example.com:8080."
        autoComplete="off"
        spellCheck={false}
        data-autofocus
        {...form.getInputProps('url')}
      />
      <TextInput
        type="password"
        label="Token"
        placeholder={url === peer?.url ? 'Unchanged' : undefined}
        description="Make it in the peer’s console, under Peers, with Create replication token."
        autoComplete="new-password"
        {...form.getInputProps('token')}
      />
      {shown && (
        <Notice tone="warning" title={peer?.fingerprint ? 'It shows another certificate' : 'Check its certificate'}>
          <Stack gap="xs">
            <Text>
              Open Peers in the peer’s own console, and compare its fingerprint with this one. If they differ, something
              else has answered. The token has not been sent.
            </Text>
            <Fingerprint sha256={shown.fingerprint} />
            <Checkbox
              label="The fingerprints are the same"
              checked={shown.confirmed}
              onChange={(event) => setShown({ ...shown, confirmed: event.currentTarget.checked })}
            />
          </Stack>
        </Notice>
      )}
    </FormDialog>
  );
}
