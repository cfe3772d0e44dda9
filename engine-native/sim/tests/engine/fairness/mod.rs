mod limits;
mod pools;
mod ssds;
mod street;
