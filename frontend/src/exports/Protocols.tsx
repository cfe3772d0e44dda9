import { Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { count } from '../format/text';
import { Tag, type Tone } from '../ui/badges';
import { CopyButton } from '../ui/Copy';
import { type Export, nbdUrlOf, PROTOCOL_NAMES } from './exports';

interface Offer {
  protocol: string;
  url: string;
  guards: { text: string; tone: Tone }[];
}

function offersOf(exported: Export): Offer[] {
  const { iscsiUrl, initiators, chap, mutualChap, requireTls } = exported;
  const nbdUrl = nbdUrlOf(exported);
  const guard = (applies: unknown, text: string, tone: Tone = 'good'): Offer['guards'] =>
    applies ? [{ text, tone }] : [];
  const iscsi = [
    ...guard(chap, mutualChap ? 'Mutual CHAP' : 'CHAP'),
    ...guard(initiators.length, count(initiators.length, 'initiator')),
  ];
  const nbd = [...guard(requireTls, 'TLS required'), ...guard(chap && iscsiUrl, 'Bypasses CHAP', 'warning')];
  return [
    ...(iscsiUrl ? [{ protocol: PROTOCOL_NAMES.iscsi, url: iscsiUrl, guards: iscsi }] : []),
    ...(nbdUrl ? [{ protocol: PROTOCOL_NAMES.nbd, url: nbdUrl, guards: nbd }] : []),
  ];
}

/** What a search finds an export by. */
export function protocolsText(exported: Export): string {
  const offers = offersOf(exported).flatMap(({ url, guards }) => [url, ...guards.map(({ text }) => text)]);
  return [...offers, ...exported.initiators].join(' ');
}

/** Each protocol of an export, with its URL and what guards it. */
export function Protocols({ exported }: { exported: Export }): ReactNode {
  return (
    <Stack gap={6}>
      {offersOf(exported).map(({ protocol, url, guards }) => (
        <div key={protocol}>
          <Group gap={6}>
            <Text fw={560}>{protocol}</Text>
            {guards.map(({ text, tone }) => (
              <Tag key={text} tone={tone}>
                {text}
              </Tag>
            ))}
          </Group>
          <Group gap={4} wrap="nowrap">
            <Text size="xs" c="dimmed" style={{ overflowWrap: 'anywhere' }}>
              {url}
            </Text>
            <CopyButton text={url} what={`the ${protocol} URL of ${exported.virtualDisk}`} />
          </Group>
        </div>
      ))}
    </Stack>
  );
}
