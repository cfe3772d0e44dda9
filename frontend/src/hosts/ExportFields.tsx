import { Checkbox, Group, Radio, Textarea } from '@mantine/core';
import type { UseFormReturnType } from '@mantine/form';
import type { ReactNode } from 'react';
import { Notice } from '../ui/Notice';
import { ChapFields } from './ChapFields';
import { chapFields, entries, type ExportValues, hasSecret, isGuarded } from './exportForm';
import { type Export, PROTOCOL_NAMES } from './exports';
import { networkWarning } from './networks';

const MAX_WARNINGS = 3;

interface Props<Values> {
  form: UseFormReturnType<Values>;
  existing?: Export;
}

export function ExportFields<Values extends ExportValues>({ form, existing }: Props<Values>): ReactNode {
  const { allow, protocols } = form.values;
  const guarded = isGuarded(form.values);
  // Once they have been used they stay, so that they do not vanish as their last letter is deleted.
  const showsGuards = protocols.includes('iscsi') || guarded || form.isTouched('initiators');
  const warnings = [...new Set(entries(allow))].flatMap((entry) => networkWarning(entry) ?? []);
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
      {warnings.slice(0, MAX_WARNINGS).map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
      <Checkbox label="Read-only" {...form.getInputProps('readOnly', { type: 'checkbox' })} />
      <Checkbox.Group
        label="Make every write durable"
        description="Without it writes are faster, but a crash of the appliance loses the latest, and hosts are never told."
        {...form.getInputProps('durableWrites')}
      >
        <Group my={6} gap="xl">
          {protocols.map((protocol) => (
            <Checkbox key={protocol} value={protocol} label={`Over ${PROTOCOL_NAMES[protocol]}`} />
          ))}
        </Group>
      </Checkbox.Group>
      {showsGuards && <IscsiFields form={form} existing={existing} />}
      {existing?.secretNeeded && chapFields(form.values).length === 0 && (
        <Notice tone="warning">Saving opens the export without CHAP.</Notice>
      )}
      {hasSecret(existing, 'chap') && chapFields(form.values).length === 0 && (
        <Notice tone="info">Saving forgets the stored CHAP secrets.</Notice>
      )}
      {!!existing?.initiators.length && entries(form.values.initiators).length === 0 && (
        <Notice tone="warning">Saving forgets the initiator names, and lets in any from the allowed hosts.</Notice>
      )}
      {guarded && (protocols.includes('nbd') || !!existing?.withheldProtocols.length) && (
        <Notice tone="warning">
          NBD cannot check CHAP or initiator names, so an export that has either must do without NBD.
        </Notice>
      )}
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
        description="Hosts prove that they know a secret; with mutual CHAP the appliance does too. It encrypts nothing."
        {...form.getInputProps('authentication')}
      >
        <Group my={6} gap="xl">
          <Radio value="none" label="None" />
          <Radio value="one-way" label="One-way" />
          <Radio value="mutual" label="Mutual" />
        </Group>
      </Radio.Group>
      {chapFields(form.values).map((field) => (
        <ChapFields key={field} form={form} field={field} stored={hasSecret(existing, field)} />
      ))}
    </>
  );
}
