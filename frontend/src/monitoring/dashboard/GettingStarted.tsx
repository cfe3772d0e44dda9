import { Box, Button, Group, Stack, Text, ThemeIcon, VisuallyHidden } from '@mantine/core';
import { useLocalStorage } from '@mantine/hooks';
import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { exportActions } from '../../hosts/exportActions';
import { type Action, ActionButton } from '../../ui/actions';
import type { OpenDialog } from '../../ui/Dialog';
import { Section } from '../../ui/Page';
import { CreateButton } from '../../storage/virtual-disks/CreateButton';
import { cachingAction } from '../../storage/virtual-disks/virtualDiskActions';
import type { Inventory } from './inventory';

interface Step {
  title: string;
  text: string;
  done: boolean;
  action: ReactNode;
}

function goTo(to: string, page: string): ReactNode {
  return (
    <Button component={Link} to={to}>
      Go to {page}
    </Button>
  );
}

function button(action: Action | undefined): ReactNode {
  return (
    <ActionButton disabledReason={action?.disabledReason} onClick={() => action?.onClick()}>
      {action?.label}
    </ActionButton>
  );
}

function stepsOf({ disks, pools, virtualDisks, exports }: Inventory, open: OpenDialog): Step[] {
  const [first] = virtualDisks;
  return [
    {
      title: 'Register your disks',
      text: 'Hard disks hold the data, and SSDs cache it. Registering writes nothing to them.',
      done: disks.length > 0,
      action: goTo('/disks', 'Disks'),
    },
    {
      title: 'Create a pool',
      text: 'A pool joins hard disks. To keep the data that is on a disk, adopt it as a virtual disk instead.',
      done: pools.length > 0 || first !== undefined,
      action: goTo('/pools', 'Pools'),
    },
    {
      title: 'Create a virtual disk',
      text: 'It is what your hosts attach.',
      done: first !== undefined,
      action: <CreateButton open={open} />,
    },
    {
      title: 'Export it',
      text: 'Say which hosts may use it.',
      done: exports.length > 0,
      action: first && button(exportActions(first, open)[0]),
    },
    {
      title: 'Give it an SSD cache',
      text: 'Its hot data is then served at SSD speed.',
      done: virtualDisks.some((disk) => disk.cache),
      action: first && button(cachingAction(first, open)),
    },
  ];
}

/** Shown until every step is done, or it is hidden. */
export function GettingStarted({ inventory, open }: { inventory: Inventory; open: OpenDialog }): ReactNode {
  const [hidden, setHidden] = useLocalStorage({
    key: 'hotblock-hide-getting-started',
    defaultValue: false,
    getInitialValueInEffect: false,
  });
  const steps = stepsOf(inventory, open);
  const next = steps.find((step) => !step.done);
  // Without a virtual disk the dashboard has nothing else to show.
  const mayHide = inventory.virtualDisks.length > 0;
  if (!next || (hidden && mayHide)) return null;

  const hide = (
    <Button size="compact-sm" variant="subtle" color="gray" onClick={() => setHidden(true)}>
      Hide
    </Button>
  );
  return (
    <Section title="Getting started" actions={mayHide && hide}>
      <Stack component="ol" gap="md" m={0} p={0}>
        {steps.map((step, index) => (
          <Group component="li" key={step.title} wrap="nowrap" aria-current={step === next ? 'step' : undefined}>
            <ThemeIcon
              radius="xl"
              fz="sm"
              fw={600}
              variant={step.done || step === next ? 'filled' : 'default'}
              color={step.done ? 'teal.8' : undefined}
            >
              {step.done ? <Check size={16} /> : index + 1}
            </ThemeIcon>
            <Box flex={1}>
              <Text fw={600} c={step.done ? 'dimmed' : undefined}>
                {step.title}
                {step.done && <VisuallyHidden> (done)</VisuallyHidden>}
              </Text>
              {!step.done && <Text c="dimmed">{step.text}</Text>}
            </Box>
            {step === next && <Box flex="none">{step.action}</Box>}
          </Group>
        ))}
      </Stack>
    </Section>
  );
}
