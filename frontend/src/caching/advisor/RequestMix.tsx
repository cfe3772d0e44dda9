import { Group, Progress, Stack, Table, Title, VisuallyHidden } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatPercent } from '../../monitoring/charts/figures';
import { LegendKey } from '../../monitoring/charts/LegendKey';
import { formatBinaryBytes, formatBytes } from '../../ui/format/size';
import type { Advice } from './advice';

const READS = 'brand.5';
const WRITES = 'ember.5';

/** The share of all requests that each size has, as reads and as writes. */
export function RequestMix({ advice }: { advice: Advice }): ReactNode {
  const { requestSizes, readRequests, writeRequests, readBytes, writeBytes } = advice;
  const used = requestSizes.map(({ reads, writes }) => reads + writes > 0);
  const sizes = requestSizes.slice(used.indexOf(true), used.lastIndexOf(true) + 1);
  const share = (requests: number): number => requests / (readRequests + writeRequests);
  return (
    <Stack gap="sm">
      <Title order={3}>Requests by size</Title>
      <Table aria-label="Requests by size" fz="xs" withRowBorders={false} horizontalSpacing={4} verticalSpacing={4}>
        <Table.Thead>
          <Table.Tr>
            <Table.Th w={64}>Up to</Table.Th>
            <Table.Th>
              <VisuallyHidden>Share</VisuallyHidden>
            </Table.Th>
            <Table.Th w={48} ta="right">
              Reads
            </Table.Th>
            <Table.Th w={48} ta="right">
              Writes
            </Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {sizes.map(({ upToBytes, reads, writes }) => (
            <Table.Tr key={upToBytes}>
              <Table.Td>{formatBinaryBytes(upToBytes)}</Table.Td>
              <Table.Td>
                <Progress.Root aria-hidden size={8} bg="var(--hb-line)">
                  <Progress.Section value={100 * share(reads)} color={READS} />
                  <Progress.Section value={100 * share(writes)} color={WRITES} />
                </Progress.Root>
              </Table.Td>
              <Table.Td ta="right">{formatPercent(share(reads))}</Table.Td>
              <Table.Td ta="right">{formatPercent(share(writes))}</Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      <Group gap="md" style={{ rowGap: 4 }}>
        <LegendKey colors={[READS]} label={`${formatPercent(share(readRequests))} reads, ${formatBytes(readBytes)}`} />
        <LegendKey
          colors={[WRITES]}
          label={`${formatPercent(share(writeRequests))} writes, ${formatBytes(writeBytes)}`}
        />
      </Group>
    </Stack>
  );
}
