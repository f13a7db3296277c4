//! A misspelled type is one error, and a moved argument is named, as without the attribute.
#![deny(deprecated)]

use retry_core::retrying;
use std::io;

fn send<T>(_: T) -> io::Result<()> { Ok(()) }

#[retrying]
fn shared(client: &Missing) -> io::Result<()> { send(client) } //~ E04

#[retrying]
async fn lent(client: &mut Missing) -> io::Result<()> { send(client) } //~ E04

#[retrying]
fn owned(client: Missing) -> io::Result<()> { send(client) } //~ E04

#[retrying]
async fn moved(order: String) -> io::Result<()> { send(order)?; send(order) } //~ moved value: `order`

#[retrying]
fn moved_sync(order: String) -> io::Result<()> { send(order)?; send(order) } //~ moved value: `order`

fn main() {}
