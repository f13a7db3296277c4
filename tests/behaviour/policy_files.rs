//! A `Policy` in TOML, JSON and YAML.

use crate::support::*;
use retry_core::Jitter;

fn toml(text: &str) -> Result<Policy, String> {
    toml::from_str(text).map_err(|error| error.message().to_owned())
}

fn json(text: &str) -> Result<Policy, String> {
    serde_json::from_str(text).map_err(|error| error.to_string())
}

fn yaml(text: &str) -> Result<Policy, String> {
    serde_norway::from_str(text).map_err(|error| error.to_string())
}

/// What users have stored must open in every later release: add to this, never change it.
#[test]
fn the_stored_format() {
    let stored = "enabled = true\nattempts = \"unlimited\"\nbase_s = 5.0\ncap_s = 30.0\nmultiplier = 1.5\n\
                  jitter = 0.5\ndeadline_s = 60.0\nmax_retry_after_s = 20.0\n";
    let policy = Policy::OTEL_EXPORTER.to_builder().max_retry_after_s(20.0).build().unwrap();
    assert_eq!(toml(stored), Ok(policy));
    assert_eq!(toml::to_string(&policy).unwrap(), stored);
}

#[test]
fn missing_keys_take_their_defaults() {
    assert_eq!(
        [toml(""), json("{}"), yaml("{}"), yaml("# nothing yet\n")].map(Result::unwrap),
        [Policy::DEFAULT; 4]
    );
}

#[test]
fn files_as_people_write_them() {
    let expected = policy().attempts(5).base_s(1.0).jitter(Jitter::Equal).build().unwrap();
    for loaded in [
        toml("attempts = 5\nbase_s = 1\njitter = 'equal'"),
        toml(
            "\u{feff}# payments\r\nAttempts = 5.0\r\nbase-s = 1e0 # one second\r\nJITTER = \" Equal \"\r\n",
        ),
        json(
            r#"{"attempts": "5", "baseS": " 1.0", "jitter": "EQUAL", "deadline_s": null, "enabled": "True"}"#,
        ),
        yaml(
            "---\nattempts: 5\r\nbase_s: 1.\r\njitter: equal\r\ndeadline_s: none\r\nmax_retry_after_s: ~\r\n",
        ),
    ] {
        assert_eq!(loaded, Ok(expected));
    }
}

#[test]
fn a_policy_loads_inside_a_larger_file() {
    #[derive(serde::Deserialize)]
    struct Config {
        nested: Policy,
        #[serde(flatten)]
        flat: Policy,
    }
    let config: Config = toml::from_str("attempts = 7\n[nested]\nenabled = false").unwrap();
    assert_eq!((config.nested, Ok(config.flat)), (Policy::DISABLED, policy().attempts(7).build()));
}

#[test]
fn mistakes_are_named() {
    for (key, value, says) in [
        ("max_retries", "3", "unknown key \"max_retries\", expected one of `enabled`, `attempts`"),
        ("base_ms", "3", "unknown key \"base_ms\""),
        ("attempts", "0", "`attempts` counts the first call"),
        ("attempts", "-1", "(found -1)"),
        ("attempts", "2.5", "`attempts` must be a whole number"),
        ("attempts", "5000000000", "`attempts` must be a whole number"),
        ("attempts", "\"inf\"", "`attempts` must be a whole number"),
        ("attempts", "true", "`attempts` to be a whole number"),
        ("base_s", "\"250ms\"", "`base_s` to be a number of seconds"),
        ("base_s", "\"0,5\"", "`base_s` to be a number of seconds"),
        ("base_s", "[1]", "`base_s` to be a number of seconds"),
        ("base_s", "6", "`base_s` is above `cap_s`"),
        ("jitter", "\"fulll\"", "`jitter` to be \"full\""),
        ("jitter", "50", "`jitter` fraction"),
        ("enabled", "2", "`enabled` to be true or false"),
    ] {
        for loaded in [
            toml(&format!("{key} = {value}")),
            json(&format!("{{\"{key}\": {value}}}")),
            yaml(&format!("{key}: {value}")),
        ] {
            assert!(
                loaded.as_ref().is_err_and(|error| error.contains(says)),
                "{key} = {value}: {loaded:?}"
            );
        }
    }
    assert!(yaml("attempts:").unwrap_err().contains("`attempts` to be"));
    assert!(yaml("deadline_s: .nan").unwrap_err().contains("`deadline_s` must be a finite"));
    assert!(json(r#"{"cap_s": 1, "CAP_S": 2}"#).unwrap_err().contains("duplicate field `cap_s`"));
}
