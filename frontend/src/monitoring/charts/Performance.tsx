import { Center, Group, Paper, SegmentedControl, SimpleGrid, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { humanize } from '../../ui/format/text';
import { SimulatedBadge } from '../../ui/badges';
import { Loaded } from '../../ui/Loaded';
import { type History, type Point, SPANS, useHistory, useLatest, useSpan } from './activity';
import { NO_FIGURE } from './figures';
import { LegendKey } from './LegendKey';
import { type Metric, METRICS } from './metrics';
import { CHART_HEIGHT, TimeChart } from './TimeChart';

/** The charts of the virtual disk `name`, or without one of all together. */
export function Performance({ name, simulated }: { name?: string; simulated: boolean }): ReactNode {
  const [span, setSpan] = useSpan();
  const history = useHistory(name, span);
  const latest = useLatest(name);
  return (
    <Stack component="section" aria-label="Performance" gap="sm">
      <Group justify="space-between">
        <Group gap="sm">
          <Title order={2}>Performance</Title>
          {simulated && <SimulatedBadge />}
        </Group>
        <SegmentedControl
          size="xs"
          aria-label="Time span"
          data={SPANS.map((value) => ({ value, label: humanize(value) }))}
          value={span}
          onChange={setSpan}
        />
      </Group>
      <Loaded query={history}>
        {(data) => (
          <SimpleGrid cols={{ base: 1, xs: 2 }}>
            {METRICS.map((metric) => (
              <MetricCard key={metric.title} metric={metric} history={data} latest={latest} />
            ))}
          </SimpleGrid>
        )}
      </Loaded>
    </Stack>
  );
}

function MetricCard({ metric, history, latest }: { metric: Metric; history: History; latest?: Point }): ReactNode {
  const now = latest && metric.headline(latest);
  const measured = history.points.some((point) => metric.headline(point) != null);
  return (
    <Paper component="figure" aria-label={metric.title} withBorder m={0} p="md" pb={4} miw={0}>
      <Group justify="space-between" align="flex-start" wrap="nowrap" gap="xs" mb={6}>
        <div>
          <Title order={3} c="dimmed" fw={500}>
            {metric.title}
          </Title>
          <Text fz={24} fw={640} lh={1.25} style={{ fontVariantNumeric: 'tabular-nums' }}>
            {now == null ? NO_FIGURE : metric.format(now)}{' '}
            <Text span size="xs" c="dimmed" fw={400}>
              now
            </Text>
          </Text>
        </div>
        <Group gap="sm" justify="flex-end">
          {metric.series.map(({ label, color }) => (
            <LegendKey key={label} colors={[color]} label={label} />
          ))}
        </Group>
      </Group>
      {measured ? (
        <TimeChart metric={metric} history={history} />
      ) : (
        <Center h={CHART_HEIGHT} c="dimmed" pb="lg">
          Nothing was measured in this time.
        </Center>
      )}
    </Paper>
  );
}
