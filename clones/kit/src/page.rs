/// One page of a listing that is paged by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Page {
    number: usize,
    size: usize,
}

impl Page {
    /// Pages count from 1 and hold at least one item.
    pub fn new(number: usize, size: usize) -> Self {
        Self { number: number.max(1), size: size.max(1) }
    }

    /// This page's share of `items`, which are read no further than its end.
    pub fn of<I: Iterator>(self, items: I) -> impl Iterator<Item = I::Item> {
        items.skip((self.number - 1).saturating_mul(self.size)).take(self.size)
    }

    /// The link relations that lead on from this page of `total` items, each with its page's number.
    pub fn links(self, total: usize) -> impl Iterator<Item = (&'static str, usize)> {
        let last = total.div_ceil(self.size).max(1);
        let links = [
            (self.number > 1).then(|| ("prev", self.number - 1)),
            (self.number < last).then(|| ("next", self.number + 1)),
            (self.number != last).then_some(("last", last)),
            (self.number > 1).then_some(("first", 1)),
        ];
        links.into_iter().flatten()
    }
}
