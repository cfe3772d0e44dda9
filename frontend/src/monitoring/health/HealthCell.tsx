import { Anchor, Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { diskPath, type Health } from './health';
import { HealthTag } from './HealthTag';

export function HealthCell({ health }: { health?: Health }): ReactNode {
  if (!health) return null;
  const celsius = health.reason ? null : health.smart?.temperatureCelsius;
  const used = health.endurance?.usedPercent;
  const figures = [celsius != null && `${celsius} °C`, used != null && `${Math.floor(used)}% worn`].filter(Boolean);
  return (
    <Group gap="xs" style={{ rowGap: 2 }}>
      <Anchor component={Link} to={diskPath(health.disk)} title={health.reason ?? undefined}>
        <HealthTag health={health} />
      </Anchor>
      <Text size="xs" c="dimmed">
        {figures.join(' · ')}
      </Text>
    </Group>
  );
}
