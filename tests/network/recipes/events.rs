recipe!("events");

const OVER: &str = "HTTP/1.1 204 No Content\r\nconnection: close\r\n\r\n";

/// Each connection gives up to `count` of the events 1 to 9, and breaks off in the middle of the next.
fn feed(count: usize) -> String {
    super::serve_raw(move |head| {
        let from = super::number_after(head, "last-event-id: ").unwrap_or(0) + 1;
        if from == 10 {
            return OVER.into();
        }
        let ids = (from..10).take(count).map(|id| format!("id: {id}\ndata: event {id}\n\n"));
        let (text, is_last) = (ids.collect::<Vec<_>>().concat(), from + count >= 10);
        let (text, missing) = if is_last { (text, 0) } else { (text + "id: 99\ndata: ev", 9) };
        format!(
            "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{text}",
            text.len() + missing
        )
    })
}

#[tokio::test]
async fn each_event_arrives_once_and_a_feed_with_none_gives_up() {
    let (_waits, http) = (retry_core::test_util::skip_waits(), super::client());
    let data: Vec<_> =
        events(&http, &feed(2)).map(|event| event.unwrap().data.unwrap()).collect().await;
    assert!(data.into_iter().eq((1..10).map(|id| format!("event {id}"))));

    let attempts: Vec<_> =
        events(&http, &feed(0)).map(|event| event.unwrap_err().attempts()).collect().await;
    assert_eq!(attempts, [3]);
}

/// Each connection gives one of these texts and closes cleanly, and the one after the last is a 204.
/// Gives the events, and the id that each request named.
async fn follow(texts: &'static [&str]) -> (String, Vec<Option<usize>>) {
    let (mut texts, (sender, ids)) = (texts.iter(), std::sync::mpsc::channel());
    let url = super::serve_raw(move |head| {
        sender.send(super::number_after(head, "last-event-id: ")).unwrap();
        texts.next().map_or(OVER.into(), |text| format!("HTTP/1.1 200 OK\r\n\r\n{text}"))
    });
    let data = events(&super::client(), &url).map(|it| it.unwrap().data.unwrap()).collect().await;
    (data, ids.try_iter().collect())
}

#[tokio::test]
async fn an_event_with_no_id_keeps_the_cursor() {
    let _waits = retry_core::test_util::skip_waits();
    let texts = &["id: 1\ndata: a\n\n", "data: b\n\n", "id: 2\n\n", "id\ndata: c\n\n"];
    assert_eq!(follow(texts).await, ("abc".into(), vec![None, Some(1), Some(1), Some(2), None]));
}

#[tokio::test]
async fn a_clean_close_reconnects_after_the_servers_wait_until_a_204() {
    let waits = retry_core::test_util::skip_waits().with_rng(0.0);
    let texts = &["retry: 3000\n\n", "id: 1\ndata: a\n\n", "", "id: 2\nretry: 7000\ndata: b\n\n"];
    assert_eq!(follow(texts).await.0, "ab");
    assert_eq!(waits.delays(), [3, 3, 3, 7].map(Duration::from_secs));
}

#[tokio::test]
async fn a_paged_listing_goes_on_after_its_last_item() {
    let mut requests = 0;
    let url = &super::serve_raw(move |head| {
        requests += 1;
        let after = super::number_after(head, "get /?after=").unwrap();
        let page = format!("{:?}", (after + 1..=20).take(3).collect::<Vec<_>>());
        let status = if requests % 2 == 0 { 503 } else { 200 };
        format!(
            "HTTP/1.1 {status} OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{page}",
            page.len()
        )
    });
    let (_waits, http) = (retry_core::test_util::skip_waits(), &super::client());
    let page = async |after: u32| {
        let ids: Vec<u32> =
            http.send(http.get(format!("{url}/?after={after}"))).await?.json().await?;
        Ok::<_, HttpError>(ids.last().copied().map(|last| (stream::iter(ids).map(Ok), last)))
    };
    let open = async |last: Option<u32>| {
        Ok::<_, HttpError>(stream::try_unfold(last.unwrap_or(0), page).try_flatten())
    };
    let ids: Vec<_> = resume(Policy::DEFAULT, open, |id: &u32| *id).try_collect().await.unwrap();
    assert!(ids.into_iter().eq(1..=20));
}
