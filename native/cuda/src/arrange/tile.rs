//! How rows are shared out among blocks.

/// A block's threads, each one's rows, and the blocks that should fit a multiprocessor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Tile {
    pub threads: usize,
    pub items: usize,
    pub blocks: usize,
}

impl Tile {
    pub fn rows(self) -> usize {
        self.threads * self.items
    }

    pub fn definitions(self) -> String {
        let Self { threads, items, blocks } = self;
        format!("constexpr u32 THREADS = {threads}, ITEMS = {items}, BLOCKS = {blocks};\n")
    }
}
