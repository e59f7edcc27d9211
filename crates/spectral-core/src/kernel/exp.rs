//! An exponential with no branch and no call, so that loops over it vectorise.

use std::f64::consts::{LN_2, LOG2_E};

use spectral_linalg::ROUNDER;

/// e⁻ʳ is zero from here on. Smaller values would have subnormal products, which are very slow.
pub(super) const FARTHEST: f64 = 300.0;

/// What `LN_2` lacks of ln 2.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;

/// 1/k!, to the term that no longer matters within ±½ ln 2.
const TAYLOR: [f64; 14] = {
    let (mut terms, mut factorial, mut k) = ([1.0; 14], 1.0, 1);
    while k < terms.len() {
        factorial *= k as f64;
        terms[k] = 1.0 / factorial;
        k += 1;
    }
    terms
};

/// e⁻ʳ for r ≥ 0, to one unit in the last place, as 2ᵏeᶠ with |f| ≤ ½ ln 2.
#[inline(always)]
pub(super) fn decay(r: f64) -> f64 {
    let shifted = r.mul_add(-LOG2_E, ROUNDER);
    let k = shifted - ROUNDER;
    let f = k.mul_add(-LN_2_REST, k.mul_add(-LN_2, -r));
    let mut sum = TAYLOR[13];
    for term in TAYLOR[..13].iter().rev() {
        sum = sum.mul_add(f, *term);
    }
    let value = f64::from_bits(sum.to_bits().wrapping_add(shifted.to_bits() << 52));
    if r < FARTHEST { value } else { 0.0 }
}

#[test]
fn decay_is_within_one_unit_of_the_library_exponential() {
    for step in 0..200_000 {
        let r = FARTHEST * (step as f64 / 200_000.0).powi(3);
        assert!(decay(r).to_bits().abs_diff((-r).exp().to_bits()) <= 1, "{r}");
    }
    assert_eq!([decay(0.0), decay(FARTHEST), decay(f64::INFINITY)], [1.0, 0.0, 0.0]);
}
