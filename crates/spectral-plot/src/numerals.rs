//! Numbers as they are shown, rounded to the digits that mean something.

/// `digits` × 10^`exponent`, written out if `plain` and otherwise with a power of ten.
pub(crate) fn decimal(digits: i64, exponent: i32, plain: bool) -> String {
    let sign = if digits < 0 { "−" } else { "" };
    let figures = digits.unsigned_abs().to_string();
    if digits == 0 {
        return figures;
    }
    if plain {
        let places = exponent.min(0).unsigned_abs() as usize;
        return format!("{sign}{:.places$}", digits.abs() as f64 * 10f64.powi(exponent));
    }
    let raise = |c: char| c.to_digit(10).and_then(|d| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(d as usize));
    let power = (exponent + figures.len() as i32 - 1).to_string();
    let power: String = power.chars().map(|c| raise(c).unwrap_or('⁻')).collect();
    match figures.trim_end_matches('0').split_at(1) {
        ("1", "") => format!("{sign}10{power}"),
        (first, "") => format!("{sign}{first}×10{power}"),
        (first, rest) => format!("{sign}{first}.{rest}×10{power}"),
    }
}

/// Stands for a value that is absent.
pub(crate) const ABSENT: &str = "–";

/// The power of ten of the first digit, once `value` is rounded to so many `figures`.
fn leading_power(value: f64, figures: usize) -> Option<i32> {
    format!("{value:.*e}", figures - 1).split_once('e')?.1.parse().ok()
}

/// `value` rounded to a multiple of 10^`exponent`, or to the twelve figures that it can have.
fn rounded(value: f64, exponent: i32) -> String {
    let Some(power) = leading_power(value, 12) else { return ABSENT.into() };
    let exponent = exponent.max(power - 11).max(-300);
    let digits = (value / 10f64.powi(exponent)).round() as i64;
    let power = exponent + digits.unsigned_abs().checked_ilog10().unwrap_or(0) as i32;
    decimal(digits, exponent, (-4..7).contains(&power) || (-6..0).contains(&exponent))
}

/// A value to three significant figures, which is as well as an error or an effect is known.
pub(crate) fn number(value: f64) -> String {
    like(value, value)
}

/// `value` to the same decimal place as [`number`] shows of `reference`.
pub(crate) fn like(value: f64, reference: f64) -> String {
    leading_power(reference, 3).map_or(ABSENT.into(), |power| rounded(value, power - 2))
}

/// A setting, such as a strength, to at most three figures. Whole numbers count steps, and stay.
pub(crate) fn setting(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e7 {
        return rounded(value, 0);
    }
    let shown = number(value);
    if shown.contains('.') && !shown.contains('×') {
        shown.trim_end_matches('0').trim_end_matches('.').into()
    } else {
        shown
    }
}

/// A value to a fixed number of decimal places.
pub(crate) fn places(value: f64, places: i32) -> String {
    if value.abs() >= 1e4 { number(value) } else { rounded(value, -places) }
}

/// A score whose best value is 1, such as R². It has three decimals, and up to six where fewer
/// would make it look perfect.
pub(crate) fn share(value: f64) -> String {
    let enough = (3..6).find(|&places| 1.0 - value >= 10f64.powi(-places));
    places(value, if value == 1.0 { 3 } else { enough.unwrap_or(6) })
}

/// A share of a whole, in whole percent.
pub(crate) fn percent(share: f64) -> String {
    if share > 0.0 && share < 0.005 { "<1%".into() } else { places(100.0 * share, 0) + "%" }
}

/// An estimate and its standard error, both to the error's second figure.
pub(crate) fn with_error(value: f64, error: f64) -> [String; 2] {
    match leading_power(error, 2).filter(|_| error > 0.0) {
        Some(power) => [rounded(value, power - 1), rounded(error, power - 1)],
        None => [number(value), number(error)],
    }
}

/// A filter's or a kernel's spec with its long numbers cut to three figures. It can still be typed.
pub(crate) fn spec(spec: &str) -> String {
    let round = |piece: &str| {
        let word = piece.trim_end_matches(['=', ',', ' ', '+']);
        let long = word.len() > 4 && word.contains(['.', 'e']);
        let Some(value) = word.parse::<f64>().ok().filter(|_| long) else { return piece.into() };
        let short: f64 = format!("{value:.2e}").parse().unwrap_or(value);
        let rest = &piece[word.len()..];
        if (1e-3..1e6).contains(&short) {
            format!("{short}{rest}")
        } else {
            format!("{short:e}{rest}")
        }
    };
    spec.split_inclusive(['=', ',', ' ', '+']).map(round).collect()
}

/// A count with its thousands marked.
pub(crate) fn count(value: usize) -> String {
    match value {
        ..1000 => value.to_string(),
        _ => format!("{},{:03}", count(value / 1000), value % 1000),
    }
}

#[test]
fn numbers_have_the_digits_that_mean_something() {
    let values = [0.0, -0.0, 0.1 + 0.2, 0.99999, -2.51849, 123456.0, 1.234e9, 1e-30, f64::NAN];
    let expected = ["0", "0", "0.300", "1.00", "−2.52", "123000", "1.23×10⁹", "10⁻³⁰", ABSENT];
    assert_eq!(values.map(number), expected);
    assert_eq!([0.96049, 0.99996, 1.0, -0.5].map(share), ["0.960", "0.99996", "1.000", "−0.500"]);
    assert_eq!([like(0.01234, 2.5), like(-0.001, 2.5), like(17.0, 2834.0)], ["0.01", "0", "20"]);
    assert_eq!(with_error(6.04321, 0.1749), ["6.04", "0.17"]);
    assert_eq!([1234.0, 0.5, 3.0774e-5].map(setting), ["1234", "0.5", "3.08×10⁻⁵"]);
    assert_eq!(spec("gd:eta=0.000030774,steps=1234567 on x"), "gd:eta=3.08e-5,steps=1234567 on x");
    assert_eq!([0, 999, 1_002_030].map(count), ["0", "999", "1,002,030"]);
}
