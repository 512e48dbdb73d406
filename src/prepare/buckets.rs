//! Items grouped by a small key. Clearing costs only as much as the keys that were used.

pub struct Buckets<T> {
    /// For each key, the index of its list plus one, or 0 if it has none.
    places: Vec<u32>,
    /// Each with its key. The lists from `used` on are empty spares that keep their memory.
    lists: Vec<(usize, Vec<T>)>,
    used: usize,
}

impl<T> Buckets<T> {
    pub fn new(keys: usize) -> Self {
        Self { places: vec![0; keys], lists: Vec::new(), used: 0 }
    }

    pub fn clear(&mut self) {
        for (key, list) in &mut self.lists[..self.used] {
            self.places[*key] = 0;
            list.clear();
        }
        self.used = 0;
    }

    /// The list of `key`, to add to.
    #[inline]
    pub fn list(&mut self, key: usize) -> &mut Vec<T> {
        let place = match self.places[key] {
            0 => self.open(key),
            place => place as usize - 1,
        };
        &mut self.lists[place].1
    }

    #[cold]
    fn open(&mut self, key: usize) -> usize {
        if self.used == self.lists.len() {
            self.lists.push((key, Vec::new()));
        }
        self.lists[self.used].0 = key;
        self.used += 1;
        self.places[key] = self.used as u32;
        self.used - 1
    }

    /// Where the list of `key` comes in [`Self::iter`].
    pub fn place(&self, key: usize) -> Option<usize> {
        (self.places[key] as usize).checked_sub(1)
    }

    pub fn get(&self, key: usize) -> &[T] {
        self.place(key).map_or(&[], |place| &self.lists[place].1)
    }

    /// The lists in use, in the order in which they were opened.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &[T])> {
        self.lists[..self.used].iter().map(|(key, list)| (*key, list.as_slice()))
    }
}
