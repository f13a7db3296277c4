use retry_core::reqwest::HttpError;
use retry_core::reqwest::blocking::HttpClient;
use retry_core::retrying;
use std::io;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

#[retrying]
fn download(http: &HttpClient, url: &str) -> Result<String, HttpError> {
    Ok(io::read_to_string(http.send(http.get(url))?)?)
}

#[test]
fn a_body_that_is_cut_is_fetched_again() -> anyhow::Result<()> {
    // This server hangs up halfway through its first answer.
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    std::thread::spawn(move || -> io::Result<()> {
        for body in ["sta", "statement"] {
            let (mut socket, _) = listener.accept()?;
            BufReader::new(&socket).lines().map_while(Result::ok).find(String::is_empty);
            write!(socket, "HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\n{body}")?;
        }
        Ok(())
    });

    let http = HttpClient::new(reqwest::blocking::Client::builder().no_proxy())?;
    assert_eq!(download(&http, &url)?, "statement");
    Ok(())
}
