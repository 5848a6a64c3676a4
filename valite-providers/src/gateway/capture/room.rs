//! Limits on memory, in bytes.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

/// What a call takes besides its bodies, roughly.
const OVERHEAD: usize = 1024;

/// How much memory the layer may hold. A call that does not fit is dropped and counted.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Room {
    /// For the bodies of calls that are under way, or have ended and wait to be read.
    pub in_flight_bytes: usize,
    /// For calls that wait for redaction and the store.
    pub queue_bytes: usize,
}

impl Default for Room {
    fn default() -> Self {
        Self { in_flight_bytes: 128 << 20, queue_bytes: 64 << 20 }
    }
}

/// The bytes that are free.
#[derive(Clone, Debug)]
pub(super) struct Pool(Arc<AtomicUsize>);

/// Bytes of a pool, which go back when it is dropped.
#[derive(Debug)]
pub(super) struct Lease {
    pool: Pool,
    bytes: usize,
}

impl Pool {
    pub(super) fn new(bytes: usize) -> Self {
        Self(Arc::new(bytes.into()))
    }

    /// Room for a call with so many bytes of text.
    pub(super) fn lease(&self, bytes: usize) -> Option<Lease> {
        let mut lease = Lease { pool: self.clone(), bytes: 0 };
        lease.grow(bytes.saturating_add(OVERHEAD)).then_some(lease)
    }
}

impl Lease {
    /// Adds `items` to `buffer`, if there is room for all that it must then allocate.
    pub(super) fn extend<T: Copy>(&mut self, buffer: &mut Vec<T>, items: &[T]) -> bool {
        let needed = buffer.len() + items.len();
        if needed > buffer.capacity() {
            let capacity = needed.max(buffer.capacity() * 2);
            if !self.grow((capacity - buffer.capacity()) * size_of::<T>()) {
                return false;
            }
            buffer.reserve_exact(capacity - buffer.len());
        }
        buffer.extend_from_slice(items);
        true
    }

    fn grow(&mut self, more: usize) -> bool {
        let taken = self.pool.0.try_update(Relaxed, Relaxed, |free| free.checked_sub(more)).is_ok();
        self.bytes += if taken { more } else { 0 };
        taken
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.pool.0.fetch_add(self.bytes, Relaxed);
    }
}
