import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { formatPercent } from '../charts/figures';
import { Meter } from '../charts/Meter';
import type { Disk } from '../../storage/disks/disks';
import { formatBytes } from '../../ui/format/size';
import { formatDate } from '../../ui/format/time';
import { ActionButton } from '../../ui/actions';
import type { OpenDialog } from '../../ui/Dialog';
import { Facts } from '../../ui/Facts';
import { Section } from '../../ui/Page';
import { formatRoughly, type Health } from './health';
import { RatingDialog } from './RatingDialog';

type Endurance = Schemas['Endurance'];

function rating({ ratedBytes, ratedDriveWritesPerDay, ratingSource }: Endurance): ReactNode {
  if (ratedBytes == null || ratedDriveWritesPerDay == null) {
    return <Text c="dimmed">Unknown. State it from the data sheet.</Text>;
  }
  const source = ratingSource === 'stated' ? 'as stated' : 'inferred from its wear';
  return `${formatBytes(ratedBytes)}, ${source}: ${formatRoughly(ratedDriveWritesPerDay)} drive writes a day for 5 years`;
}

function wearsOut({ wearsOutAt, usedPercent, remainingBytes, writtenBytesPerDay }: Endurance): ReactNode {
  if (usedPercent != null && usedPercent >= 100) return 'It is worn out.';
  if (wearsOutAt) return `${formatDate(wearsOutAt)}, at this pace`;
  return remainingBytes != null && writtenBytesPerDay != null ? 'Never, at this pace' : <Text c="dimmed">Unknown</Text>;
}

export function EnduranceCard(props: {
  disk: Disk;
  health: Health;
  endurance: Endurance;
  open: OpenDialog;
}): ReactNode {
  const { disk, health, endurance, open } = props;
  const { usedPercent, driveWritesPerDay: pace, ratedDriveWritesPerDay: rated, writtenBytesPerDay } = endurance;
  const button = (
    <ActionButton
      variant="default"
      size="xs"
      onClick={() => open((close) => <RatingDialog disk={disk} health={health} onClose={close} />)}
    >
      State rating
    </ActionButton>
  );
  return (
    <Section title="Endurance" actions={button}>
      <Stack>
        {usedPercent != null && (
          <Meter label="Used" value={formatPercent(usedPercent / 100)} share={usedPercent / 100} />
        )}
        {pace != null && (
          <Meter
            label="Drive writes per day"
            value={formatRoughly(pace) + (rated == null ? '' : ` of ${formatRoughly(rated)}`)}
            share={rated == null ? undefined : pace / rated}
            note={`${formatBytes(writtenBytesPerDay ?? 0)} a day`}
          />
        )}
        <Facts facts={{ Rating: rating(endurance), 'Wears out': wearsOut(endurance) }} />
      </Stack>
    </Section>
  );
}
