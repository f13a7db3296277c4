//! `#[derive(Transient)]`.

use retry_core::Transient;
use std::time::Duration;

#[derive(Transient)]
enum Typo { #[transient(throttle)] Busy } //~ did you mean `throttled`

#[derive(Transient)]
enum Flag { #[transient(no_effect = true)] Busy } //~ write `no_effect` alone

#[derive(Transient)]
enum Twice { #[transient(throttled, throttled)] Busy } //~ given twice

#[derive(Transient)]
enum TwoAttributes { #[transient] #[transient(throttled)] Busy } //~ in one attribute

#[derive(Transient)]
enum NoField { #[transient(after = delay)] Busy { wait: Duration } } //~ no such field

#[derive(Transient)]
enum NotAWait { #[transient(after = seconds)] Busy { seconds: u64 } } //~ is not a wait

#[derive(Transient)]
enum Ambiguous { #[transient(inner)] Io(u8, std::io::Error) } //~ name its field

#[derive(Transient)]
enum Mixed { #[transient(inner, no_effect)] Io(std::io::Error) } //~ takes the whole verdict

#[derive(Transient)]
enum Unclassified { #[transient(inner)] Other(String) } //~ nothing says which `String`

#[derive(Transient)]
enum OnField { Io(#[transient] std::io::Error) } //~ put this on the variant

#[derive(Transient)]
#[transient] //~ on each variant
enum OnEnum { Timeout }

#[derive(Transient)]
enum Both { #[transient] #[permanent] Busy } //~ has one verdict

#[derive(Transient)]
enum WaitToStop { #[permanent(after = 0)] Closed(Duration) } //~ takes only `no_effect`

#[derive(Transient)]
enum PermanentField { Declined(#[permanent] u8) } //~ not on a field

#[derive(Transient)]
#[permanent(no_effect)] //~ on each variant
enum PermanentEnum { Declined }

#[derive(Transient)]
union Raw { code: u32 } //~ a union cannot

fn a_mistake_adds_no_errors_where_the_type_is_used() {
    let _ = Typo::Busy.verdict();
}

fn main() {}
