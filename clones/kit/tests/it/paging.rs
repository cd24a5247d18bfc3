use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use soundstage_kit::Page;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn following_next_yields_every_item_once(total in 0..300_usize, size in 0..120_usize) {
        let (mut seen, mut next) = (Vec::new(), Some(1));
        while let Some(number) = next {
            let page = Page::new(number, size);
            seen.extend(page.of(0..total));
            next = page.links(total).find(|(rel, _)| *rel == "next").map(|(_, number)| number);
        }
        prop_assert_eq!(seen, Vec::from_iter(0..total));
    }
}

#[test]
fn a_page_far_beyond_the_end_is_empty() {
    assert_eq!(Page::new(usize::MAX, 100).of(0..10).count(), 0);
}
