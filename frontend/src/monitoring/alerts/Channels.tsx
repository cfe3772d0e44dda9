import { Group, Stack, Text, Title } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { count } from '../../ui/format/text';
import { formatDateTime } from '../../ui/format/time';
import { type Action, ActionButton, ActionsMenu } from '../../ui/actions';
import { Tag } from '../../ui/badges';
import { type Column, DataTable } from '../../ui/DataTable';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import { useDialog } from '../../ui/Dialog';
import { Loaded } from '../../ui/Loaded';
import { Notice } from '../../ui/Notice';
import { notifyDone, notifyFailureOf } from '../../ui/notify';
import { useAction } from '../../ui/useAction';
import { ChannelDialog } from './ChannelDialog';
import type { Channel } from './channelForm';

/** Only the host of a URL, whose rest is often a secret. */
function destination({ email, webhook }: Channel): string {
  if (email) return `E-mail to ${email.to.join(', ')}`;
  const host = webhook?.url && URL.canParse(webhook.url) ? ` to ${new URL(webhook.url).host}` : '';
  return `${webhook?.signed ? 'Signed webhook' : 'Webhook'}${host}`;
}

function Delivery({ delivery }: Pick<Channel, 'delivery'>): ReactNode {
  const { lastError, lastErrorAt, lastSentAt, waiting, dropped } = delivery;
  const time = lastErrorAt ?? lastSentAt;
  const notes = [
    time && formatDateTime(time),
    waiting > 0 && `${count(waiting, 'message')} waiting`,
    dropped > 0 && `${count(dropped, 'message')} dropped`,
  ];
  return (
    <Stack gap={2} align="flex-start">
      {lastError ? <Tag tone="bad">Failed</Tag> : lastSentAt ? <Tag tone="good">Sent</Tag> : <Tag>None yet</Tag>}
      {lastError && (
        <Text size="xs" style={{ overflowWrap: 'anywhere' }}>
          {lastError}
        </Text>
      )}
      <Text size="xs" c="dimmed">
        {notes.filter(Boolean).join(' · ')}
      </Text>
    </Stack>
  );
}

export function Channels(): ReactNode {
  const channels = useQuery({ queryKey: ['alert-channels'], queryFn: () => unwrap(api.GET('/alert-channels')) });
  const { dialog, open } = useDialog();
  const test = useAction({
    mutationFn: (channel: Channel) =>
      unwrap(
        api.POST('/alert-channels/{name}/test', {
          params: { path: { name: channel.name }, header: unchanged(channel) },
        }),
      ),
    onSuccess: (_, { name }) => notifyDone(`A test went out through ${name}.`, `Channel ${name}`),
    onError: (error, { name }) => notifyFailureOf(`Channel ${name}`, error),
  });
  const taken = channels.data?.map(({ name }) => name) ?? [];

  function actions(channel: Channel): Action[] {
    const { name } = channel;
    return [
      {
        label: 'Send a test',
        disabledReason: test.isPending && 'A test is under way.',
        onClick: () => test.mutate(channel),
      },
      { label: 'Edit', onClick: () => open((close) => <ChannelDialog channel={channel} taken={[]} onClose={close} />) },
      {
        label: 'Delete',
        danger: true,
        onClick: () =>
          open((close) => (
            <DestructiveDialog
              title={`Delete channel ${name}?`}
              confirmLabel="Delete"
              onConfirm={() =>
                unwrap(api.DELETE('/alert-channels/{name}', { params: { path: { name }, header: unchanged(channel) } }))
              }
              onClose={close}
            >
              <Text>Alerts will no longer go there, and those that are still waiting are dropped.</Text>
            </DestructiveDialog>
          )),
      },
    ];
  }

  const columns: Column<Channel>[] = [
    {
      header: 'Channel',
      cell: (channel) => (
        <>
          <Text fw={560}>{channel.name}</Text>
          <Text size="xs" c="dimmed" style={{ overflowWrap: 'anywhere' }}>
            {destination(channel)}
          </Text>
        </>
      ),
    },
    { header: 'Sends', cell: (channel) => (channel.leastSeverity === 'critical' ? 'Critical alerts' : 'All alerts') },
    {
      header: 'Last delivery',
      cell: ({ name, delivery }) =>
        test.isPending && test.variables?.name === name ? (
          <Tag tone="info">Testing</Tag>
        ) : (
          <Delivery delivery={delivery} />
        ),
    },
    { header: 'Actions', control: true, cell: (row) => <ActionsMenu subject={row.name} actions={actions(row)} /> },
  ];

  return (
    <Stack gap="sm">
      <Group justify="space-between">
        <Title order={2}>Channels</Title>
        <ActionButton
          variant="default"
          leftSection={<Plus size={16} />}
          onClick={() => open((close) => <ChannelDialog taken={taken} onClose={close} />)}
        >
          Add channel
        </ActionButton>
      </Group>
      <Loaded query={channels}>
        {(rows) =>
          rows.length > 0 ? (
            <DataTable label="Channels" rows={rows} columns={columns} rowKey={(row) => row.name} />
          ) : (
            <Notice tone="info">Alerts are sent nowhere. Add a channel to get them by e-mail or webhook.</Notice>
          )
        }
      </Loaded>
      {dialog}
    </Stack>
  );
}
