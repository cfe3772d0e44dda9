import { Checkbox, Group, Radio, Textarea } from '@mantine/core';
import type { UseFormReturnType } from '@mantine/form';
import type { ReactNode } from 'react';
import { Notice } from '../ui/Notice';
import { ChapBypass } from './ChapBypass';
import { ChapFields } from './ChapFields';
import { chapFields, type ExportValues } from './exportForm';
import { type Export, PROTOCOL_NAMES } from './exports';

interface Props<Values> {
  form: UseFormReturnType<Values>;
  existing?: Export;
}

export function ExportFields<Values extends ExportValues>({ form, existing }: Props<Values>): ReactNode {
  const { allow, protocols } = form.values;
  return (
    <>
      <Checkbox.Group label="Protocols" {...form.getInputProps('protocols')}>
        <Group my={6} gap="xl">
          {Object.entries(PROTOCOL_NAMES).map(([protocol, name]) => (
            <Checkbox key={protocol} value={protocol} label={name} />
          ))}
        </Group>
      </Checkbox.Group>
      <Textarea
        label="Allowed hosts"
        description="Addresses or networks, such as 192.168.10.0/24, one a line. 127.0.0.1 is the appliance itself."
        autosize
        minRows={2}
        maxRows={8}
        spellCheck={false}
        {...form.getInputProps('allow')}
      />
      {allow.trim() === '' && <Notice tone="warning">With an empty list, no host can connect.</Notice>}
      {/\/0+(?!\d)/.test(allow) && (
        <Notice tone="warning">A /0 network lets in every host that can reach the appliance.</Notice>
      )}
      <Checkbox label="Read-only" {...form.getInputProps('readOnly', { type: 'checkbox' })} />
      <Checkbox.Group
        label="Make every write durable"
        description="Writes are slower, but a host that carries on through a crash of the appliance loses none."
        {...form.getInputProps('durableWrites')}
      >
        <Group my={6} gap="xl">
          {protocols.map((protocol) => (
            <Checkbox key={protocol} value={protocol} label={`Over ${PROTOCOL_NAMES[protocol]}`} />
          ))}
        </Group>
      </Checkbox.Group>
      {protocols.includes('iscsi') && <IscsiFields form={form} existing={existing} />}
      {existing?.chap && chapFields(form.values).length === 0 && (
        <Notice tone="info">Saving forgets the stored CHAP secrets.</Notice>
      )}
      {protocols.includes('nbd') && chapFields(form.values).length > 0 && <ChapBypass />}
      {protocols.includes('nbd') && (
        <Checkbox
          label="Require TLS for NBD"
          description="Otherwise each host chooses. TLS encrypts; a host's address is still the only check on it."
          {...form.getInputProps('requireTls', { type: 'checkbox' })}
        />
      )}
    </>
  );
}

function IscsiFields<Values extends ExportValues>({ form, existing }: Props<Values>): ReactNode {
  return (
    <>
      <Textarea
        label="iSCSI initiators"
        description="Such as iqn.1993-08.org.debian:01:5f2a, one a line. Empty lets in any, from the hosts above."
        autosize
        minRows={1}
        maxRows={8}
        spellCheck={false}
        {...form.getInputProps('initiators')}
      />
      <Radio.Group
        label="CHAP"
        description="Hosts prove that they know a secret; with mutual CHAP the appliance does too. It guards iSCSI only, and encrypts nothing."
        {...form.getInputProps('authentication')}
      >
        <Group my={6} gap="xl">
          <Radio value="none" label="None" />
          <Radio value="one-way" label="One-way" />
          <Radio value="mutual" label="Mutual" />
        </Group>
      </Radio.Group>
      {chapFields(form.values).map((field) => (
        <ChapFields key={field} form={form} field={field} stored={Boolean(existing?.[field])} />
      ))}
    </>
  );
}
