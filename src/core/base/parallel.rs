//! Shares a long list of independent work between the cores.

use std::thread::ScopedJoinHandle;

/// Fewer than this are done sooner than a thread starts to pay.
const LEAST_SHARE: usize = 500;

/// In the order of `items`.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if items.len() <= LEAST_SHARE {
        return items.iter().map(work).collect();
    }
    let share = items
        .len()
        .div_ceil(std::thread::available_parallelism().map_or(1, usize::from))
        .max(LEAST_SHARE);
    std::thread::scope(|scope| {
        let threads: Vec<_> = items
            .chunks(share)
            .map(|chunk| scope.spawn(|| chunk.iter().map(&work).collect::<Vec<_>>()))
            .collect();
        threads.into_iter().flat_map(result_of).collect()
    })
}

/// Waits for a thread, and passes its panic on.
pub fn result_of<T>(thread: ScopedJoinHandle<T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_results_are_in_order_however_the_work_is_shared() {
        for count in [0, 1, 500, 501, 10_001] {
            let items: Vec<_> = (0..count).collect();
            assert_eq!(super::map(&items, |item| *item), items);
        }
    }
}
