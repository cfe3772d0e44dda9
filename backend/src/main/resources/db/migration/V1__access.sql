create table account (
    name          varchar_ignorecase(63) primary key,
    role          varchar(16) not null,
    password_hash varchar(255) not null,
    created       timestamp with time zone not null
);

-- A token is 256 random bits, so a plain SHA-256 of it is as safe as a slow hash, and can be looked up.
create table api_token (
    id            uuid primary key,
    name          varchar(100) not null,
    account       varchar_ignorecase(63) not null references account on delete cascade,
    role          varchar(16) not null,
    secret_sha256 binary(32) not null unique,
    created       timestamp with time zone not null,
    expires       timestamp with time zone,
    last_used     timestamp with time zone
);
