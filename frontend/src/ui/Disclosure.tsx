import { Button, Group, Stack, Text } from '@mantine/core';
import { ChevronDown, ChevronUp } from 'lucide-react';
import { type ReactNode, useState } from 'react';

interface Props {
  label: string;
  /** The form's field whose errors give the button the focus. */
  field: string;
  /** What is chosen within, for while it is closed. */
  summary: string;
  startsOpen?: boolean;
  children: ReactNode;
}

/** A button that unfolds a part of a form. */
export function Disclosure({ label, field, summary, startsOpen = false, children }: Props): ReactNode {
  const [open, setOpen] = useState(startsOpen);
  return (
    <Stack gap="xs">
      <Group wrap="nowrap">
        <Button
          variant="default"
          flex="none"
          data-path={field}
          aria-expanded={open}
          rightSection={open ? <ChevronUp size={16} /> : <ChevronDown size={16} />}
          onClick={() => setOpen(!open)}
        >
          {label}
        </Button>
        <Text c="dimmed" truncate>
          {summary}
        </Text>
      </Group>
      {open && children}
    </Stack>
  );
}
