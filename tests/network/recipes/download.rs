use futures::{StreamExt, TryStreamExt};
use reqwest::header::{ETAG, HeaderValue, IF_RANGE, RANGE};
use retry_core::reqwest::{HttpClient, HttpError};
use retry_core::retrying;

#[derive(Default)]
struct Download {
    bytes: Vec<u8>,
    etag: Option<HeaderValue>,
    furthest: usize,
}

#[retrying(bind_attempt = attempt)]
async fn download(http: &HttpClient, url: &str, file: &mut Download) -> Result<(), HttpError> {
    let mut request = http.get(url);
    if let Some(etag) = &file.etag {
        request =
            request.header(RANGE, format!("bytes={}-", file.bytes.len())).header(IF_RANGE, etag);
    }
    let mut response = http.send(request).await?;
    if response.status() != 206 {
        file.bytes.clear();
        // A weak tag does not promise the same bytes, so it cannot be resumed.
        file.etag =
            response.headers().get(ETAG).filter(|tag| !tag.as_bytes().starts_with(b"W/")).cloned();
    }
    while let Some(chunk) = response.chunk().await? {
        file.bytes.extend_from_slice(&chunk);
        if file.bytes.len() > file.furthest {
            file.furthest = file.bytes.len();
            attempt.progress();
        }
    }
    Ok(())
}

/// Answers each request with the next version of a file, and hangs up after so many bytes of it.
fn serve(honours_range: bool, answers: Vec<(&'static str, usize)>) -> String {
    let mut answers = answers.into_iter();
    super::serve_raw(move |head| {
        let (file, limit) = answers.next().unwrap();
        let from = super::number_after(head, "range: bytes=");
        let from =
            from.filter(|_| honours_range && head.contains(&format!("if-range: \"{file}\"")));
        let (status, rest) = from.map_or((200, file), |from| (206, &file[from..]));
        let (length, part) = (rest.len(), &rest[..limit.min(rest.len())]);
        format!(
            "HTTP/1.1 {status} OK\r\netag: \"{file}\"\r\ncontent-length: {length}\r\n\r\n{part}"
        )
    })
}

const OLD: &str = "0123456789";
const NEW: &str = "abcdefghijkl";

#[tokio::test]
async fn the_file_arrives_byte_for_byte_or_not_at_all() {
    let _waits = retry_core::test_util::skip_waits();
    for (url, expected) in [
        (serve(true, vec![(OLD, 2); 5]), Some(OLD)), // five attempts, though `attempts` is 3
        (serve(false, vec![(OLD, 4), (OLD, 6), (OLD, 99)]), Some(OLD)), // it ignores the range
        (serve(true, vec![(OLD, 4), (NEW, 6), (NEW, 99)]), Some(NEW)), // the file has changed
        (serve(false, vec![(OLD, 4), (OLD, 4), (OLD, 4), (OLD, 99)]), None), // it gets no further
    ] {
        let mut file = Download::default();
        let result = download(&super::client(), &url, &mut file).await;
        assert_eq!(result.ok().map(|()| &file.bytes[..]), expected.map(str::as_bytes));
    }
}

#[tokio::test]
async fn a_file_that_cannot_change_arrives_as_a_stream_too() {
    let _waits = retry_core::test_util::skip_waits();
    let (http, url) = (&super::client(), &serve(true, vec![(OLD, 2); 5]));
    let open = |received: Option<usize>| async move {
        let from = received.unwrap_or(0);
        let request = http
            .get(url)
            .header(RANGE, format!("bytes={from}-"))
            .header(IF_RANGE, format!("\"{OLD}\""));
        Ok::<_, HttpError>(http.send(request).await?.bytes_stream().err_into())
    };
    let mut received = 0;
    let chunks = retry_core::stream::resume(retry_core::Policy::DEFAULT, open, |chunk| {
        received += chunk.len();
        received
    });
    assert_eq!(chunks.map(|chunk| chunk.unwrap().to_vec()).concat().await, OLD.as_bytes());
}
