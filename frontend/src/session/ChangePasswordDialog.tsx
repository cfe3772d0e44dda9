import { TextInput } from '@mantine/core';
import { isNotEmpty, matchesField, useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, unwrap } from '../api/client';
import { FormDialog } from '../ui/FormDialog';
import { notifyDone } from '../ui/notify';

export function ChangePasswordDialog({ onClose }: { onClose: () => void }): ReactNode {
  const form = useForm({
    initialValues: { currentPassword: '', newPassword: '', repeated: '' },
    validate: {
      currentPassword: isNotEmpty('Enter your current password.'),
      newPassword: isNotEmpty('Enter a new password.'),
      repeated: matchesField('newPassword', 'The two passwords differ.'),
    },
  });
  return (
    <FormDialog
      title="Change password"
      submitLabel="Change password"
      form={form}
      onClose={onClose}
      onSubmit={async ({ currentPassword, newPassword }) => {
        await unwrap(api.PUT('/session/password', { body: { currentPassword, newPassword } }));
        notifyDone('Your password is changed.');
      }}
    >
      <TextInput
        type="password"
        label="Current password"
        autoComplete="current-password"
        data-autofocus
        {...form.getInputProps('currentPassword')}
      />
      <TextInput
        type="password"
        label="New password"
        autoComplete="new-password"
        {...form.getInputProps('newPassword')}
      />
      <TextInput
        type="password"
        label="Repeat new password"
        autoComplete="new-password"
        {...form.getInputProps('repeated')}
      />
    </FormDialog>
  );
}
