//! MySQL's warning 1196, which says that a rollback has left writes behind, as it does in `MyISAM`.
//!
//! The server reads it, since decoding `SHOW WARNINGS` would need more bounds on `transaction`. Each
//! statement is in a comment that only MySQL and MariaDB run, so sqlx's `Any` can send it anywhere.

/// Gives a row if the last statement has that warning. It comes first after a `ROLLBACK`, and second
/// after a deadlock. If that statement had warnings of its own, it comes last.
pub(super) const KEPT_WRITES: &str = "\
    /*! GET DIAGNOSTICS @retry_core_count = NUMBER */; \
    /*! GET DIAGNOSTICS CONDITION 1 @retry_core_first = MYSQL_ERRNO */; \
    /*! GET DIAGNOSTICS CONDITION 2 @retry_core_second = MYSQL_ERRNO */; \
    /*! GET DIAGNOSTICS CONDITION @retry_core_count @retry_core_last = MYSQL_ERRNO */; \
    /*! SELECT 1 FROM DUAL \
        WHERE @retry_core_count >= 1 AND 1196 IN (@retry_core_first, @retry_core_last) \
           OR @retry_core_count >= 2 AND 1196 = @retry_core_second LIMIT 1 */";

/// Rolls back, and leaves no older warning. MariaDB keeps those until a statement uses a table, and
/// gives 1196 at `ROLLBACK TO SAVEPOINT` also for a temporary table that was only created.
pub(super) const ROLL_BACK: &str = "/*! DO (SELECT 0 FROM (SELECT 0) AS t) */; /*! ROLLBACK */; ";
