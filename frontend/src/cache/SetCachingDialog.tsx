import { Checkbox, Fieldset, Stack } from '@mantine/core';
import { useForm } from '@mantine/form';
import { type ReactNode, useState } from 'react';
import { api, type Schemas, unwrap } from '../api/client';
import { useDisks } from '../api/queries';
import { diskName } from '../disks/DiskName';
import { formatBytes } from '../format/size';
import { count } from '../format/text';
import { JobProgress } from '../jobs/JobProgress';
import { announceOutcome, followJob, type Job } from '../jobs/jobs';
import { Dialog, useReturnFocus } from '../ui/Dialog';
import { FormDialog } from '../ui/FormDialog';
import { Loading } from '../ui/Loaded';
import { Notice } from '../ui/Notice';
import { notifyDone } from '../ui/notify';
import classes from './cache.module.css';
import { type Advised, type CacheValues, requestOf, typingErrors, valuesOf, withAdvice } from './cacheForm';
import { ExclusiveOffer } from './ExclusiveOffer';
import { Findings } from './Findings';
import { IoTypeField } from './IoTypeField';
import { ioTypeLabel } from './ioTypes';
import { LicenseOffer } from './LicenseOffer';
import { ModeField } from './ModeField';
import { PreviewSummary } from './PreviewSummary';
import { type Cache, useCacheToEdit, useIoTypes, usePreview } from './queries';
import { SizeFields } from './SizeFields';
import { SsdField } from './SsdField';
import { Verdict } from './Verdict';

export const SET_CACHING = 'Set SSD Caching';

const WIDTH = 980;
/** A drain can take hours. After this long, the dialog leaves it to the background. */
const DRAIN_PATIENCE_MS = 3000;

interface Props {
  disk: Schemas['VirtualDisk'];
  /** The ID of an SSD that is to make way for another. */
  replacing?: string;
  /** The advisor's recommendation, to start from. */
  advised?: Advised;
  onClose: () => void;
}

export function SetCachingDialog(props: Props): ReactNode {
  const { disk, onClose } = props;
  // The editor replaces the dialog that waits for it, and so does not know what opened that.
  useReturnFocus();
  const cache = useCacheToEdit(disk.name);
  const presets = useIoTypes();
  const disks = useDisks();
  if (cache.data !== undefined && presets.data && disks.data) {
    return <CacheEditor {...props} cache={cache.data} presets={presets.data} disks={disks.data} />;
  }
  const error = cache.error ?? presets.error ?? disks.error;
  return (
    <Dialog title={SET_CACHING} size={WIDTH} onClose={onClose}>
      {error ? <Notice tone="bad">{error.message}</Notice> : <Loading />}
    </Dialog>
  );
}

interface EditorProps extends Props {
  cache: Cache | null;
  presets: Schemas['IoType'][];
  disks: Schemas['Disk'][];
}

function CacheEditor({ disk, cache, presets, disks, replacing, advised, onClose }: EditorProps): ReactNode {
  const { name } = disk;
  const form = useForm({ initialValues: withAdvice(valuesOf(cache, replacing), advised), validate: typingErrors });
  const { enabled } = form.values;
  const { preview, current, error } = usePreview(name, requestOf(form.values));
  const [job, setJob] = useState<Job | null>(null);
  const mayDrain = cache?.mode === 'write-back';
  const replaced = disks.find(({ id }) => id === replacing && !form.values.disks.includes(id));

  async function apply(values: CacheValues): Promise<void> {
    if (!values.enabled && !cache) return;
    const params = { path: { name } };
    const started = values.enabled
      ? await unwrap(api.PUT('/virtual-disks/{name}/ssd-cache', { params, body: requestOf(values) }))
      : await unwrap(api.DELETE('/virtual-disks/{name}/ssd-cache', { params }));
    const done = `SSD caching is ${values.enabled ? 'on' : 'off'} for ${name}.`;
    const ending = followJob(started, setJob).finally(() => setJob(null));
    const patience = new Promise<null>((resolve) => setTimeout(resolve, DRAIN_PATIENCE_MS, null));
    if (await (mayDrain ? Promise.race([ending, patience]) : ending)) return notifyDone(done);
    notifyDone(`This goes on in the background. Follow or cancel it on the page of ${name}.`);
    announceOutcome(ending, done);
  }

  // A half-typed field is left out of the preview, whose refusals would then be about something else.
  const refused = current && preview?.allowed === false && Object.keys(typingErrors(form.values)).length === 0;
  return (
    <FormDialog
      title={SET_CACHING}
      size={WIDTH}
      form={form}
      submitLabel="OK"
      submitDisabled={enabled && refused}
      danger={enabled ? form.values.wipe : cache !== null}
      status={job ? <JobProgress job={job} /> : enabled && preview && <Verdict preview={preview} />}
      onSubmit={apply}
      onClose={onClose}
    >
      <Checkbox
        label="Enable"
        description={`Serve the hot data of ${name} (${formatBytes(disk.sizeBytes)}) from SSDs. Hosts stay connected.`}
        data-autofocus
        styles={{ label: { fontWeight: 600 }, description: { margin: 0 } }}
        {...form.getInputProps('enabled', { type: 'checkbox' })}
      />
      {!enabled && cache && (
        <Notice tone="warning">
          This removes the cache and frees {count(cache.disks.length, 'SSD')}. No data is lost, but reads fall back to
          the speed of the hard disks, and a new cache has to warm up again.
          {mayDrain && ' Its dirty data is written back first, which can take hours. Hosts go on working.'}
        </Notice>
      )}
      {enabled && replaced && (
        <Notice tone="info">Select the SSD that replaces {diskName(replaced)}. The others keep what they hold.</Notice>
      )}
      {enabled && advised && (
        <Notice tone="info">
          The advisor recommends {formatBytes(advised.cacheBytes)} with the I/O type {ioTypeLabel(advised.ioType)}.
          Select SSDs that hold that much, or twice as much for a mirror.
        </Notice>
      )}
      {enabled && preview && <LicenseOffer preview={preview} />}
      <Fieldset variant="unstyled" className={classes.layout} disabled={!enabled}>
        <Stack>
          <IoTypeField form={form} presets={presets} />
          <ModeField form={form} preview={enabled ? preview : undefined} />
          {enabled && preview && <ExclusiveOffer name={name} preview={preview} />}
          <SsdField
            form={form}
            disks={disks}
            preview={preview}
            startsOpen={replacing !== undefined || advised !== undefined}
          />
          <SizeFields name={name} form={form} preview={enabled ? preview : undefined} />
          {enabled && preview && <Findings form={form} disks={disks} preview={preview} />}
        </Stack>
        {preview && <PreviewSummary preview={preview} current={current} ssds={form.values.disks.length} />}
      </Fieldset>
      {enabled && error && <Notice tone="bad">{error.message}</Notice>}
    </FormDialog>
  );
}
