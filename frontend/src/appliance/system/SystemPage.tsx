import { Anchor, Progress, SimpleGrid, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { useSystem } from '../../api/queries';
import { formatBinaryBytes, formatBytes } from '../../ui/format/size';
import { count } from '../../ui/format/text';
import { formatDateTime } from '../../ui/format/time';
import { Facts } from '../../ui/Facts';
import { Loaded } from '../../ui/Loaded';
import { Page, Section } from '../../ui/Page';
import { BackupCard } from './BackupCard';

interface ShareProps {
  label: string;
  usedBytes: number;
  limitBytes: number;
  format: (bytes: number) => string;
}

function Share({ label, usedBytes, limitBytes, format }: ShareProps): ReactNode {
  return (
    <Stack gap={4}>
      {format(usedBytes)} of {format(limitBytes)}
      <Progress size="sm" value={limitBytes > 0 ? (100 * usedBytes) / limitBytes : 0} aria-label={label} />
    </Stack>
  );
}

function Loops({ loops }: { loops: Schemas['EngineLoop'][] }): ReactNode {
  return (
    <Stack gap="xs">
      {loops.map(({ index, busyShare, virtualDisks }) => (
        <Stack key={index} gap={4}>
          Loop {index}: {Math.round(100 * busyShare)}% busy, with {count(virtualDisks, 'virtual disk')}
          <Progress size="sm" value={100 * busyShare} aria-label={`Load of engine loop ${index}`} />
        </Stack>
      ))}
    </Stack>
  );
}

export function SystemPage(): ReactNode {
  const query = useSystem();
  return (
    <Page title="System" description="This appliance, and the limits that its caches share.">
      <Loaded query={query}>
        {({ cache, ...system }) => (
          <SimpleGrid cols={{ base: 1, lg: 2 }} spacing="lg">
            <Section title="Appliance">
              <Facts
                facts={{
                  Version: system.version,
                  Serial: system.serial,
                  Started: formatDateTime(system.started),
                  Memory: formatBinaryBytes(cache.machineMemoryBytes),
                  'I/O path': system.ioPath,
                  'Engine loops': <Loops loops={system.loops} />,
                  'Disk folder': system.diskDir,
                  API: <Anchor href="/api/v1/openapi.json">OpenAPI description</Anchor>,
                }}
              />
            </Section>
            <Section title="Cache limits">
              <Facts
                facts={{
                  'All caches': (
                    <Share
                      label="Cache capacity used"
                      usedBytes={cache.usedBytes}
                      limitBytes={cache.limitBytes}
                      format={formatBytes}
                    />
                  ),
                  'RAM for them': (
                    <Share
                      label="Cache memory used"
                      usedBytes={cache.memoryUsedBytes}
                      limitBytes={cache.memoryLimitBytes}
                      format={formatBinaryBytes}
                    />
                  ),
                  'SSDs in a cache': `Up to ${cache.maxSsds}`,
                }}
              />
            </Section>
            <BackupCard />
          </SimpleGrid>
        )}
      </Loaded>
    </Page>
  );
}
