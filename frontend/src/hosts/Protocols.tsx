import { Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { count } from '../ui/format/text';
import { Tag } from '../ui/badges';
import { CopyButton } from '../ui/Copy';
import { type Export, nbdUrlOf, PROTOCOL_NAMES } from './exports';

interface Offer {
  protocol: string;
  url: string;
  guards: string[];
}

function offersOf(exported: Export): Offer[] {
  const { iscsiUrl, initiators, chap, mutualChap, requireTls } = exported;
  const nbdUrl = nbdUrlOf(exported);
  const guard = (applies: unknown, text: string): string[] => (applies ? [text] : []);
  const iscsi = [
    ...guard(chap, mutualChap ? 'Mutual CHAP' : 'CHAP'),
    ...guard(initiators.length, count(initiators.length, 'initiator')),
  ];
  const nbd = guard(requireTls, 'TLS required');
  return [
    ...(iscsiUrl ? [{ protocol: PROTOCOL_NAMES.iscsi, url: iscsiUrl, guards: iscsi }] : []),
    ...(nbdUrl ? [{ protocol: PROTOCOL_NAMES.nbd, url: nbdUrl, guards: nbd }] : []),
  ];
}

/** What a search finds an export by. */
export function protocolsText(exported: Export): string {
  const offers = offersOf(exported).flatMap(({ url, guards }) => [url, ...guards]);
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
            {guards.map((text) => (
              <Tag key={text} tone="good">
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
      {exported.secretNeeded && (
        <Group>
          <Tag tone="bad">Closed: it needs its CHAP secret</Tag>
        </Group>
      )}
      {exported.unrecorded && (
        <Group>
          <Tag tone="warning">Not yet stored in its pool</Tag>
        </Group>
      )}
      {exported.withheldProtocols.map((protocol) => (
        <Group key={protocol} gap={6}>
          <Text fw={560}>{PROTOCOL_NAMES[protocol]}</Text>
          <Tag tone="warning">Turned off: it cannot be guarded</Tag>
        </Group>
      ))}
    </Stack>
  );
}
