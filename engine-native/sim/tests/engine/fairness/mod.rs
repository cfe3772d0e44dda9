mod limits;
mod pools;
mod street;
