// SPDX-License-Identifier: GPL-2.0-only
// rusty: sort, hash, format and allocate for ever, on the first thread and on another.
use std::collections::{BTreeMap, HashMap};

struct Index<T>(Vec<T>);

impl<T: Ord + ToString> Index<T> {
    #[inline(never)]
    fn rebuild(&mut self) -> usize {
        self.0.sort();
        let by_text: HashMap<_, _> = self.0.iter().map(|key| (key.to_string(), key)).collect();
        by_text.into_iter().collect::<BTreeMap<_, _>>().len()
    }
}

#[inline(never)]
fn serve() {
    for seed in 1u64.. {
        let keys = (0..2000).map(|n: u64| (n + seed).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        assert_eq!(Index(keys.collect()).rebuild(), 2000);
    }
}

fn main() {
    std::thread::spawn(serve);
    println!("ready");
    serve();
}
