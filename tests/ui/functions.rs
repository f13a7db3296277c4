//! Items and signatures that cannot be retried.

use retry_core::retrying;
use std::io;

#[retrying]
fn nothing() {} //~ add `-> Result

#[retrying]
fn number() -> u32 { 1 } //~ returns a `Result`, not `u32`

#[retrying]
async fn option() -> Option<u32> { None } //~ not an `Option`

#[retrying]
fn opaque_future() -> impl Future<Output = io::Result<()>> { std::future::ready(Ok(())) } //~ make this an `async fn`

#[retrying]
fn two_futures(cached: bool) -> std::pin::Pin<Box<dyn Future<Output = io::Result<()>>>> {
    if cached {
        return Box::pin(async { opaque_future().await }); //~ would not be retried
    }
    Box::pin(async { opaque_future().await })
}

#[retrying]
const fn constant() -> Result<(), ()> { Ok(()) } //~ remove `const`

#[retrying]
struct Client; //~ goes on a function

#[retrying]
impl Client { fn method() {} } //~ goes on a function

trait Gateway {
    #[retrying]
    fn charge(&self) -> io::Result<()>; //~ has no body
}

#[retrying]
fn returned_call(cached: bool) -> std::pin::Pin<Box<dyn Future<Output = io::Result<()>>>> {
    if cached {
        return Box::pin(opaque_future()); //~ would not be retried
    }
    Box::pin(async { opaque_future().await })
}

type Reported<T> = Result<T, retry_core::RetryError<io::Error>>;

#[retrying]
fn behind_an_alias() -> Reported<()> { Ok(()) } //~ behind an alias

mod sdk {
    pub struct RetryError<E>(pub E);

    #[retry_core::retrying] //~ E0308
    fn foreign() -> Result<(), RetryError<std::io::Error>> { Ok(()) } //~ with its path
}

macro_rules! unless_cached { ($cached:expr) => { if $cached { return Box::pin(std::future::pending()); } } }

#[retrying]
fn hidden_return(cached: bool) -> std::pin::Pin<Box<dyn Future<Output = std::io::Result<()>>>> {
    unless_cached!(cached); //~ could return a future that would not be retried
    Box::pin(async move { Ok(()) })
}

fn main() {}
