import { Paper, Stack, Text, Title } from '@mantine/core';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import classes from './ui.module.css';

interface Props {
  icon: LucideIcon;
  title: string;
  children: ReactNode;
  /** The next step. */
  action?: ReactNode;
}

export function EmptyState({ icon: Icon, title, children, action }: Props): ReactNode {
  return (
    <Paper withBorder px="lg" py={56}>
      <Stack align="center" gap="xs" ta="center">
        <div className={classes.emptyIcon}>
          <Icon size={26} strokeWidth={1.7} />
        </div>
        <Title order={2} mt="xs">
          {title}
        </Title>
        <Text c="dimmed" maw={440} mb="xs">
          {children}
        </Text>
        {action}
      </Stack>
    </Paper>
  );
}
