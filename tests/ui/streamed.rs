//! Bodies that stream from or into a field.

use retry_core::retrying;
use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::Mutex;

struct Transfer {
    file: File,
    log: Mutex<File>,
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

    #[retrying]
    fn append(&mut self, record: &[u8]) -> io::Result<()> { self.file.write_all(record) } //~ `write_all` would leave

    #[retrying]
    fn locked(&self) -> io::Result<()> { self.log.lock().unwrap().write_all(b"paid") } //~ `write_all` would leave

    #[retrying]
    fn line(&mut self) -> io::Result<()> { writeln!(self.file, "paid") } //~ `writeln` would leave

    #[retrying]
    fn header(&self) -> io::Result<()> { (&self.file).read_exact(&mut [0; 8]) } //~ `read_exact` would leave

    #[retrying]
    fn returned(&self) -> io::Result<()> { return (&self.file).write_all(b"paid"); } //~ `write_all` would leave

    #[retrying]
    fn chunk(&mut self) -> io::Result<usize> { let file = &mut self.file; file.read(&mut [0; 8]) } //~ `read` would leave
}

#[retrying]
fn text(transfer: &mut Transfer) -> io::Result<String> { io::read_to_string(&mut transfer.file) } //~ add `keep(transfer)`

fn main() {}
