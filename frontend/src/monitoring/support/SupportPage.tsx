import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useUser } from '../../access/session/session';
import { Page, Section } from '../../ui/Page';
import { Bundles } from './Bundles';
import { HostSessions } from './HostSessions';

export function SupportPage(): ReactNode {
  const { role } = useUser();
  return (
    <Page title="Support" description="For when something is slow or offline.">
      <Section title="Support bundles">
        {role === 'viewer' ? (
          <Text c="dimmed">Support bundles need the role support or admin. Your role is viewer.</Text>
        ) : (
          <Bundles />
        )}
      </Section>
      <Section title="Host sessions">
        <HostSessions />
      </Section>
    </Page>
  );
}
