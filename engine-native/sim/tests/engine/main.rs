//! One binary, since each would link the whole engine.

mod caching;
mod crashes;
mod failures;
mod fixture;
mod fuzz;
mod labels;
mod model;
mod restarts;
mod write_back;
