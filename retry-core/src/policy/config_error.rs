use core::fmt;

/// A number that a policy, a budget or a timeout cannot have.
///
/// ```
/// let error = retry_core::Policy::builder().base_s(-1.0).build().unwrap_err();
/// assert_eq!(error.to_string(), "`base_s` must be above 0, such as `base_s = 0.25` (found -1)");
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ConfigError {
    message: &'static str,
    found: f64,
}

impl ConfigError {
    pub(crate) const fn new(message: &'static str, found: f64) -> Self {
        Self { message, found }
    }

    /// Unwraps in a constant, where the panic is a compile error.
    #[track_caller]
    pub(crate) const fn refuse<T: Copy>(result: Result<T, Self>) -> T {
        match result {
            Ok(value) => value,
            Err(error) => panic!("{}", error.message),
        }
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (found {})", self.message, self.found)
    }
}

impl core::error::Error for ConfigError {}

/// `?` for a `const fn`.
macro_rules! const_try {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Err(error),
        }
    };
}

/// Checks an option given in seconds. A macro, because a constant cannot format its message.
macro_rules! check_seconds {
    ($name:literal, $seconds:expr) => {{
        let seconds: f64 = $seconds;
        let message = if seconds >= 0.5e-9 && seconds <= f64::MAX {
            None
        } else if !seconds.is_finite() {
            Some(concat!("`", $name, "` must be a finite number, such as `", $name, " = 0.25`"))
        } else if seconds <= 0.0 {
            Some(concat!("`", $name, "` must be above 0, such as `", $name, " = 0.25`"))
        } else {
            Some(concat!("`", $name, "` rounds to zero: the least is `", $name, " = 1e-9`"))
        };
        match message {
            Some(message) => Err($crate::ConfigError::new(message, seconds)),
            None => Ok(()),
        }
    }};
}

pub(crate) use {check_seconds, const_try};
