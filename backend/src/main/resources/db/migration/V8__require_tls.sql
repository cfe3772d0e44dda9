alter table export add column require_tls boolean default false not null;
