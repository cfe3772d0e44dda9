import { Anchor, Group, Text } from '@mantine/core';
import { ArrowRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Notice } from './Notice';

interface Props {
  tone?: 'info' | 'warning';
  to: string;
  label: string;
  children: ReactNode;
}

export function NextStep({ tone = 'info', to, label, children }: Props): ReactNode {
  return (
    <Notice tone={tone}>
      <Group justify="space-between" gap="xs">
        <Text>{children}</Text>
        <Anchor component={Link} to={to} fw={600}>
          {label} <ArrowRight size={14} style={{ verticalAlign: -2 }} />
        </Anchor>
      </Group>
    </Notice>
  );
}
