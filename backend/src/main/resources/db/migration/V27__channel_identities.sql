-- JSON: a random id for each channel's name, so that a later channel of that name gets other ETags.
alter table alert_channels add ids varchar default '{}' not null;
