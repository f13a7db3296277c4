//! Bodies that stream from or into a field.

use retry_core::retrying;
use std::fs::File;
use std::io::{self, Read};

struct Transfer {
    file: File,
    ids: std::vec::IntoIter<u32>,
}

impl Transfer {
    #[retrying]
    fn upload(&mut self) -> io::Result<u64> { io::copy(&mut self.file, &mut io::sink()) } //~ add `keep(self)`

    #[retrying]
    fn download(&mut self) -> io::Result<u64> { io::copy(&mut io::empty(), &mut self.file) } //~ `copy` would leave

    #[retrying]
    fn shared(&self) -> io::Result<u64> { io::copy(&mut &self.file, &mut io::sink()) } //~ `copy` would leave

    #[retrying]
    fn bytes(&mut self) -> io::Result<usize> { self.file.read_to_end(&mut vec![]) } //~ `read_to_end` would leave

    #[retrying]
    fn page(&mut self) -> io::Result<Vec<u32>> { Ok(self.ids.by_ref().take(9).collect()) } //~ `by_ref` would leave
}

#[retrying]
fn text(transfer: &mut Transfer) -> io::Result<String> { io::read_to_string(&mut transfer.file) } //~ add `keep(transfer)`

fn main() {}
