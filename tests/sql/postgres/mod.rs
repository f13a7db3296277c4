//! The tests on PostgreSQL.

mod bank;
mod checkout;
mod faults;
mod halves;
mod job_queue;
mod pgbouncer;
mod recipes;
mod recovery;
mod standby;
mod statements;
mod transactions;
