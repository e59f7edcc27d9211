//! What is worth knowing about calls before they are trusted: who lacks many, and who is there twice.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::Calls;
use crate::Result;
use crate::markers::is_uncalled;

/// The low bit of each of the 32 calls in a word.
const LOW: u64 = 0x5555_5555_5555_5555;
/// Duplicates are sought on up to 1,024 markers, and not at all on fewer than 128.
const WORDS: usize = 32;
const FEWEST_WORDS: usize = 4;
/// Two samples of one animal differ in under this share of their calls. Full sibs differ in a third.
const ERROR_RATE: f64 = 0.02;

/// The low bit of each call that is missing.
fn missing(calls: u64) -> u64 {
    calls & !(calls >> 1) & LOW
}

fn are_duplicates(a: &[u64], b: &[u64]) -> bool {
    let (mut called, mut different) = (0, 0);
    for (a, b) in a.iter().zip(b) {
        let both = LOW & !(missing(*a) | missing(*b));
        called += both.count_ones();
        different += (((a ^ b) | (a ^ b) >> 1) & both).count_ones();
    }
    called as usize >= 16 * a.len() && f64::from(different) < ERROR_RATE * f64::from(called)
}

impl Calls {
    /// How many of the columns each individual has no call for.
    pub fn missing_by_individual(&self) -> Result<Vec<usize>> {
        let (ends, none) = ([0, self.individuals - 1], || vec![0; self.individuals + 32]);
        let step = ((1 << 20) / self.individuals).max(1);
        let add = |mut counts: Vec<usize>, first: usize| {
            for bytes in self.packed(&ends, first..self.markers.len().min(first + step))?.columns()
            {
                for (at, mut gaps) in super::calls::words(bytes).map(missing).enumerate() {
                    while gaps != 0 {
                        counts[32 * at + gaps.trailing_zeros() as usize / 2] += 1;
                        gaps &= gaps - 1;
                    }
                }
            }
            Ok(counts)
        };
        let sum = |a: Vec<usize>, b: Vec<usize>| Ok(a.iter().zip(b).map(|(a, b)| a + b).collect());
        let firsts = (0..self.markers.len()).into_par_iter().step_by(step);
        let mut counts = firsts.try_fold(none, add).try_reduce(none, sum)?;
        counts.truncate(self.individuals);
        Ok(counts)
    }

    /// The individuals whose counts of `missing` calls leave too little to go by.
    pub fn uncalled(&self, missing: &[usize]) -> Vec<usize> {
        (0..missing.len()).filter(|&row| is_uncalled(missing[row], self.markers.len())).collect()
    }

    /// Pairs of individuals with the same calls at some of the `common` columns.
    ///
    /// Comparing every pair would take longer than a fit of many individuals. But two copies agree
    /// exactly in most words of 32 calls, so sorting by each word in turn brings them side by side.
    pub fn duplicates(&self, common: &[usize]) -> Result<BTreeSet<(usize, usize)>> {
        let (words, mut pairs) = (WORDS.min(common.len() / 32), BTreeSet::new());
        if words < FEWEST_WORDS {
            return Ok(pairs);
        }
        let mut calls = vec![0u64; self.individuals * words];
        for at in 0..32 * words {
            let column = common[at * common.len() / (32 * words)];
            for bytes in self.packed(&[0, self.individuals - 1], column..column + 1)?.columns() {
                // Neighbouring markers go to different words, since they are inherited together.
                for (row, own) in calls.chunks_mut(words).enumerate() {
                    let call = bytes[row / 4] >> (2 * (row % 4)) & 3;
                    own[at % words] |= u64::from(call) << (2 * (at / words));
                }
            }
        }
        let of = |row: usize| &calls[row * words..][..words];
        let mut rows: Vec<usize> = (0..self.individuals).collect();
        for word in 0..words {
            rows.sort_unstable_by_key(|&row| (of(row)[word], row));
            let neighbours = rows.windows(2).map(|pair| (pair[0], pair[1]));
            let alike = neighbours.filter(|&(a, b)| of(a)[word] == of(b)[word]);
            pairs.extend(alike.filter(|&(a, b)| are_duplicates(of(a), of(b))));
        }
        Ok(pairs)
    }
}
