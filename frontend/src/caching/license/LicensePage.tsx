import { Group, SimpleGrid, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { useLicense } from '../../api/queries';
import { formatDateTime } from '../../ui/format/time';
import { StateBadge } from '../../ui/badges';
import { CopyButton } from '../../ui/Copy';
import { Facts } from '../../ui/Facts';
import { Loaded } from '../../ui/Loaded';
import { Notice } from '../../ui/Notice';
import { Page, Section } from '../../ui/Page';
import { GetLicense } from './GetLicense';

const FEATURES: Record<string, string> = { 'ssd-cache': 'SSD caching' };

const ADVICE: Record<Schemas['LicenseStatus']['state'], string> = {
  none: 'Enabling an SSD cache needs a licence or the evaluation. Everything else works without one.',
  evaluation: 'When the evaluation ends, your caches keep working. Enabling or enlarging one will then need a licence.',
  licensed: 'A licence that you upload replaces the installed one.',
  expired: 'Your caches keep working. Enabling or enlarging one needs a valid licence.',
};

export function LicensePage(): ReactNode {
  const query = useLicense();
  return (
    <Page title="Licence" description="A licence unlocks SSD caching. An expiry never stops I/O.">
      <Loaded query={query}>
        {(license) => (
          <>
            {license.warning && <Notice tone="warning">{license.warning}</Notice>}
            <SimpleGrid cols={{ base: 1, lg: 2 }} spacing="lg">
              <Section title="This appliance">
                <Facts
                  facts={{
                    State: <StateBadge state={license.state === 'none' ? 'unlicensed' : license.state} />,
                    Serial: (
                      <Group gap={6} my={-4}>
                        {license.serial}
                        <CopyButton text={license.serial} what="serial" />
                      </Group>
                    ),
                    Licensee: license.licensee,
                    Features: license.features.map((feature) => FEATURES[feature] ?? feature).join(', ') || null,
                    Expiry: license.expires
                      ? formatDateTime(license.expires)
                      : license.state === 'licensed'
                        ? 'Never'
                        : null,
                  }}
                />
              </Section>
              <Section title={license.state === 'licensed' ? 'Replace the licence' : 'Get a licence'}>
                <Text mb="md">{ADVICE[license.state]}</Text>
                <GetLicense license={license} />
              </Section>
            </SimpleGrid>
          </>
        )}
      </Loaded>
    </Page>
  );
}
