//! Labels and numbers as they are shown. Escaping is left to plotters and askama.

/// `text` with a visible stand-in for what XML forbids or what would reorder its neighbours.
fn printable(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(|c| match c {
        c if c.is_whitespace() => ' ',
        c if c.is_control() => char::REPLACEMENT_CHARACTER,
        '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}' => {
            char::REPLACEMENT_CHARACTER
        }
        c => c,
    })
}

/// Printable text of at most `limit` characters. The middle goes, as names often differ at the end.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    let length = text.chars().count();
    if length <= limit {
        return printable(text).collect();
    }
    let tail = printable(text).skip(length - limit.saturating_sub(1) / 2);
    printable(text).take(limit / 2).chain(['…']).chain(tail).collect()
}

/// A generous guess at the width of `text` in a sans-serif font. No font is read, so a figure is
/// the same on every machine.
pub(crate) fn width(text: &str, size: f64) -> f64 {
    let ems = text.chars().map(|c| match c {
        'i' | 'j' | 'l' | 't' | 'f' | 'r' | ' ' | '.' | ',' | ':' | '(' | ')' | '-' => 0.35,
        '⁰'..='⁻' | '¹' | '²' | '³' => 0.42,
        'm' | 'w' | 'M' | 'W' | '…' | '@' | '%' | '\u{2E80}'.. => 1.0,
        c if c.is_uppercase() => 0.74,
        _ => 0.58,
    });
    size * ems.sum::<f64>()
}

/// Printable text, shortened until it is at most `room` pixels wide.
pub(crate) fn fit(text: &str, size: f64, room: f64) -> String {
    let text = shorten(text, 400);
    let shortened = (1..=text.chars().count()).rev().map(|limit| shorten(&text, limit));
    shortened.into_iter().find(|text| width(text, size) <= room).unwrap_or_default()
}

/// `text` broken between words into lines at most `room` pixels wide.
pub(crate) fn wrap(text: &str, size: f64, room: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in shorten(text, 400).split_whitespace() {
        match lines.last_mut() {
            Some(line) if width(&format!("{line} {word}"), size) <= room => {
                line.extend([" ", word])
            }
            _ => lines.push(fit(word, size, room)),
        }
    }
    lines
}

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

/// A value to four significant figures.
pub(crate) fn number(value: f64) -> String {
    let scientific = format!("{value:.3e}").replace('.', "");
    let parsed = scientific.split_once('e').and_then(|(digits, power)| {
        Some((digits.parse::<i64>().ok()?, power.parse::<i32>().ok()?))
    });
    let Some((mut digits, power)) = parsed else { return ABSENT.into() };
    let mut exponent = power - 3;
    while digits != 0 && digits % 10 == 0 {
        (digits, exponent) = (digits / 10, exponent + 1);
    }
    decimal(digits, exponent, (-3..4).contains(&power))
}

/// A count with its thousands marked.
pub(crate) fn count(value: usize) -> String {
    match value {
        ..1000 => value.to_string(),
        _ => format!("{},{:03}", count(value / 1000), value % 1000),
    }
}

#[test]
fn numbers_are_tidy() {
    let values = [0.0, -0.0, 0.1 + 0.2, 0.99999, -2.51849, 1200.0, 123456.0, 1e-30, f64::NAN];
    let expected = ["0", "0", "0.3", "1", "−2.518", "1200", "1.235×10⁵", "10⁻³⁰", ABSENT];
    assert_eq!(values.map(number), expected);
    assert_eq!([0, 999, 1_002_030].map(count), ["0", "999", "1,002,030"]);
}
