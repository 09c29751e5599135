//! Work on several threads. A panic on any of them goes on in the caller.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread::{ScopedJoinHandle, scope};

const MOST_THREADS: usize = 8;

fn join<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Runs one function on this thread and the other on a new one, and waits for both.
pub fn both<A, B: Send>(here: impl FnOnce() -> A, beside: impl FnOnce() -> B + Send) -> (A, B) {
    scope(|scope| {
        let beside = scope.spawn(beside);
        (here(), join(beside))
    })
}

/// Runs `work` on this thread. Another takes one `step` after the other for as long, or until a step gives `None`.
pub fn meanwhile<T>(work: impl FnOnce() -> T, mut step: impl FnMut() -> Option<()> + Send) -> T {
    let is_done = AtomicBool::new(false);
    let work_and_tell = || {
        let result = work();
        is_done.store(true, Ordering::Relaxed);
        result
    };
    let take_steps = || {
        while !is_done.load(Ordering::Relaxed) {
            step()?;
        }
        Some(())
    };
    both(work_and_tell, take_steps).0
}

/// One thread's access to the numbered items that all threads of a [`map`] share.
pub struct Queue<'a, T> {
    next: &'a AtomicUsize,
    count: usize,
    done: Vec<(usize, T)>,
}

impl<T> Queue<'_, T> {
    /// Works on one item after another, until there are none left or `work` gives `None`.
    pub fn take(&mut self, mut work: impl FnMut(usize) -> Option<T>) {
        loop {
            let item = self.next.fetch_add(1, Ordering::Relaxed);
            if item >= self.count {
                return;
            }
            let Some(result) = work(item) else { return };
            self.done.push((item, result));
        }
    }
}

/// Works through the items `0..count`, and gives the results in the items' order.
///
/// `on_thread` is called once on each thread, the caller's included, with that thread's own clone of `state`.
pub fn map<S: Clone + Send, T: Send>(
    state: &S,
    threads: usize,
    count: usize,
    on_thread: impl Fn(S, &mut Queue<'_, T>) + Sync,
) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let work = |state| {
        let mut queue = Queue { next: &next, count, done: Vec::new() };
        on_thread(state, &mut queue);
        queue.done
    };
    let mut results = scope(|scope| {
        let mut others = Vec::new();
        for _ in 1..threads.min(count) {
            let state = state.clone();
            others.push(scope.spawn(|| work(state)));
        }
        let mut results = work(state.clone());
        for thread in others {
            results.extend(join(thread));
        }
        results
    });
    results.sort_by_key(|(item, _)| *item);
    results.into_iter().map(|(_, result)| result).collect()
}

/// How many threads are worth starting for work that only computes.
pub fn threads() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    MOST_THREADS.min(*CORES)
}
