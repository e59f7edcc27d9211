//! A model as a statistician would first want to see it.

use specreg::{Model, Rule, Score, Target};

use crate::text::{cells, count, number, optional, spec, table};

/// Up to so many targets get a section each. More get a line each, up to `LISTED_TARGETS`.
const DETAILED_TARGETS: usize = 3;
const LISTED_TARGETS: usize = 20;
const LISTED_COLUMNS: usize = 12;
const LISTED_COEFFICIENTS: usize = 10;

pub fn of(model: &Model) -> String {
    let mut sections = vec![data(model)];
    if model.targets().len() <= DETAILED_TARGETS {
        for target in model.targets() {
            sections.extend([fit(model, target), coefficients(model, target)]);
        }
    } else {
        sections.push(overview(model.targets()));
    }
    sections.join("\n")
}

fn data(model: &Model) -> String {
    let mut size = count(model.rows(), "row");
    if model.dropped_rows() > 0 {
        size += &format!(" ({} dropped for missing values)", model.dropped_rows());
    }
    size += &format!(", {}", count(model.features(), "feature"));
    size += &model.rank().map_or(", not decomposed".into(), |rank| format!(", rank {rank}"));
    size += if model.is_scaled() { ", standardised" } else { ", not scaled" };
    size += if model.has_intercept() { "" } else { ", no intercept" };

    let mut names = model.recipe().column_names();
    if names.len() > LISTED_COLUMNS {
        let between = format!("… {} more …", names.len() - 6);
        names.splice(4..names.len() - 2, [between]);
    }
    table(2, [cells(["Data", &size]), cells(["Columns", &names.join(", ")])])
}

fn rule(score: &Score) -> String {
    let rule = score.rule.parse().map_or(&score.rule[..], |rule: Rule| rule.description());
    match score.used_for_tuning {
        true => format!("by {rule}, which also chose the strength: a little optimistic"),
        false => format!("by {rule}"),
    }
}

fn fit(model: &Model, target: &Target) -> String {
    let mut rows = vec![cells(["Target", &target.name])];
    if target.rows != model.rows() {
        rows.push(cells(["Rows", &target.rows.to_string()]));
    }
    let mean = if target.members.is_empty() { "" } else { ", the mean of" };
    rows.push(cells(["Filter", &(spec(&target.filter) + mean)]));
    rows.extend(target.members.iter().map(|member| cells(["", &format!("  {}", spec(member))])));
    rows.extend(target.dof.map(|dof| cells(["Degrees of freedom", &format!("{dof:.1}")])));
    match &target.score {
        Some(score) => {
            let errors = format!("RMSE {}, R² {}", number(score.mse.sqrt()), optional(score.r2));
            rows.extend([cells(["Held-out error", &errors]), cells(["", &rule(score)])]);
        }
        None => rows.push(cells(["Held-out error", "not estimated"])),
    }
    table(2, rows)
}

/// The largest coefficients, by how far one standard deviation of the feature moves the prediction.
fn coefficients(model: &Model, target: &Target) -> String {
    let spread = |feature: usize| model.feature_spreads().get(feature).copied().unwrap_or(1.0);
    let effect = |feature: usize| target.coefficients[feature] * spread(feature);
    let mut order: Vec<_> = (0..model.features()).collect();
    order.sort_by(|&a, &b| effect(b).abs().total_cmp(&effect(a).abs()));
    order.truncate(LISTED_COEFFICIENTS);

    let names = model.feature_names();
    let title = match order.len() {
        all if all == names.len() => "Feature".into(),
        some => format!("Largest {some} of {}", names.len()),
    };
    let unit =
        if model.has_intercept() { "per standard deviation" } else { "per root mean square" };
    let row =
        |at: usize| cells([&names[at], &number(target.coefficients[at]), &number(effect(at))]);
    let intercept =
        model.has_intercept().then(|| cells(["(intercept)", &number(target.intercept)]));
    let header = cells([&title, "coefficient", unit]);
    table(1, [header].into_iter().chain(order.into_iter().map(row)).chain(intercept))
}

fn overview(targets: &[Target]) -> String {
    let row = |target: &Target| {
        let (dof, score) = (optional(target.dof), target.score.as_ref());
        let rmse = optional(score.map(|score| score.mse.sqrt()));
        let r2 = optional(score.and_then(|score| score.r2));
        cells([&target.name, &spec(&target.filter), &dof, &rmse, &r2])
    };
    let header = cells(["Target", "filter", "degrees of freedom", "held-out RMSE", "R²"]);
    let mut text =
        table(2, [header].into_iter().chain(targets.iter().take(LISTED_TARGETS).map(row)));
    if targets.len() > LISTED_TARGETS {
        text += &format!("… and {} more, which --json gives\n", targets.len() - LISTED_TARGETS);
    }
    let mut r2: Vec<_> = targets.iter().filter_map(|target| target.score.as_ref()?.r2).collect();
    r2.sort_by(f64::total_cmp);
    if let (Some(score), [lowest, .., highest]) =
        (targets.iter().find_map(|one| one.score.as_ref()), &r2[..])
    {
        let median = number(r2[(r2.len() - 1) / 2].midpoint(r2[r2.len() / 2]));
        let (lowest, highest) = (number(*lowest), number(*highest));
        text += &format!("\nR² from {lowest} to {highest}, median {median}\n{}\n", rule(score));
    }
    text
}
