import { Code, Stack, Tabs, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { ActionButton } from '../ui/actions';
import { CopyBlock } from '../ui/Copy';
import { Facts } from '../ui/Facts';
import { Section } from '../ui/Page';
import { attachCommands, nbdServer } from './attach';
import { accessText, allowText, type Export } from './exports';

/** Who may use a virtual disk, and the commands with which they do. */
export function AttachCard({ exported, onEdit }: { exported?: Export; onEdit: () => void }): ReactNode {
  const edit = (
    <ActionButton size="xs" variant={exported ? 'default' : 'filled'} onClick={onEdit}>
      {exported ? 'Edit export' : 'Export'}
    </ActionButton>
  );
  return (
    <Section title="Attach it" actions={edit}>
      {exported ? <Commands exported={exported} /> : <Text c="dimmed">No host can see it until it is exported.</Text>}
    </Section>
  );
}

function Commands({ exported }: { exported: Export }): ReactNode {
  const commands = Object.entries(attachCommands(exported));
  const loopback = /^(127\.|::1$|localhost$)/.test(nbdServer(exported.nbdUrl ?? '').host);
  return (
    <Stack>
      <Facts facts={{ URL: exported.nbdUrl, 'Allowed hosts': allowText(exported), Access: accessText(exported) }} />
      <Tabs key={commands.length} defaultValue={commands[0]?.[0].replaceAll(' ', '-')}>
        <Tabs.List aria-label="Ways to attach it" mb="sm">
          {commands.map(([way]) => (
            <Tabs.Tab key={way} value={way.replaceAll(' ', '-')} px="sm">
              {way}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        {commands.map(([way, command]) => (
          <Tabs.Panel key={way} value={way.replaceAll(' ', '-')}>
            <CopyBlock text={command} what="the command" />
          </Tabs.Panel>
        ))}
      </Tabs>
      {loopback && (
        <Text size="xs" c="dimmed">
          This address works only on the appliance. For other hosts, start Hotblock with{' '}
          <Code style={{ whiteSpace: 'nowrap' }}>--data-bind</Code>.
        </Text>
      )}
    </Stack>
  );
}
