//! The tests on MariaDB, through sqlx's MySQL driver.

mod bank;
mod cuts;
mod faults;
mod load;
mod transactions;
