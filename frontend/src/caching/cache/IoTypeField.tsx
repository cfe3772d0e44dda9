import { NativeSelect, Paper, Radio, Table, TextInput, VisuallyHidden } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { formatBinaryBytes } from '../../ui/format/size';
import classes from './cache.module.css';
import { type CacheForm, CUSTOM } from './cacheForm';
import { ioTypeLabel, thresholdText } from './ioTypes';

const PARAMETERS = ['Block', 'Sub-block', 'Populate on read', 'Populate on write'] as const;

const THRESHOLDS = 'Once a block has been read or written this often, the sub-blocks in use are copied to the SSDs.';
const IN_WRITE_BACK =
  'Write-back takes writes even with “Never”: the threshold decides whether they stay once they are written back.';

const choices = (sizes: number[]) => sizes.map((bytes) => ({ value: String(bytes), label: formatBinaryBytes(bytes) }));
const BLOCKS = choices([1, 2, 4].map((mib) => mib << 20));
const SUB_BLOCKS = choices([4, 8, 16, 32, 64].map((kib) => kib << 10));

export function IoTypeField({ form, presets }: { form: CacheForm; presets: Schemas['IoType'][] }): ReactNode {
  const chosen = form.values.ioType;

  function row(name: string, suits: string, parameters: ReactNode[]): ReactNode {
    const choose = (): void => {
      if (form.values.enabled) form.setFieldValue('ioType', name);
    };
    return (
      <Table.Tr key={name} data-chosen={name === chosen || undefined} onClick={choose}>
        <Table.Td>
          <Radio value={name} label={ioTypeLabel(name)} description={suits} styles={{ description: { margin: 0 } }} />
        </Table.Td>
        {PARAMETERS.map((parameter, index) => (
          <Table.Td key={parameter}>{parameters[index]}</Table.Td>
        ))}
      </Table.Tr>
    );
  }

  return (
    <Radio.Group
      label="I/O Type"
      description={form.values.mode === 'write-back' ? `${THRESHOLDS} ${IN_WRITE_BACK}` : THRESHOLDS}
      {...form.getInputProps('ioType')}
    >
      <Paper withBorder mb={6} style={{ overflow: 'hidden' }}>
        <Table className={classes.types} horizontalSpacing="xs" verticalSpacing={7}>
          <Table.Thead>
            <Table.Tr>
              <Table.Th>
                <VisuallyHidden>Type</VisuallyHidden>
              </Table.Th>
              {PARAMETERS.map((parameter) => (
                <Table.Th key={parameter} miw={84}>
                  {parameter}
                </Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {presets.map((type) =>
              row(type.name, type.suits, [
                formatBinaryBytes(type.blockBytes),
                formatBinaryBytes(type.subBlockBytes),
                type.learned ? 'Learned' : thresholdText(type.populateOnRead, 'read'),
                type.learned ? 'Learned' : thresholdText(type.populateOnWrite, 'write'),
              ]),
            )}
            {row(CUSTOM, 'Your own parameters. A threshold of 0 means never.', chosen === CUSTOM ? inputs(form) : [])}
          </Table.Tbody>
        </Table>
      </Paper>
    </Radio.Group>
  );
}

function inputs(form: CacheForm): ReactNode[] {
  const field = (label: string, name: string) => ({
    size: 'xs',
    'aria-label': label,
    ...form.getInputProps(`custom.${name}`),
  });
  return [
    <NativeSelect w={78} data={BLOCKS} {...field('Block', 'blockBytes')} />,
    <NativeSelect w={82} data={SUB_BLOCKS} {...field('Sub-block', 'subBlockBytes')} />,
    <TextInput inputMode="numeric" maxLength={3} {...field('Populate on read', 'populateOnRead')} />,
    <TextInput inputMode="numeric" maxLength={3} {...field('Populate on write', 'populateOnWrite')} />,
  ];
}
