//! Compares what the callers of many transfers were told with what the database holds.

use retry_core::RetryError;
use retry_core::sqlx::TransactionError;

/// Checks that every success was committed once, and that nothing else was but some of the doubts.
/// Gives the count of doubts.
pub fn check(
    results: Vec<(i32, Result<(), RetryError<TransactionError>>)>,
    committed: &[i32],
) -> usize {
    let (transfers, mut doubts) = (results.len(), 0);
    for (id, result) in results {
        let commits = committed.iter().filter(|&&it| it == id).count();
        match result {
            Ok(()) => assert_eq!(commits, 1, "transfer {id}"),
            Err(error) => {
                let lost_commit = matches!(error.inner(), TransactionError::InDoubt(_));
                assert!(lost_commit && error.in_doubt() && commits <= 1, "{id}: {error:?}");
                doubts += 1;
            }
        }
    }
    println!("{transfers} transfers, {} commits, {doubts} in doubt", committed.len());
    doubts
}
