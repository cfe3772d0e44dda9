//! One binary, since each would link the whole engine.

mod adaptive;
mod adopted;
mod aging;
mod barriers;
mod caching;
mod ceph;
mod crashes;
mod failures;
mod fixture;
mod fuzz;
mod labels;
mod loading;
mod migration;
mod model;
mod raid;
mod repairs;
mod requests;
mod reservations;
mod restarts;
mod shared;
mod ssds;
mod warming;
mod write_back;
