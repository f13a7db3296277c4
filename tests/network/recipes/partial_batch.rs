use axum::{Json, Router};
use retry_core::reqwest::{HttpClient, HttpError};
use retry_core::{Transient, retrying};

#[derive(Debug, thiserror::Error, Transient)]
enum ExportError {
    #[error(transparent)]
    #[transient(inner)]
    Http(#[from] HttpError),
    #[error("some items were not accepted")]
    #[transient]
    Incomplete,
}

#[retrying(idempotent = true, bind_attempt = attempt)]
async fn export(http: &HttpClient, url: &str, pending: &mut Vec<u64>) -> Result<(), ExportError> {
    let response = http.send(http.post(url).json(pending)).await?;
    let accepted: Vec<u64> = response.json().await.map_err(HttpError::from)?;
    let before = pending.len();
    pending.retain(|id| !accepted.contains(id));
    if pending.len() < before {
        attempt.progress();
    }
    if pending.is_empty() { Ok(()) } else { Err(ExportError::Incomplete) }
}

/// The server accepts two items of each request, and never item 13.
#[tokio::test]
async fn only_the_items_that_are_left_are_sent_again() {
    let (log, received) = std::sync::mpsc::channel();
    let accept = async move |Json(ids): Json<Vec<u64>>| {
        log.send(ids.len()).unwrap();
        Json(ids.into_iter().filter(|id| *id != 13).take(2).collect::<Vec<_>>())
    };
    let url = super::serve(Router::new().fallback(accept)).await;
    let mut pending = (7..=15).collect();
    let _waits = retry_core::test_util::skip_waits();
    export(&super::client(), &url, &mut pending).await.unwrap_err();
    assert_eq!(pending, [13]);
    assert!(received.try_iter().eq([9, 7, 5, 3, 1, 1]));
}
