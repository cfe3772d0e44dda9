import { TextInput } from '@mantine/core';
import type { UseFormReturnType } from '@mantine/form';
import type { ReactNode } from 'react';

interface NewPassword {
  password: string;
  repeated: string;
}

export const NO_PASSWORD: NewPassword = { password: '', repeated: '' };

export const PASSWORD_CHECKS = {
  password: (password: string): string | null => (password ? null : 'Enter a password.'),
  repeated: (repeated: string, { password }: NewPassword): string | null =>
    repeated === password ? null : 'The two passwords differ.',
};

export function NewPasswordInputs<Values extends NewPassword>(props: { form: UseFormReturnType<Values> }): ReactNode {
  const shared = { type: 'password', autoComplete: 'new-password' };
  return (
    <>
      <TextInput
        label="New password"
        description="At least 8 characters, of any kind."
        data-autofocus
        {...shared}
        {...props.form.getInputProps('password')}
      />
      <TextInput label="Repeat it" {...shared} {...props.form.getInputProps('repeated')} />
    </>
  );
}
