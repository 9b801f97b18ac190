use super::bins::*;

fn key(score: f64) -> i64 {
    let bits = score.to_bits() as i64;
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

#[test]
fn positions_never_fall() {
    let marks = [f64::MIN, -1.0, -1e-300, 0.0, 1e-300, 0.25, 0.5, 0.75, 1.0, 2.0, f64::MAX];
    let around = marks.iter().flat_map(|&mark| [mark.next_down(), mark, mark.next_up()]);
    assert!(around.filter(|score| score.is_finite()).map(key).map(position).is_sorted());
}

#[test]
fn the_shift_is_the_least_that_fits() {
    let bins = |count: usize| (0..count).map(|i| Bin::of(key(0.25) + 64 * i as i64, [1.0, 0.0]));
    assert_eq!(ScoreBins::fitted(bins(MOST_BINS).collect(), 0, Ends::NONE).shift, 0);
    let found = ScoreBins::fitted(bins(MOST_BINS + 1).collect(), 0, Ends::NONE);
    assert_eq!((found.shift, found.bins.len()), (6, MOST_BINS / 2 + 1));
    assert_eq!(found.bins.iter().filter(|bin| !bin.is_mixed()).count(), 1);
}

#[test]
fn bins_out_of_order_are_not_restored() {
    let bins = [Bin::of(key(0.2), [1.0, 0.0]), Bin::of(key(0.1), [1.0, 0.0])];
    let bins = [&bins[..], &bins[..]].concat();
    assert!(ScoreBins::restored(bins, 0).is_err());
}
