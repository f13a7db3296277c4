//! Arguments that a second attempt could not use.

use retry_core::retrying;
use std::io;

struct Connection(String);

#[retrying]
fn consumed(connection: Connection) -> io::Result<()> { //~ per_call(name = name.into())
    drop(connection);
    Ok(())
}

#[retrying]
async fn mutated(mut connection: Connection) -> io::Result<()> { //~ add `keep(name)`
    connection.0.clear();
    Ok(())
}

impl Connection {
    #[retrying]
    fn name(&mut self) -> io::Result<&str> { //~ cannot borrow from `self`
        Ok(&self.0)
    }
}

#[retrying]
fn fill<'a>(buffer: &'a mut [u8], _: &str) -> io::Result<&'a [u8]> { //~ cannot borrow from `buffer`
    Ok(buffer)
}

#[retrying]
fn longer<'a>(first: &'a mut [u8], second: &'a mut [u8]) -> io::Result<&'a [u8]> { //~ cannot borrow from `first`
    Ok(if first.len() > second.len() { first } else { second })
}

#[retrying]
async fn one_of_several(path: String, subject: impl Into<String>, cents: u64) -> io::Result<()> { //~ not `Clone`: `impl Into<String>`
    Ok(drop((path, subject.into(), cents)))
}

struct Rows<'a>(&'a str);

impl Connection {
    #[retrying]
    fn rows(&mut self) -> io::Result<Rows> { //~ cannot borrow from a `&mut` argument
        Ok(Rows(&self.0))
    }
}

#[retrying]
async fn rows(connection: &mut Connection) -> io::Result<Rows> { //~ hidden lifetime
    Ok(Rows(&connection.0))
}

#[derive(Clone, Copy, Debug)]
struct Cents(u64);

macro_rules! show { ($($tokens:tt)*) => { format!($($tokens)*) } }

impl Cents {
    #[retrying]
    fn with_fee(mut self) -> io::Result<String> {
        self.0 += 30;
        Ok(show!("{self:?}")) //~ a string cannot name `self`
    }
}

fn main() {}
