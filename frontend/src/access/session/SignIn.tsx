import { Button, Center, Code, Paper, Stack, Text, TextInput, Title } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import { useDocumentTitle } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { Unreachable } from '../../shell/Unreachable';
import { Logo } from '../../ui/theme/Logo';
import { Form } from '../../ui/Form';
import { Notice } from '../../ui/Notice';
import { fetchSession } from './session';

async function signIn({ username, password }: { username: string; password: string }): Promise<void> {
  // The form may have stood open for longer than its CSRF token lasts.
  await fetchSession();
  await unwrap(api.POST('/session', { body: { username: username.trim(), password } }));
}

export function SignIn({ sessionEnded }: { sessionEnded: boolean }): ReactNode {
  useDocumentTitle('Sign in · Hotblock');
  const form = useForm({
    initialValues: { username: '', password: '' },
    validate: {
      username: isNotEmpty('Enter your username.'),
      password: (password) => (password ? null : 'Enter your password.'),
    },
  });
  return (
    <Center
      component="main"
      mih="100dvh"
      p="md"
      bg="radial-gradient(60rem 32rem at 50% 0, rgb(91 124 250 / 16%), transparent)"
    >
      <Stack w={392} gap="lg" pb="10vh">
        <Center>
          <Logo size={38} />
        </Center>
        <Unreachable />
        <Paper withBorder shadow="sm" radius="lg" p="xl">
          <Form
            form={form}
            onSubmit={signIn}
            buttons={(pending) => (
              <Button type="submit" loading={pending} mt="xs">
                Sign in
              </Button>
            )}
          >
            <Title order={1} fz="xl">
              Sign in
            </Title>
            {sessionEnded && <Notice tone="info">Your session has ended. Sign in to carry on.</Notice>}
            <TextInput
              label="Username"
              autoComplete="username"
              autoCapitalize="none"
              autoFocus
              {...form.getInputProps('username')}
            />
            <TextInput
              type="password"
              label="Password"
              autoComplete="current-password"
              {...form.getInputProps('password')}
            />
          </Form>
        </Paper>
        <Text c="dimmed" size="xs" ta="center" px="xl" lh={1.7}>
          First time here? Sign in as <Code>admin</Code>, with the password in the file <Code>admin.password</Code> in
          the data folder.
        </Text>
      </Stack>
    </Center>
  );
}
