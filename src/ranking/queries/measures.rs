//! What one query scores. Where rows tie, that is the exact mean over all their orders.

use std::f64::consts::LN_2;

use crate::input::domain::Domain;
use crate::runtime::compensated::Sum;
use crate::runtime::fault::Result;
use crate::runtime::memory;

/// The least grade above zero.
pub const ANY_GRADE: f64 = 0f64.next_up();

#[derive(Clone, Copy, PartialEq)]
pub enum Term {
    Precision,
    Recall,
    AveragePrecisionOverMin,
    AveragePrecisionOverRelevant,
    AveragePrecisionOverHits,
    Dcg,
    Ndcg,
    /// With gains of 2^grade - 1.
    ExponentialNdcg,
    ReciprocalRank,
    Hit,
    RPrecision,
    Bpref,
    TextbookPrecision,
    TextbookAveragePrecision,
}

impl Term {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "precision" => Term::Precision,
            "recall" => Term::Recall,
            "average_precision_min" => Term::AveragePrecisionOverMin,
            "average_precision_relevant" => Term::AveragePrecisionOverRelevant,
            "average_precision_hits" => Term::AveragePrecisionOverHits,
            "ndcg" => Term::Ndcg,
            "ndcg_exponential" => Term::ExponentialNdcg,
            "reciprocal_rank" => Term::ReciprocalRank,
            "hit" => Term::Hit,
            "r_precision" => Term::RPrecision,
            "bpref" => Term::Bpref,
            "textbook_precision" => Term::TextbookPrecision,
            "textbook_average_precision" => Term::TextbookAveragePrecision,
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn is_normalized_gain(self) -> bool {
        matches!(self, Term::Ndcg | Term::ExponentialNdcg)
    }

    /// Gains are not negative, and leave room for their sum.
    pub fn grade_domain(self) -> Domain {
        match self {
            Term::Ndcg => Domain::from_zero_to(1e290),
            Term::ExponentialNdcg => Domain::from_zero_to(900.0),
            _ => Domain::FINITE,
        }
    }

    #[inline(always)]
    pub fn gain(self, grade: f64) -> f64 {
        if self != Term::ExponentialNdcg {
            return grade;
        }
        let whole = grade as u8 & 31;
        if f64::from(whole) == grade {
            f64::from((1u32 << whole) - 1)
        } else if grade < 1.0 {
            (grade * LN_2).exp_m1()
        } else {
            grade.exp2() - 1.0
        }
    }
}

/// Rows that share the places from `start`, which counts from zero.
#[derive(Clone, Copy)]
pub struct Tie<'a> {
    pub start: usize,
    pub grades: &'a [f64],
}

/// What a measure needs to know of all of a query's grades, ranked or not.
#[derive(Clone, Copy, Default)]
pub struct Judged {
    /// For NDCG, only as many as lie within the cutoff.
    pub relevant: usize,
    /// Those with a grade from zero up that are not relevant. Only bpref counts them.
    pub irrelevant: usize,
    /// The discounted gain of the best order. Only NDCG finds it.
    pub best_gain: f64,
}

/// Each place's discount, and the sum of the discounts up to it.
#[derive(Default)]
pub struct Discounts(Vec<(f64, f64)>);

impl Discounts {
    #[inline(always)]
    pub fn first(&mut self, places: usize) -> Result<&[(f64, f64)]> {
        if self.0.len() < places {
            self.reach(places)?;
        }
        Ok(&self.0[..places])
    }

    #[cold]
    fn reach(&mut self, places: usize) -> Result<()> {
        let missing = places - self.0.len();
        memory::reserve(&mut self.0, missing)?;
        for place in self.0.len()..places {
            let before = self.0.last().map_or(0.0, |entry| entry.1);
            let discount = 1.0 / (place as f64 + 2.0).log2();
            self.0.push((discount, before + discount));
        }
        Ok(())
    }
}

/// A count as a float. Signed integers convert in one instruction.
#[inline(always)]
fn float(count: usize) -> f64 {
    count as i64 as f64
}

/// A tie as the measures of relevance see it. Its first `shown` places lie within the cutoff.
#[derive(Clone, Copy)]
struct Counted {
    start: usize,
    len: usize,
    shown: usize,
    relevant: usize,
}

impl Counted {
    #[inline(always)]
    fn hits(self) -> f64 {
        match self.shown == self.len {
            true => float(self.relevant),
            false => float(self.relevant) * float(self.shown) / float(self.len),
        }
    }

    /// Over the places shown: the sum of 1 / rank, and of the tie's earlier places / rank.
    fn rank_sums(self) -> (f64, f64) {
        (0..self.shown).fold((0.0, 0.0), |(plain, later), earlier| {
            let rank = float(self.start + earlier + 1);
            (plain + 1.0 / rank, later + float(earlier) / rank)
        })
    }

