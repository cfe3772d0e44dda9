import { Button, Group, Text } from '@mantine/core';
import { ArrowRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Notice } from './Notice';

export function NextStep({ to, label, children }: { to: string; label: string; children: ReactNode }): ReactNode {
  return (
    <Notice tone="info">
      <Group justify="space-between" gap="xs">
        <Text>{children}</Text>
        <Button component={Link} to={to} size="compact-sm" my={-3} rightSection={<ArrowRight size={14} />}>
          {label}
        </Button>
      </Group>
    </Notice>
  );
}
