alter table export add column durable_writes varchar array default array['ISCSI'] not null;
