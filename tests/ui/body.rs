//! The body keeps its own errors and warnings, at their place.

#![deny(unused)]

use retry_core::retrying;
use std::io;

#[retrying]
pub async fn type_error(name: String) -> io::Result<u32> {
    drop(name);
    Ok("three") //~ E0308
}

#[retrying]
pub fn missing_tail(cents: u32) -> io::Result<u32> { //~ remove this semicolon
    Ok(cents);
}

#[retrying]
pub fn bare_value(cents: u32) -> io::Result<u32> {
    cents //~ because of return type
}

fn main() {}
