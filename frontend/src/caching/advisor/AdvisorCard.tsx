import { Button, Grid, Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { formatPercent } from '../../monitoring/charts/figures';
import { formatBytes } from '../../ui/format/size';
import { count } from '../../ui/format/text';
import { formatDateTime, formatDuration } from '../../ui/format/time';
import { SimulatedBadge } from '../../ui/badges';
import type { OpenDialog } from '../../ui/Dialog';
import { Notice } from '../../ui/Notice';
import { Section } from '../../ui/Page';
import { type Advice, useAdvice } from './advice';
import { Predictions } from './Predictions';
import { Recommendation } from './Recommendation';
import { RequestMix } from './RequestMix';

interface Props {
  disk: Schemas['VirtualDisk'];
  open: OpenDialog;
}

export function AdvisorCard({ disk, open }: Props): ReactNode {
  const { data: advice, error, isFetching, refetch } = useAdvice(disk);
  if (disk.state === 'offline') return null;
  const actions = (
    <Group gap="xs" my={-4}>
      {disk.simulated && <SimulatedBadge />}
      <Button variant="default" size="xs" aria-busy={isFetching} onClick={() => void refetch({ cancelRefetch: false })}>
        {advice ? 'Update the advice' : 'Get advice'}
      </Button>
    </Group>
  );
  return (
    <Section title="Advisor" actions={actions}>
      <Stack>
        <Text role="status" c="dimmed">
          {isFetching
            ? 'Replaying the sampled requests through each I/O type. This takes a few seconds.'
            : advice
              ? basis(advice)
              : 'Which cache would suit this virtual disk? The advisor tries each I/O type at several sizes on a sample of its real requests.'}
        </Text>
        {error && !isFetching && <Notice tone="bad">{error.message}</Notice>}
        {advice && <Findings disk={disk} open={open} advice={advice} />}
      </Stack>
    </Section>
  );
}

function basis(advice: Advice): string {
  const requests = advice.readRequests + advice.writeRequests;
  const asOf = `As of ${formatDateTime(advice.computedAt)}`;
  if (requests === 0) return `${asOf}, no host has used it.`;
  const seen = `${count(requests, 'request')} in ${formatDuration(advice.observedSeconds)}`;
  const sample = advice.sampledShare < 1 ? ` ${formatPercent(advice.sampledShare)} of the disk was sampled.` : '';
  return `${asOf}, hosts had made ${seen}, touching ${formatBytes(advice.footprintBytes)}.${sample}`;
}

function Findings({ disk, open, advice }: Props & { advice: Advice }): ReactNode {
  const { predictions, recommended, writeBackPredictions, writeBackRecommended, note } = advice;
  const predicted = predictions.length + writeBackPredictions.length > 0;
  return (
    <>
      {recommended ? (
        <Recommendation disk={disk} open={open} prediction={recommended} note={note} />
      ) : (
        <Notice
          tone="info"
          title={predicted ? 'No write-through cache is recommended' : 'Too little traffic to advise on'}
        >
          {predicted && 'It would save the disks hardly any time, at any size. '}
          {note ?? 'Let hosts do their usual work for a while, and then update the advice.'}
        </Notice>
      )}
      {writeBackRecommended && <Recommendation writesBack disk={disk} open={open} prediction={writeBackRecommended} />}
      {advice.readRequests + advice.writeRequests > 0 && (
        <Grid gap="xl">
          {predicted && (
            <Grid.Col span={{ base: 12, lg: 8 }} miw={0}>
              <Predictions advice={advice} />
            </Grid.Col>
          )}
          <Grid.Col span={{ base: 12, lg: 4 }}>
            <RequestMix advice={advice} />
          </Grid.Col>
        </Grid>
      )}
    </>
  );
}
