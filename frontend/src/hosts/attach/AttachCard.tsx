import { Code, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { ActionButton } from '../../ui/actions';
import { Facts } from '../../ui/Facts';
import { Section } from '../../ui/Page';
import { accessText, allowText, type Export, nbdUrlOf } from '../exports';
import { endpointOf, isLoopback } from './endpoint';
import { iscsiWays } from './iscsi';
import { nbdWays } from './nbd';
import { Ways } from './Ways';

/** Who may use a virtual disk, and the steps by which they do. */
export function AttachCard({ exported, onEdit }: { exported?: Export; onEdit: () => void }): ReactNode {
  const edit = (
    <ActionButton size="xs" variant={exported ? 'default' : 'filled'} onClick={onEdit}>
      {exported ? 'Edit export' : 'Export'}
    </ActionButton>
  );
  return (
    <Section title="Attach it" actions={edit}>
      {exported ? <Details exported={exported} /> : <Text c="dimmed">No host can see it until it is exported.</Text>}
    </Section>
  );
}

function Details({ exported }: { exported: Export }): ReactNode {
  const { iscsiTarget, iscsiPortals, iscsiUrl, initiators, chap, mutualChap, requireTls } = exported;
  const nbdUrl = nbdUrlOf(exported);
  const mutual = mutualChap ? `; the appliance answers as ${mutualChap.user}` : '';
  return (
    <Stack>
      <Facts
        facts={{
          'Allowed hosts': allowText(exported),
          Access: accessText(exported),
          ...(iscsiTarget && {
            'iSCSI target': iscsiTarget,
            Portals: iscsiPortals.join(', '),
            Initiators: initiators.join(', ') || 'Any',
            CHAP: chap ? `Hosts log in as ${chap.user}${mutual}` : 'None',
          }),
          NBD: nbdUrl && `${nbdUrl}${requireTls ? ', TLS required' : ''}`,
        }}
      />
      <Ways ways={[...iscsiWays(exported), ...nbdWays(exported)]} />
      {isLoopback(endpointOf(iscsiUrl ?? nbdUrl ?? '')) && (
        <Text size="xs" c="dimmed">
          This address works only on the appliance. For other hosts, start Hotblock with{' '}
          <Code style={{ whiteSpace: 'nowrap' }}>--data-bind</Code>.
        </Text>
      )}
    </Stack>
  );
}
