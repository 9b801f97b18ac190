use super::order;
use super::rows::ScoredRows;
use super::strategy::sweep;
use crate::input::column::{Column, Number};
use crate::input::labels::Classes;
use crate::input::rows::Rows;
use crate::ranking::sweeps::areas::{Areas, Wanted};
use crate::runtime::fault::Argument::{Prediction, Slot, Truth, Weight};
use crate::runtime::random::Random;

/// Twice the winning pairs of each slot, by a comparison sort.
fn reference<T: Copy + PartialOrd>(
    labels: &[i64],
    scores: &[T],
    slots: &[i64],
    count: usize,
) -> Vec<f64> {
    let mut negatives = vec![Vec::new(); count];
    let rows = |label| (0..labels.len()).filter(move |&row| labels[row] == label);
    rows(0).for_each(|row| negatives[slots[row] as usize].push(scores[row]));
    negatives.iter_mut().for_each(|all| all.sort_by(|a, b| a.partial_cmp(b).unwrap()));
    let mut wins = vec![0.0; count];
    for row in rows(1) {
        let (all, score) = (&negatives[slots[row] as usize], scores[row]);
        wins[slots[row] as usize] +=
            (all.partition_point(|&x| x < score) + all.partition_point(|&x| x <= score)) as f64;
    }
    wins
}

/// Asking for the KS distance too makes the sweep visit every block of ties.
fn check_lookups(input: &ScoredRows) {
    let [quick, full] = [false, true].map(|ks| {
        let wanted = Wanted { precision: !input.is_weighted(), ks, ..Wanted::default() };
        let areas = sweep(input, &Areas::new(&wanted), None).unwrap();
        areas.iter().flat_map(|areas| areas.fields().into_iter().take(5)).collect::<Vec<_>>()
    });
    for (quick, full) in quick.into_iter().zip(full) {
        assert!((quick - full).abs() <= 1e-14 * full, "{quick} is not {full}");
    }
}

fn check<T: Number + PartialOrd>(score: impl Fn(&mut Random) -> T) {
    check_arranged(score, |_| {});
}

fn check_arranged<T: Number + PartialOrd>(
    score: impl Fn(&mut Random) -> T,
    arrange: impl Fn(&mut [T]),
) {
    for (len, count) in [(1, 1), (70, 1), (3000, 1), (20_000, 1), (9000, 3), (9000, 600)] {
        let mut random = Random::new(len as u64, 0);
        let mut scores: Vec<T> = (0..len).map(|_| score(&mut random)).collect();
        arrange(&mut scores);
        let mut draw = |below| (0..len).map(|_| random.below(below) as i64).collect::<Vec<_>>();
        let (labels, slots, ones) = (draw(2), draw(count), vec![1.0; len]);
        let want = reference(&labels, &scores, &slots, count);
        let (truth, scores) =
            (Column::from_slice(&labels, 1, Truth), Column::from_slice(&scores, 1, Prediction));
        let classes = Classes { positive: 1, negative: Some(0) };
        let uneven: Vec<f64> = (0..len).map(|_| random.below(50) as f64 / 7.0).collect();
        for weights in [None, Some(&uneven)] {
            let rows = Rows {
                weights: weights.map(|weights| Column::from_slice(weights, 1, Weight)),
                slots: (count > 1).then(|| (Column::from_slice(&slots, 1, Slot), count)),
                bins: None,
            };
            let input = ScoredRows::new(Some((&truth, classes)), &scores, &rows).unwrap();
            check_lookups(&input);
        }
        for (weighted, ks) in [(false, false), (false, true), (true, false)] {
            let rows = Rows {
                weights: weighted.then(|| Column::from_slice(&ones, 1, Weight)),
                slots: (count > 1).then(|| (Column::from_slice(&slots, 1, Slot), count)),
                bins: None,
            };
            let input = ScoredRows::new(Some((&truth, classes)), &scores, &rows).unwrap();
            let wanted = Wanted { ks, ..Wanted::default() };
            let areas = sweep(&input, &Areas::new(&wanted), None).unwrap();
            for (areas, want) in areas.iter().zip(&want) {
                let [positive, negative, wins, pairs, ..] = areas.fields();
                assert_eq!(wins * 2.0 * positive * negative, want * pairs);
            }
            let placements = order::placements(&input).unwrap();
            let placed: f64 = placements.iter().map(|&p| f64::from(p)).sum();
            assert_eq!(placed, 2.0 * want.iter().sum::<f64>());
        }
    }
}

#[test]
fn smooth_scores() {
    check(|random| random.below(1 << 40) as f64 - 1e11);
    check(|random| random.below(1 << 20) as f32 / 3.0);
}

#[test]
fn tied_scores() {
    check(|random| random.below(3) as f64 * 0.1);
    check(|random| random.below(700) as f32 * 0.1);
    check(|random| [0.0, -0.0][random.below(2)]);
}

#[test]
fn scores_over_every_magnitude() {
    check(|random| (random.bits() as i64) >> random.below(64));
    check(|random| [i64::MIN, i64::MAX, 0, i64::MAX - 1][random.below(4)]);
}

#[test]
fn sorted_and_nearly_sorted_scores() {
    for distinct in [5, 9000, 200_000, 1 << 40] {
        let score = |random: &mut Random| random.below(distinct) as i64;
        check_arranged(score, <[i64]>::sort);
        check_arranged(score, |scores| scores.sort_by(|a, b| b.cmp(a)));
        check_arranged(score, |scores| {
            scores.sort();
            scores.swap(scores.len() * 3 / 10, scores.len() * 9 / 10);
        });
    }
}

#[test]
fn ties_that_give_way_to_smooth_scores() {
    check_arranged(
        |random| random.bits() as i64,
        |scores| {
            let half = scores.len() / 2;
            scores[..half].fill(0);
        },
    );
}
