//! Providers that fail with an `io::Error`.

use super::*;

/// A provider that fails as scripted and then succeeds. It can be shared with other tasks.
pub struct Provider(Vec<Option<ErrorKind>>, Mutex<usize>);

impl Provider {
    /// `None` is a success.
    pub fn script(answers: &[Option<ErrorKind>]) -> Self {
        Self(answers.to_vec(), Mutex::new(0))
    }

    pub fn failing(kinds: &[ErrorKind]) -> Self {
        Self(kinds.iter().copied().map(Some).collect(), Mutex::new(0))
    }

    pub fn down() -> Self {
        Self::failing(&[TimedOut; 5000])
    }

    pub fn call(&self) -> io::Result<()> {
        let mut calls = self.1.lock().unwrap();
        *calls += 1;
        self.0.get(*calls - 1).copied().flatten().map_or(Ok(()), |kind| Err(kind.into()))
    }

    pub fn calls(&self) -> usize {
        *self.1.lock().unwrap()
    }
}

/// Counts requests. Clones share the count.
#[derive(Clone, Default)]
pub struct Count(pub Arc<AtomicU32>);

impl Count {
    pub fn add(&self) -> u32 {
        self.0.fetch_add(1, Relaxed) + 1
    }

    pub fn get(&self) -> u32 {
        self.0.load(Relaxed)
    }

    pub fn succeed(&self) -> io::Result<()> {
        self.add();
        Ok(())
    }

    pub fn fail(&self, kind: ErrorKind) -> io::Result<()> {
        self.add();
        Err(kind.into())
    }
}

/// Retryable, and certainly without effect.
pub fn refused() -> io::Result<()> {
    Err(ConnectionRefused.into())
}

/// A provider that fails as scripted, and a clock that only sleeping advances.
#[derive(Default)]
pub struct IoWorld {
    failures: RefCell<Vec<ErrorKind>>,
    pub calls: Cell<u32>,
    pub now: Cell<Duration>,
    pub sleeps: RefCell<Vec<f64>>,
}

impl IoWorld {
    pub fn failing(kinds: &[ErrorKind]) -> Self {
        Self { failures: RefCell::new(kinds.iter().rev().copied().collect()), ..Self::default() }
    }

    pub fn down() -> Self {
        Self::failing(&[ErrorKind::TimedOut; 5000])
    }

    pub fn call(&self) -> io::Result<&'static str> {
        self.calls.set(self.calls.get() + 1);
        match self.failures.borrow_mut().pop() {
            Some(kind) => Err(io::Error::new(kind, format!("call {}", self.calls.get()))),
            None => Ok("ok"),
        }
    }

    pub fn sleep(&self, delay: Duration) {
        self.sleeps.borrow_mut().push(delay.as_secs_f64());
        self.now.set(self.now.get() + delay);
    }

    pub fn seen(&self) -> (u32, Vec<f64>) {
        (self.calls.get(), self.sleeps.borrow().clone())
    }
}
