//! The report's figures, each with the sentence that says how to read it. Each is `None` when its
//! numbers are absent.

use super::{Selection, Target};
use crate::{Axis, Color, Figure, Series, text, thin};

/// A line with more points than this has no markers.
const MOST_MARKERS: usize = 120;

pub(super) struct Chart {
    pub title: &'static str,
    pub svg: String,
    pub caption: String,
}

impl Chart {
    pub fn new(title: &'static str, figure: Figure, caption: impl Into<String>) -> Self {
        // Narrow enough that the text is still legible on a phone.
        Self { title, svg: figure.size(380, 270).to_svg(), caption: caption.into() }
    }
}

pub(super) fn axes(x: Axis, y: Axis) -> Figure {
    Figure::new("").x(x).y(y)
}

pub(super) fn ordinals(count: usize) -> Vec<f64> {
    (1..=count).map(|index| index as f64).collect()
}

fn curve(x: &[f64], y: &[f64]) -> Series {
    let line = Series::line(x, y);
    if y.len() <= MOST_MARKERS { line.thin().markers() } else { line }
}

fn any_positive(values: &[f64]) -> bool {
    values.iter().any(|value| value.is_finite() && *value > 0.0)
}

fn least_and_greatest<'a>(values: impl IntoIterator<Item = &'a f64>) -> (f64, f64) {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.fold((f64::NAN, f64::NAN), |(low, high), value| (value.min(low), value.max(high)))
}

/// Says so when a figure shows only some of its points.
fn thinned(count: usize, things: &str) -> String {
    if count <= thin::LARGEST_CLOUD {
        return String::new();
    }
    format!(
        " A sample of the {} {things} is drawn, with the outlying ones added.",
        text::count(count)
    )
}

/// Where `count` directions go: at their σ² if that is known, with the strongest on the right.
fn directions(spectrum: &[f64], count: usize) -> (Axis, Vec<f64>) {
    if spectrum.len() >= count && any_positive(spectrum) {
        (Axis::log("σ² of the direction (weak to strong)"), spectrum.to_vec())
    } else {
        (Axis::count("direction (strong to weak)"), ordinals(count))
    }
}

pub(super) fn spectrum(spectrum: &[f64]) -> Option<Chart> {
    any_positive(spectrum).then(|| {
        let x =
            if spectrum.len() > 200 { Axis::log("direction") } else { Axis::count("direction") };
        let figure = axes(x, Axis::log("σ²")).with(curve(&ordinals(spectrum.len()), spectrum));
        let caption = "How much the features vary along each direction, strongest first. A steep \
            fall means that they are highly correlated, and that least squares would magnify the \
            noise in the weak directions.";
        Chart::new("Spectrum", figure, caption)
    })
}

pub(super) fn overview(targets: &[Target]) -> Option<Chart> {
    let scores = targets.iter().filter_map(|target| target.score.as_ref()?.r2);
    let mut r2: Vec<f64> = scores.filter(|r2| r2.is_finite()).collect();
    r2.sort_by(|a, b| b.total_cmp(a));
    let median = (r2.get(r2.len() / 2)? + r2[(r2.len() - 1) / 2]) / 2.0;
    let figure = axes(Axis::count("targets, best first"), Axis::linear("R²"))
        .with(Series::horizontal(0.0))
        .with(curve(&ordinals(r2.len()), &r2));
    let caption = format!(
        "R² of the {} targets that have one; the median is {}. At zero or below, a target is \
        predicted no better than by its mean.",
        text::count(r2.len()),
        text::number(median),
    );
    Some(Chart::new("All targets", figure, caption))
}

pub(super) fn response(spectrum: &[f64], target: &Target) -> Option<Chart> {
    any_positive(&target.response).then(|| {
        let (axis, x) = directions(spectrum, target.response.len());
        let noise = target.noise_sd.filter(|&sd| any_positive(&[sd]));
        let level = |sd| Series::horizontal(sd).color(Color::Vermilion).label(format!("noise level, {}", text::number(sd)));
        let figure = axes(axis, Axis::log("size of the response, |uᵀy|"))
            .with(Series::points(&x, &target.response))
            .with_all(noise.map(level));
        let reading = match noise {
            Some(_) => "Points well above the dashed line carry signal; those near or below it are mostly noise.",
            None => "Where the points level off, only noise is left.",
        };
        let thinned = thinned(target.response.len(), "directions");
        let caption = format!("How much of the target lies along each direction. {reading}{thinned}");
        Chart::new("Signal and noise", figure, caption)
    })
}

