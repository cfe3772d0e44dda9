drop table note;
alter table absent add column author varchar;
