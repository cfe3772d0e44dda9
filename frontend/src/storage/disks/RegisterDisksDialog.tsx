import { Button, Checkbox, Group, Input, NativeSelect, Text, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { ApiError, messageOf } from '../../api/problem';
import { formatBytes } from '../../ui/format/size';
import { count } from '../../ui/format/text';
import { type Column, DataTable } from '../../ui/DataTable';
import { FormDialog } from '../../ui/FormDialog';
import { Loaded } from '../../ui/Loaded';
import { Notice } from '../../ui/Notice';
import { notifyDone } from '../../ui/notify';
import { selectionColumn } from '../../ui/selection';
import { DiskName } from './DiskName';
import { type Media, MEDIA_OPTIONS } from './disks';

type Candidate = Schemas['DiskCandidate'];

interface Values {
  selected: string[];
  path: string;
  pathMedia: Media | '';
}

export function RegisterDisksDialog({ onClose }: { onClose: () => void }): ReactNode {
  const candidates = useQuery({ queryKey: ['disk-candidates'], queryFn: () => unwrap(api.GET('/disk-candidates')) });
  const [media, setMedia] = useState<Record<string, Media>>({});
  const form = useForm<Values>({
    initialValues: { selected: [], path: '', pathMedia: '' },
    validate: {
      selected: (selected, { path }) => (selected.length || path.trim() ? null : 'Select a disk, or enter a path.'),
    },
  });
  // Paths that were refused for a label, and whether the user says that a host wrote it.
  const [labelIgnored, setLabelIgnored] = useState<Record<string, boolean>>({});

  async function registerOne(path: string, kind: Media | null | undefined): Promise<void> {
    const body = { path, media: kind, ignoreLabel: labelIgnored[path] };
    await unwrap(api.POST('/disks', { body })).catch((error: unknown) => {
      if (error instanceof ApiError && error.problem.field === 'ignoreLabel') {
        setLabelIgnored((others) => ({ ...others, [path]: false }));
      }
      throw error;
    });
  }

  const select = (paths: string[]): void => form.setFieldValue('selected', paths);

  /** Each disk stands alone: those that were registered stay so, and the dialog keeps the others. */
  async function register({ selected, path, pathMedia }: Values): Promise<void> {
    const refused = new Map<string, string>();
    for (const candidate of selected) {
      await registerOne(candidate, media[candidate]).catch((error: unknown) => {
        if (!(error instanceof ApiError) || error.problem.code === 'unreachable') throw error;
        refused.set(candidate, messageOf(error));
      });
      form.setFieldValue('selected', (paths) => paths.filter((other) => other !== candidate));
    }
    const registered = selected.length - refused.size;
    if (refused.size > 0) {
      throw new Error(`Registered ${registered} of ${selected.length}. ${[...refused.values()].join(' ')}`);
    }
    if (path.trim()) await registerOne(path.trim(), pathMedia || null);
    notifyDone(`Registered ${count(registered + (path.trim() ? 1 : 0), 'disk')}.`);
  }

  const columns: Column<Candidate>[] = [
    selectionColumn({
      selected: form.values.selected,
      onChange: select,
      key: (disk) => disk.path,
      label: (disk) => disk.path,
      disabled: (disk) => disk.held,
    }),
    { header: 'Disk', sort: (disk) => disk.path, cell: (disk) => <DiskName disk={disk} /> },
    { header: 'Size', align: 'right', sort: (disk) => disk.sizeBytes, cell: (disk) => formatBytes(disk.sizeBytes) },
    {
      header: 'Media',
      cell: (disk) =>
        disk.held ? (
          <Text size="xs" c="dimmed">
            Mounted, or held by another program
          </Text>
        ) : (
          <NativeSelect
            size="xs"
            w={84}
            aria-label={`Media of ${disk.path}`}
            data={MEDIA_OPTIONS}
            value={media[disk.path] ?? disk.media}
            onChange={(event) => setMedia({ ...media, [disk.path]: event.currentTarget.value as Media })}
          />
        ),
    },
  ];

  return (
    <FormDialog
      title="Register disks"
      size={680}
      submitLabel="Register"
      form={form}
      onSubmit={register}
      onClose={onClose}
    >
      <Text c="dimmed">
        Registering writes nothing to a disk. Only SSDs can be a cache, so check the media: files, and disks behind some
        controllers, pass for hard disks.
      </Text>
      <Loaded query={candidates}>
        {(rows) =>
          rows.length === 0 ? (
            <Notice tone="info">
              No unregistered disks were found. To use files as disks, start Hotblock with --disk-dir.
            </Notice>
          ) : (
            <DataTable
              label="Unregistered disks"
              rows={rows}
              columns={columns}
              rowKey={(disk) => disk.path}
              sortedBy="Disk"
              pageSize={8}
              search={rows.length > 8 ? (disk) => [disk.path, disk.model, disk.serial].join(' ') : undefined}
              toolbar={
                <Group gap="xs" flex={1} justify="flex-end">
                  <Text c="dimmed" mr="auto">
                    {form.values.selected.length} of {rows.length} selected
                  </Text>
                  <Button
                    variant="default"
                    size="xs"
                    onClick={() => select(rows.filter((disk) => !disk.held).map((disk) => disk.path))}
                  >
                    Select all
                  </Button>
                </Group>
              }
            />
          )
        }
      </Loaded>
      {form.errors.selected && <Input.Error role="alert">{form.errors.selected}</Input.Error>}
      <Group align="flex-start" gap="xs" wrap="nowrap">
        <TextInput label="Another path" placeholder="/dev/disk/by-id/…" flex={1} {...form.getInputProps('path')} />
        <NativeSelect
          label="Its media"
          data={[{ value: '', label: 'Detect' }, ...MEDIA_OPTIONS]}
          {...form.getInputProps('pathMedia')}
        />
      </Group>
      {Object.entries(labelIgnored).map(([path, ignored]) => (
        <Checkbox
          key={path}
          label={`A host wrote the Hotblock label on ${path}: treat it as data`}
          checked={ignored}
          onChange={() => {
            setLabelIgnored({ ...labelIgnored, [path]: !ignored });
            const { selected, path: typed } = form.values;
            if (!ignored && path !== typed.trim() && !selected.includes(path)) select([...selected, path]);
          }}
        />
      ))}
    </FormDialog>
  );
}
