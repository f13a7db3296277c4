//! The integrations, against the real libraries and servers on loopback.

mod aws_codes;
mod compressed_bodies;
mod faults;
mod grpc;
mod guard;
mod headers;
mod http2;
mod http_client;
mod io_errors;
mod middleware;
mod rate_limits;
mod recipes;
mod redirects;
mod reqwest_errors;
mod server;
mod stalled_bodies;
mod tower_layer;