    /// The sum of the precisions at its hits, after `before` hits.
    #[inline(always)]
    fn precisions(self, before: f64) -> f64 {
        if self.len == 1 {
            return float(self.relevant) * (before + 1.0) / float(self.start + 1);
        }
        if self.relevant == self.len {
            // Term by term, so that a perfect ranking scores exactly 1.
            return (1..=self.shown).map(|n| (before + float(n)) / float(self.start + n)).sum();
        }
        shuffled_precisions(self.relevant, self.len, before, self.rank_sums())
    }

    /// The mean of `value` at the rank of the first hit, which is zero past the cutoff.
    #[inline(always)]
    fn at_first_hit(self, value: impl Fn(usize) -> f64) -> f64 {
        let (mut none_yet, mut mean) = (1.0, 0.0);
        for earlier in 0..self.shown.min(self.len - self.relevant + 1) {
            let left = float(self.len - earlier);
            mean += none_yet * float(self.relevant) / left * value(self.start + earlier + 1);
            none_yet *= (left - float(self.relevant)) / left;
        }
        mean
    }

    /// The mean of `value` of the number of hits, which is hypergeometric.
    fn mean_over_hits(self, value: impl Fn(usize) -> f64) -> f64 {
        let Counted { len, shown, relevant, .. } = self;
        let (least, most) = ((shown + relevant).saturating_sub(len), shown.min(relevant));
        // The chance of one more hit, relative to that of this many.
        let step = |hits: usize| {
            let more = float(relevant - hits) * float(shown - hits);
            more / (float(hits + 1) * float(len + hits + 1 - relevant - shown))
        };
        // Starting from the likeliest number, no relative chance overflows.
        let likeliest = (self.hits().round() as usize).clamp(least, most);
        let (mut sum, mut total, mut chance) = (value(likeliest), 1.0, 1.0);
        for hits in likeliest..most {
            chance *= step(hits);
            (sum, total) = (sum + chance * value(hits + 1), total + chance);
        }
        chance = 1.0;
        for hits in (least..likeliest).rev() {
            chance /= step(hits);
            (sum, total) = (sum + chance * value(hits), total + chance);
        }
        sum / total
    }
}

/// The mean sum of precisions of `relevant` rows among `len` in any order, from `rank_sums`.
fn shuffled_precisions(relevant: usize, len: usize, before: f64, sums: (f64, f64)) -> f64 {
    // Given a hit at one place, each earlier place of the tie holds one with this chance.
    let other = (float(relevant) - 1.0) / float(len - 1).max(1.0);
    float(relevant) / float(len) * ((before + 1.0) * sums.0 + other * sums.1)
}

#[derive(Clone, Copy)]
pub struct Measure {
    pub term: Term,
    /// The last rank that counts. It may be infinite.
    pub k: f64,
    /// The least grade that is relevant.
    pub min_grade: f64,
}

impl Measure {
    #[inline(always)]
    pub fn cutoff(self) -> usize {
        self.k as usize
    }

    #[inline(always)]
    pub fn count_relevant(self, grades: &[f64]) -> usize {
        grades.iter().filter(|&&grade| grade >= self.min_grade).count()
    }

    #[inline(always)]
    pub fn count_irrelevant(self, grades: &[f64]) -> usize {
        grades.iter().filter(|&&grade| grade >= 0.0 && grade < self.min_grade).count()
    }