pub(super) fn filter(spectrum: &[f64], target: &Target) -> Option<Chart> {
    let (low, high) = least_and_greatest(&target.gains);
    low.is_finite().then(|| {
        let (axis, x) = directions(spectrum, target.gains.len());
        let gain = Axis::linear("share kept, g").range(low.min(0.0), high.max(1.0));
        let figure = axes(axis, gain).with(Series::horizontal(1.0)).with(curve(&x, &target.gains));
        let caption = "How much of each direction the model keeps: 1 is all of it, as in least \
            squares, and 0 is none. A good filter falls where the signal sinks into the noise.";
        Chart::new("Filter", figure, caption)
    })
}

pub(super) fn selection(selection: &Selection) -> Option<Chart> {
    let Selection { strengths, errors, standard_errors, .. } = selection;
    let mut order: Vec<usize> =
        (0..errors.len()).filter(|&i| strengths[i].is_finite() && errors[i].is_finite()).collect();
    order.sort_by(|&a, &b| strengths[a].total_cmp(&strengths[b]));
    let sorted = |values: &[f64]| -> Vec<f64> {
        order.iter().map(|&i| values.get(i).copied().unwrap_or(f64::NAN)).collect()
    };
    let (strengths, errors) = (sorted(strengths), sorted(errors));

    // A strength of zero, such as no steps, must not squeeze many decades onto a linear axis. It
    // is left off a log axis, unless it is the one chosen.
    let (least, greatest) = least_and_greatest(strengths.iter().filter(|&&s| s > 0.0));
    let x = if greatest > 101.0 * least && selection.chosen.is_none_or(|chosen| chosen > 0.0) {
        Axis::log(&selection.strength_name)
    } else if strengths.iter().all(|strength| strength.fract() == 0.0) {
        Axis::count(&selection.strength_name)
    } else {
        Axis::linear(&selection.strength_name)
    };
    let (best, worst) = least_and_greatest(&errors);
    let y = if best > 0.0 && worst > 11.0 * best {
        // Errors can explode at one end, and would flatten the valley that matters.
        let top = if worst > 1e3 * best { 1e3 * best } else { f64::INFINITY };
        Axis::log(&selection.criterion).range(0.0, top)
    } else {
        Axis::linear(&selection.criterion)
    };

    let mark = |strength| {
        Series::vertical(strength)
            .color(Color::Vermilion)
            .label(format!("chosen, {}", text::number(strength)))
    };
    let spread = Series::points(&strengths, &errors).y_errors(sorted(standard_errors));
    let figure = axes(x, y)
        .with(Series { markers: false, ..spread }.color(Color::Sky))
        .with(Series::line(&strengths, &errors))
        .with_all(selection.chosen.map(mark));
    let bars = if standard_errors.is_empty() { "" } else { " Bars reach one standard error." };
    let caption = format!(
        "How each strength scored; lower is better. A flat bottom means that the choice matters \
        little, and a minimum at either end that a better strength may lie beyond it.{bars}"
    );
    best.is_finite().then(|| Chart::new("Choice of strength", figure, caption))
}

pub(super) fn held_out(target: &Target) -> Option<Chart> {
    let (low, high) = least_and_greatest(target.predicted.iter().chain(&target.observed));
    low.is_finite().then(|| {
        let figure = axes(Axis::linear("held-out prediction"), Axis::linear("observed"))
            .with(Series::points(&target.predicted, &target.observed))
            .with(Series::line([low, high], [low, high]).guide());
        let caption = format!(
            "Each row is predicted by a model that was fitted without it. The closer the points \
            are to the diagonal, the better.{}",
            thinned(target.observed.len(), "rows"),
        );
        Chart::new("Held-out predictions", figure, caption)
    })
}

pub(super) fn residuals(target: &Target) -> Option<Chart> {
    (!target.observed.is_empty()).then(|| {
        let residuals = target.observed.iter().zip(&target.predicted).map(|(o, p)| o - p);
        let figure =
            axes(Axis::linear("held-out prediction"), Axis::linear("observed − predicted"))
                .with(Series::points(&target.predicted, residuals))
                .with(Series::horizontal(0.0));
        let caption = format!(
            "The errors should form an even band around zero. A bend suggests a relation that is \
            not linear, a funnel uneven noise, and a lone point an outlier.{}",
            thinned(target.observed.len(), "rows"),
        );
        Chart::new("Residuals", figure, caption)
    })
}
