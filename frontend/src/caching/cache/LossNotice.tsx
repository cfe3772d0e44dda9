import { List, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { useDisks } from '../../api/queries';
import { ActionButton } from '../../ui/actions';
import type { OpenDialog } from '../../ui/Dialog';
import { Notice } from '../../ui/Notice';
import { AcceptLossDialog } from './AcceptLossDialog';
import { useCache } from './queries';
import { MakeRoom } from './SsdTrouble';

/** Dirty data is out of reach. What loses nothing comes first, and giving it up last. */
export function LossNotice({ disk, open }: { disk: Schemas['VirtualDisk']; open: OpenDialog }): ReactNode {
  const offline = disk.state === 'offline';
  const out = useDisks().data?.filter(({ id, state }) => disk.cache?.disks.includes(id) && state !== 'online') ?? [];
  const { data: cache, isPending } = useCache(disk.name);
  if (isPending) return null;
  if (offline && cache?.fullDisks.length) {
    return (
      <Notice tone="bad" title="Make room under the SSDs">
        <Stack gap="xs">
          <Text>
            The data is safe. Its newest writes are on the SSDs alone, so {disk.name} is offline until they work again.
          </Text>
          <MakeRoom ids={cache.fullDisks} />
        </Stack>
      </Notice>
    );
  }
  return (
    <Notice tone="bad" title={offline ? 'Put the SSDs back' : 'Some dirty data is damaged'}>
      <Stack gap="xs" align="flex-start">
        <Text>
          {offline
            ? `They hold writes that have not reached the hard disks, so ${disk.name} is offline rather than serve older data. Nothing is lost if they return: check their cables and bays. It comes back by itself.`
            : 'It cannot be read from the SSDs, and has not reached the hard disks. Hosts get an I/O error when they read it. Writing over it, as from a backup, mends it.'}
        </Text>
        {offline && out.length > 0 && (
          <List size="sm" style={{ overflowWrap: 'anywhere' }}>
            {out.map(({ id, path, serial, state, error }) => (
              <List.Item key={id}>
                {path}
                {serial && ` (serial ${serial})`}: {state}. {error}
              </List.Item>
            ))}
          </List>
        )}
        <Text>
          {offline ? 'Only if they are gone for good,' : 'Otherwise'} go on with the older data of the hard disks.
        </Text>
        <ActionButton
          variant="default"
          size="xs"
          onClick={() => open((close) => <AcceptLossDialog name={disk.name} onClose={close} />)}
        >
          Accept the loss
        </ActionButton>
      </Stack>
    </Notice>
  );
}
