//! Scratch space that is costly to make. There are only ever as many as were in use at once, where one for each thread
//! would grow with the number of projects.

use parking_lot::Mutex;

pub struct Pool<T> {
    spare: Mutex<Vec<T>>,
    make: fn() -> T,
}

impl<T> Pool<T> {
    pub const fn new(make: fn() -> T) -> Self {
        Self { spare: Mutex::new(Vec::new()), make }
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let spare = self.spare.lock().pop();
        let mut item = spare.unwrap_or_else(self.make);
        let result = work(&mut item);
        self.spare.lock().push(item);
        result
    }
}
