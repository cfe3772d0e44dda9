-- These hold JSON. The service works from memory, and reads them only at its start.
create table alert (
    id bigint primary key,
    content varchar not null
);

create table alert_outbox (
    channel varchar primary key,
    notices varchar not null
);

-- At most one row. SMTP and signing need their secrets unhashed.
create table alert_channels (
    settings varchar not null
);
