create table note (text varchar);
