create table license (
    only_row           boolean default true primary key check (only_row),
    serial             varchar(32) not null,
    evaluation_expires timestamp with time zone,
    -- The signed file. It is checked again at every start.
    file               varchar
);
