import { Checkbox, Group, NativeSelect, NumberInput, Radio, Textarea, TextInput } from '@mantine/core';
import { useForm, type UseFormReturnType } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { absent, unchanged } from '../../api/conditions';
import { FormDialog } from '../../ui/FormDialog';
import {
  type Channel,
  type ChannelValues,
  FIELDS,
  keepsPassword,
  keepsSecret,
  requestOf,
  USUAL_PORTS,
  valuesOf,
} from './channelForm';

const SEVERITIES = [
  { value: 'warning', label: 'All alerts' },
  { value: 'critical', label: 'Critical alerts' },
];

const SECURITIES = [
  { value: 'starttls', label: 'STARTTLS' },
  { value: 'tls', label: 'TLS' },
  { value: 'none', label: 'None' },
];

interface FieldsProps {
  form: UseFormReturnType<ChannelValues>;
  channel?: Channel;
}

function EmailFields({ form, channel }: FieldsProps): ReactNode {
  const { security } = form.values;
  return (
    <>
      <Group align="flex-start" wrap="nowrap">
        <TextInput label="Mail server" flex={1} {...form.getInputProps('host')} />
        <NativeSelect label="Security" w={130} data={SECURITIES} {...form.getInputProps('security')} />
        <NumberInput
          label="Port"
          w={90}
          hideControls
          allowDecimal={false}
          allowNegative={false}
          placeholder={String(USUAL_PORTS[security])}
          {...form.getInputProps('port')}
        />
      </Group>
      {security !== 'none' && (
        <Group grow align="flex-start">
          <TextInput label="User" placeholder="None" autoComplete="off" {...form.getInputProps('user')} />
          <TextInput
            type="password"
            label="Password"
            autoComplete="new-password"
            placeholder={keepsPassword(form.values, channel) ? 'Unchanged' : undefined}
            {...form.getInputProps('password')}
          />
        </Group>
      )}
      <Group grow align="flex-start">
        <TextInput label="From" placeholder="hotblock@example.com" {...form.getInputProps('from')} />
        <TextInput label="To" description="Commas separate addresses." {...form.getInputProps('to')} />
      </Group>
    </>
  );
}

function WebhookFields({ form, channel }: FieldsProps): ReactNode {
  return (
    <>
      <TextInput label="URL" description="Only admins can see it." autoComplete="off" {...form.getInputProps('url')} />
      <Checkbox label="Sign each message" {...form.getInputProps('signed', { type: 'checkbox' })} />
      {form.values.signed && (
        <TextInput
          type="password"
          label="Secret"
          description="The key of the HMAC-SHA256 in X-Hotblock-Signature."
          autoComplete="new-password"
          placeholder={keepsSecret(form.values, channel) ? 'Unchanged' : undefined}
          {...form.getInputProps('secret')}
        />
      )}
    </>
  );
}

interface Props {
  /** Without one, it adds a channel. */
  channel?: Channel;
  /** The names of the other channels. */
  taken: string[];
  onClose: () => void;
}

function required(type: ChannelValues['type'], message: string) {
  return (text: string, values: ChannelValues) => (values.type === type && !text.trim() ? message : null);
}

function nameError(name: string, taken: string[]): string | null {
  if (taken.includes(name)) return 'Another channel has this name.';
  return /^[a-z\d][\w.-]*$/i.test(name) ? null : 'Enter a name of letters, digits, “.”, “_” and “-”.';
}

export function ChannelDialog({ channel, taken, onClose }: Props): ReactNode {
  const form = useForm<ChannelValues>({
    initialValues: valuesOf(channel),
    validate: {
      name: (name) => nameError(name.trim(), taken),
      host: required('email', 'Enter a server.'),
      from: required('email', 'Enter an address.'),
      to: required('email', 'Enter an address.'),
      url: required('webhook', 'Enter a URL.'),
      secret: (secret, values) =>
        values.type === 'webhook' && values.signed && !secret && !keepsSecret(values, channel)
          ? 'Enter a secret.'
          : null,
    },
  });
  const { type, security, url } = form.values;
  const Fields = type === 'email' ? EmailFields : WebhookFields;
  const usesTls = type === 'email' ? security !== 'none' : !/^\s*http:/i.test(url);
  return (
    <FormDialog
      title={channel ? `Edit channel ${channel.name}` : 'Add channel'}
      size={600}
      submitLabel="Save"
      form={form}
      fields={FIELDS}
      onSubmit={(values) =>
        unwrap(
          api.PUT('/alert-channels/{name}', {
            params: { path: { name: values.name.trim() }, header: channel ? unchanged(channel) : absent() },
            body: requestOf(usesTls ? values : { ...values, trustedCertificate: '' }),
          }),
        )
      }
      onClose={onClose}
    >
      <Group grow align="flex-start">
        {!channel && <TextInput label="Name" autoComplete="off" data-autofocus {...form.getInputProps('name')} />}
        <NativeSelect label="Sends" data={SEVERITIES} {...form.getInputProps('leastSeverity')} />
      </Group>
      <Radio.Group label="By" {...form.getInputProps('type')}>
        <Group my={4}>
          <Radio value="email" label="E-mail" />
          <Radio value="webhook" label="Webhook" />
        </Group>
      </Radio.Group>
      <Fields form={form} channel={channel} />
      {usesTls && (
        <Textarea
          label="Trusted certificate"
          description="In PEM. Only for a server whose certificate is self-signed, or from an authority of your own."
          rows={2}
          spellCheck={false}
          {...form.getInputProps('trustedCertificate')}
        />
      )}
    </FormDialog>
  );
}
