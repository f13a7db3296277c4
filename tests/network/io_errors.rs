use retry_core::{Transient, Verdict};
use std::io;

#[test]
fn a_network_that_is_down_is_retried_in_doubt() {
    assert_eq!(io::Error::from(io::ErrorKind::NetworkDown).verdict(), Verdict::retry());
}

/// The texts are those of glibc and musl. A real lookup would have to leave the machine.
#[cfg(unix)]
#[test]
fn only_a_temporary_failure_of_name_lookup_is_retried() {
    for (text, verdict) in [
        ("Temporary failure in name resolution", Verdict::retry()),
        ("Try again", Verdict::retry()),
        ("Name or service not known", Verdict::stop()),
    ] {
        let error = io::Error::other(format!("failed to lookup address information: {text}"));
        assert_eq!(error.verdict(), verdict, "{text}");
    }
}
