//! Reads the error code of a failed response, as AWS and the services that copy it send one.

use http::HeaderMap;
use serde_json::Value;
use std::string::String;

/// The code in `x-amzn-ErrorType`, in JSON's `__type` or `code`, or in XML's `<Code>`.
pub(super) fn error_code(headers: &HeaderMap, body: &[u8]) -> Option<String> {
    let in_header = headers.get("x-amzn-errortype").and_then(|it| name(it.to_str().ok()?));
    in_header.or_else(|| match serde_json::from_slice::<Value>(body) {
        Ok(json) => name(json["__type"].as_str().or(json["code"].as_str())?),
        Err(_) => {
            name(String::from_utf8_lossy(body).split_once("<Code>")?.1.split_once("</Code>")?.0)
        }
    })
}

/// The name in `namespace#Name:uri`, whose other two parts are optional.
fn name(code: &str) -> Option<String> {
    let name = code.split(':').next()?.rsplit('#').next()?.trim();
    (!name.is_empty()).then(|| name.into())
}
