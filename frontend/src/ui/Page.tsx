import { Group, Paper, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import type { ReactNode } from 'react';

interface PageProps {
  title: string;
  /** Beside the title. */
  badges?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, badges, description, actions, children }: PageProps): ReactNode {
  useDocumentTitle(`${title} · Hotblock`);
  return (
    <Stack gap="lg">
      <Group justify="space-between" align="flex-start">
        <Stack gap={2} flex="1 1 16rem" miw={0}>
          <Group gap="sm">
            <Title order={1} style={{ overflowWrap: 'anywhere' }}>
              {title}
            </Title>
            {badges}
          </Group>
          {description && <Text c="dimmed">{description}</Text>}
        </Stack>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}

interface SectionProps {
  /** For scrolling to it. */
  id?: string;
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}

/** A titled card. */
export function Section({ id, title, actions, children }: SectionProps): ReactNode {
  return (
    <Paper component="section" id={id} aria-label={title} withBorder p="lg" miw={0}>
      <Group justify="space-between" mb="md">
        <Title order={2}>{title}</Title>
        {actions}
      </Group>
      {children}
    </Paper>
  );
}
