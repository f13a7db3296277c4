//! The integrations, against the real libraries and servers on loopback.

mod faults;
mod grpc;
mod headers;
mod http2;
mod http_client;
mod io_errors;
mod reqwest_errors;
mod server;
mod tower_layer;
