//! What the driver's pools keep. Each keeps as much as it has ever had in use at once.

#[derive(Debug)]
pub struct Peaks {
    limit: usize,
    /// For each pool, its live bytes and their peak.
    pools: Vec<(usize, usize)>,
}

impl Peaks {
    pub fn new(pools: usize, limit: usize) -> Self {
        Self { limit, pools: vec![(0, 0); pools] }
    }

    /// Says whether the pools must first be trimmed, to stay within the limit together.
    #[must_use]
    pub fn take(&mut self, pool: usize, bytes: usize) -> bool {
        let (live, peak) = &mut self.pools[pool];
        *live += bytes;
        *peak = (*peak).max(*live);
        let is_over = self.pools.iter().map(|(_, peak)| peak).sum::<usize>() > self.limit;
        if is_over {
            self.pools.iter_mut().for_each(|(live, peak)| *peak = *live);
        }
        is_over
    }

    pub fn give_back(&mut self, pool: usize, bytes: usize) {
        self.pools[pool].0 -= bytes;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pools_are_trimmed_only_when_together_they_would_keep_more_than_the_limit() {
        let mut peaks = Peaks::new(2, 100);
        let mut borrow = |pool, bytes| {
            let trims = peaks.take(pool, bytes);
            peaks.give_back(pool, bytes);
            trims
        };
        let calls = [(0, 70), (1, 30), (0, 70), (1, 31), (1, 90), (0, 10), (0, 11)];
        let trims = calls.map(|(pool, bytes)| borrow(pool, bytes));
        assert_eq!(trims, [false, false, false, true, false, false, true]);
    }
}