    /// The score of a list of `ranked` rows. `ties` come in order, and may leave out rows that
    /// have no grade.
    #[inline(always)]
    pub fn of_query<'a>(
        self,
        ties: impl Iterator<Item = Tie<'a>>,
        ranked: usize,
        judged: Judged,
        discounts: &mut Discounts,
    ) -> Result<f64> {
        if judged.relevant == 0 && self.term != Term::Dcg {
            return Ok(0.0);
        }
        let cutoff = if self.term == Term::RPrecision { judged.relevant } else { self.cutoff() };
        let (ranked, relevant) = (ranked.min(cutoff), float(judged.relevant));
        let ties = ties.take_while(|tie| tie.start < ranked);
        let count = |Tie { start, grades }| {
            let (len, relevant) = (grades.len(), self.count_relevant(grades));
            Counted { start, len, shown: len.min(ranked - start).max(1), relevant }
        };
        let first_hit = |tie: &Counted| tie.relevant > 0;
        Ok(match self.term {
            Term::Precision => hits(ties.map(count)) / self.k,
            Term::Recall | Term::RPrecision => hits(ties.map(count)) / relevant,
            Term::TextbookPrecision => hits(ties.map(count)) / float(ranked.max(1)),
            Term::AveragePrecisionOverMin => precisions(ties.map(count)) / relevant.min(self.k),
            Term::AveragePrecisionOverRelevant => precisions(ties.map(count)) / relevant,
            Term::AveragePrecisionOverHits => precision_at_hits(ties.map(count)),
            Term::ReciprocalRank => (ties.map(count).find(first_hit))
                .map_or(0.0, |tie| tie.at_first_hit(|rank| 1.0 / float(rank))),
            Term::Hit => ties.map(count).find(first_hit).map_or(0.0, |tie| {
                let is_sure = tie.shown + tie.relevant > tie.len;
                if is_sure { 1.0 } else { tie.at_first_hit(|_| 1.0).min(1.0) }
            }),
            Term::Dcg => self.discounted_gain(ties, discounts.first(ranked)?),
            Term::Ndcg | Term::ExponentialNdcg => {
                let gain = self.discounted_gain(ties, discounts.first(ranked)?);
                // Rounding could pass 1.
                if gain == 0.0 { 0.0 } else { (gain / judged.best_gain).min(1.0) }
            }
            Term::Bpref => self.preferences(ties, judged) / relevant,
            Term::TextbookAveragePrecision => mean_precision(ties.map(count), ranked, self.k),
        })
    }

    #[inline(always)]
    fn discounted_gain<'a>(
        self,
        ties: impl Iterator<Item = Tie<'a>>,
        discounts: &[(f64, f64)],
    ) -> f64 {
        let mut sum = 0.0;
        for Tie { start, grades } in ties {
            if let [grade] = grades {
                sum += self.term.gain(*grade) * discounts[start].0;
                continue;
            }
            // Distances from the least gain, so that equal gains have exactly their own mean.
            let least = self.term.gain(grades.iter().copied().fold(f64::INFINITY, f64::min));
            let excess = Sum::of(grades.iter().map(|&grade| self.term.gain(grade) - least));
            let mean = least + excess.value() / float(grades.len());
            for (discount, _) in discounts[start..].iter().take(grades.len()) {
                sum += mean * discount;
            }
        }
        sum
    }

    /// For each relevant row, 1 less the share of the irrelevant ones that rank above it.
    #[inline(always)]
    fn preferences<'a>(self, ties: impl Iterator<Item = Tie<'a>>, judged: Judged) -> f64 {
        let scale = float(judged.relevant.min(judged.irrelevant).max(1));
        let (mut above, mut sum) = (0, 0.0);
        for Tie { grades, .. } in ties {
            let tied = self.count_irrelevant(grades);
            // Any number of the tied irrelevant rows is as likely to come first.
            let passed: usize = (above..=above + tied).map(|n| n.min(judged.relevant)).sum();
            let share = float(passed) / (float(tied + 1) * scale);
            sum += float(self.count_relevant(grades)) * (1.0 - share);
            above += tied;
        }
        sum
    }
}

#[inline(always)]
fn hits(ties: impl Iterator<Item = Counted>) -> f64 {
    ties.fold(0.0, |sum, tie| sum + tie.hits())
}

#[inline(always)]
fn precisions(ties: impl Iterator<Item = Counted>) -> f64 {
    let (mut before, mut sum) = (0, 0.0);
    for tie in ties {
        sum += tie.precisions(float(before));
        before += tie.relevant;
    }
    sum
}

/// The mean precision at a hit. A tie across the cutoff leaves even their number to chance.
#[inline(always)]
fn precision_at_hits(ties: impl Iterator<Item = Counted>) -> f64 {
    let (mut before, mut sum) = (0, 0.0);
    for tie in ties {
        if tie.shown < tie.len && tie.relevant < tie.len {
            let rank_sums = tie.rank_sums();
            return tie.mean_over_hits(|hits| {
                let more = shuffled_precisions(hits, tie.shown, float(before), rank_sums);
                (sum + more) / float((before + hits).max(1))
            });
        }
        sum += tie.precisions(float(before));
        before += tie.relevant.min(tie.shown);
    }
    sum / float(before.max(1))
}

/// The mean of the precisions at ranks 1 to `k` of a list that is cut to `ranked` rows.
#[inline(always)]
fn mean_precision(ties: impl Iterator<Item = Counted>, ranked: usize, k: f64) -> f64 {
    let (mut place, mut found, mut sum) = (0, 0.0, 0.0);
    for tie in ties {
        (place..tie.start).for_each(|place| sum += found / float(place + 1));
        for shown in 1..=tie.shown {
            sum += (found + Counted { shown, ..tie }.hits()) / float(tie.start + shown);
        }
        (place, found) = (tie.start + tie.shown, found + tie.hits());
    }
    (place..ranked).for_each(|place| sum += found / float(place + 1));
    // Past the end of the list the precision no longer changes.
    if found == 0.0 { 0.0 } else { (sum + (k - float(ranked)) * found / float(ranked)) / k }
}
