import { Group, Stack, Tabs, Text } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { Tag } from '../../ui/badges';
import { CopyBlock } from '../../ui/Copy';
import { Certificate } from './Certificate';
import type { Step, Way } from './way';

const TONES = { Tested: 'good', 'Partly tested': 'info', 'Not tested': 'warning' } as const;

const idOf = (way: Way): string => way.name.replaceAll(' ', '-');

export function Ways({ ways }: { ways: Way[] }): ReactNode {
  const [chosen, choose] = useState<string | null>(null);
  // A change to the export can take the chosen one away.
  const shown = ways.find((way) => idOf(way) === chosen) ?? ways[0];
  if (!shown) return null;
  return (
    <Tabs value={idOf(shown)} onChange={choose}>
      <Tabs.List aria-label="Ways to attach it" mb="md">
        {ways.map((way) => (
          <Tabs.Tab key={way.name} value={idOf(way)} px="sm">
            {way.name}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      {ways.map((way) => (
        <Tabs.Panel key={way.name} value={idOf(way)}>
          {way === shown && <Steps way={way} />}
        </Tabs.Panel>
      ))}
    </Tabs>
  );
}

function Steps({ way }: { way: Way }): ReactNode {
  return (
    <Stack>
      <Group gap="xs" wrap="nowrap" align="baseline">
        <Tag tone={TONES[way.tested]}>{way.tested}</Tag>
        <Text c="dimmed">{way.evidence}</Text>
      </Group>
      {way.needsCertificate && <Certificate />}
      <StepList steps={way.steps} />
    </Stack>
  );
}

export function StepList({ steps }: { steps: Step[] }): ReactNode {
  return (
    <Stack component="ol" gap="sm" m={0} pl="lg">
      {steps.map(({ text, commands }, index) => (
        <li key={text}>
          <Text mb={4}>{text}</Text>
          <CopyBlock text={commands} what={`step ${index + 1}`} />
        </li>
      ))}
    </Stack>
  );
}
