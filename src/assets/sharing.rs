//! The means by which equal data are held once.

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use bytemuck::Pod;

use crate::digest::Digest;

/// Finds values by their keys for as long as something else holds them. It keeps none alive.
pub struct Pool<T: ?Sized>(Mutex<HashMap<Digest, Weak<T>>>);

impl<T: ?Sized> Default for Pool<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: ?Sized> Pool<T> {
    pub fn get(&self, key: Digest) -> Option<Arc<T>> {
        self.entries().get(&key)?.upgrade()
    }

    pub fn insert(&self, key: Digest, value: &Arc<T>) {
        let mut entries = self.entries();
        // The table grows only if it is full of live values.
        if entries.len() == entries.capacity() {
            entries.retain(|_, value| value.strong_count() > 0);
        }
        entries.insert(key, Arc::downgrade(value));
    }

    /// Replaces `value` with the one that has `key` already, or else enters it.
    pub fn share(&self, key: Digest, value: &mut Arc<T>) {
        match self.get(key) {
            Some(earlier) => *value = earlier,
            None => self.insert(key, value),
        }
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<Digest, Weak<T>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A `Vec` that is built in place, and then shared through a [`Pool`].
#[derive(Debug, Default)]
pub struct SharedVec<T>(Arc<Vec<T>>);

impl<T: Pod> SharedVec<T> {
    pub fn share(&mut self, pool: &Pool<Vec<T>>) {
        self.shrink_to_fit();
        pool.share(Digest::of(self), &mut self.0);
    }
}

impl<T> From<Vec<T>> for SharedVec<T> {
    fn from(items: Vec<T>) -> Self {
        Self(Arc::new(items))
    }
}

impl<T> Deref for SharedVec<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T: Clone> DerefMut for SharedVec<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        Arc::make_mut(&mut self.0)
    }
}

impl<'a, T> IntoIterator for &'a SharedVec<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// Like `OnceLock::get_or_init`, for a `make` that uses rayon. No thread waits for another, because a worker
/// that waits for its tasks runs others meanwhile, and one of those may ask for the same value.
pub fn get_or_make<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = make();
        cell.get_or_init(|| value)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pool_forgets_what_nothing_holds() {
        let pool = Pool::default();
        let mut held = Arc::new(0);
        pool.share(Digest::of(&[0]), &mut held);
        (1..10_000).for_each(|number| pool.share(Digest::of(&[number]), &mut Arc::new(number)));
        assert!(pool.entries().capacity() < 16);
        assert!(Arc::ptr_eq(&pool.get(Digest::of(&[0])).unwrap(), &held));
        assert_eq!(pool.get(Digest::of(&[9_999])), None);
    }
}
