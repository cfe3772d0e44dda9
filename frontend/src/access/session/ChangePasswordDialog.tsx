import { TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { FormDialog } from '../../ui/FormDialog';
import { notifyDone } from '../../ui/notify';
import { NewPasswordInputs, NO_PASSWORD, PASSWORD_CHECKS } from './NewPasswordInputs';

export function ChangePasswordDialog({ onClose }: { onClose: () => void }): ReactNode {
  const form = useForm({
    initialValues: { currentPassword: '', ...NO_PASSWORD },
    validate: { currentPassword: (typed) => (typed ? null : 'Enter your current password.'), ...PASSWORD_CHECKS },
  });
  return (
    <FormDialog
      title="Change password"
      submitLabel="Change password"
      form={form}
      fields={{ newPassword: 'password' }}
      onClose={onClose}
      onSubmit={async ({ currentPassword, password }) => {
        await unwrap(api.PUT('/session/password', { body: { currentPassword, newPassword: password } }));
        notifyDone('Your password is changed, and your other sessions have ended.');
      }}
    >
      <TextInput
        type="password"
        label="Current password"
        autoComplete="current-password"
        data-autofocus
        {...form.getInputProps('currentPassword')}
      />
      <NewPasswordInputs form={form} />
    </FormDialog>
  );
}
