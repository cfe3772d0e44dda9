import { TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { FormDialog } from './FormDialog';

interface Props {
  title: string;
  confirmLabel: string;
  /** Text that must be typed first. For losses that cannot be made good. */
  typeToConfirm?: string;
  onConfirm: () => Promise<unknown>;
  onClose: () => void;
  /** What will be lost. */
  children: ReactNode;
}

export function DestructiveDialog({ confirmLabel, typeToConfirm, onConfirm, children, ...dialog }: Props): ReactNode {
  const form = useForm({
    initialValues: { confirmation: '' },
    validate: {
      confirmation: (typed) => (!typeToConfirm || typed.trim() === typeToConfirm ? null : 'That does not match.'),
    },
  });
  return (
    <FormDialog {...dialog} form={form} danger submitLabel={confirmLabel} onSubmit={onConfirm}>
      {children}
      {typeToConfirm && (
        <TextInput
          label={`Type ${typeToConfirm} to confirm`}
          autoComplete="off"
          data-autofocus
          {...form.getInputProps('confirmation')}
        />
      )}
    </FormDialog>
  );
}
