import { Anchor, Group, Text } from '@mantine/core';
import { ArrowRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Notice } from './Notice';

export function NextStep({ to, label, children }: { to: string; label: string; children: ReactNode }): ReactNode {
  return (
    <Notice tone="info">
      <Group justify="space-between" gap="xs">
        <Text>{children}</Text>
        <Anchor component={Link} to={to} fw={600}>
          {label} <ArrowRight size={14} style={{ verticalAlign: -2 }} />
        </Anchor>
      </Group>
    </Notice>
  );
}
