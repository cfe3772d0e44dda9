import {
  Input,
  NativeSelect,
  type NativeSelectProps,
  NumberInput,
  SimpleGrid,
  TextInput,
  type TextInputProps,
} from '@mantine/core';
import type { UseFormReturnType } from '@mantine/form';
import type { ReactNode } from 'react';
import { Notice } from '../../ui/Notice';
import { describeInterval, keepsLess, type Retention, retentionOf, type RetentionValues, type Tier } from './retention';

const USUAL_MINUTES = [1, 5, 15, 30, 60, 4 * 60, 12 * 60, 24 * 60, 7 * 24 * 60];
const TIERS: Record<Tier, string> = { last: 'Last', daily: 'Daily', weekly: 'Weekly', monthly: 'Monthly' };

export function SnapshotNameInput(props: TextInputProps): ReactNode {
  return (
    <TextInput
      label="Name"
      placeholder="The date and time"
      description="Optional. Letters, digits, dots, hyphens and underscores."
      autoComplete="off"
      spellCheck={false}
      data-autofocus
      {...props}
    />
  );
}

interface IntervalProps extends NativeSelectProps {
  /** What is set so far, which need not be a usual one. */
  setMinutes?: number | null;
  /** What to call the empty choice. */
  none?: string;
}

export function IntervalSelect({ setMinutes, none, ...props }: IntervalProps): ReactNode {
  const offered = [...new Set([...USUAL_MINUTES, setMinutes ?? 1])].toSorted((a, b) => a - b);
  const data = offered.map((minutes) => ({ value: String(minutes), label: describeInterval(minutes) }));
  return <NativeSelect label="How often" data={none ? [...data, { value: '', label: none }] : data} {...props} />;
}

interface RetentionProps<Values> {
  label: string;
  form: UseFormReturnType<Values>;
  /** What is kept so far. */
  before?: Retention;
}

export function RetentionFields<Values extends { keep: RetentionValues }>(props: RetentionProps<Values>): ReactNode {
  const { label, form, before } = props;
  return (
    <>
      <Input.Wrapper
        role="group"
        aria-label={label}
        label={label}
        labelElement="div"
        error={form.errors.keep}
        description="Last counts the newest ones. The others keep one for each of that many days, weeks and months, in UTC. Locked ones stay besides."
      >
        <SimpleGrid cols={4} spacing="xs" mb={6}>
          {Object.entries(TIERS).map(([tier, name]) => (
            <NumberInput
              key={tier}
              label={name}
              labelProps={{ fw: 400, c: 'dimmed' }}
              allowDecimal={false}
              allowNegative={false}
              maxLength={4}
              hideControls
              {...form.getInputProps(`keep.${tier}`)}
            />
          ))}
        </SimpleGrid>
      </Input.Wrapper>
      {before && keepsLess(before, retentionOf(form.values.keep)) && (
        <Notice tone="warning">This keeps fewer than before. The others will be deleted, unless you lock them.</Notice>
      )}
    </>
  );
}
