//! A model as a statistician would first want to see it.

use specreg::{Model, Rule, Score, Target};

use crate::text::{LISTED_TARGETS, cells, count, number, optional, range, spec, table};

/// Up to so many targets get a section each. More get a line each, up to `LISTED_TARGETS`.
const DETAILED_TARGETS: usize = 3;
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
    if score.used_for_tuning {
        format!("by {rule}, which also chose the strength: a little optimistic")
    } else {
        format!("by {rule}")
    }
}

/// A formula estimates the error without holding any row out.
fn kind_of_error(score: Option<&Score>) -> &'static str {
    let held_out =
        |score: &Score| matches!(score.rule.parse(), Ok(Rule::Loo | Rule::Cv | Rule::Holdout));
    if score.is_none_or(held_out) { "Held-out" } else { "Estimated" }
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
            rows.extend([
                cells([&format!("{} error", kind_of_error(Some(score))), &errors]),
                cells(["", &rule(score)]),
            ]);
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
    let score = targets.iter().find_map(|target| target.score.as_ref());
    let rmse = format!("{} RMSE", kind_of_error(score).to_lowercase());
    let header = cells(["Target", "filter", "degrees of freedom", &rmse, "R²"]);
    let mut text =
        table(2, [header].into_iter().chain(targets.iter().take(LISTED_TARGETS).map(row)));
    if targets.len() > LISTED_TARGETS {
        let more = targets.len() - LISTED_TARGETS;
        text += &format!("… and {more} more; --scores FILE writes them all\n");
    }
    let r2 = range(targets.iter().filter_map(|target| target.score.as_ref()?.r2));
    if let Some((r2, score)) = r2.zip(score) {
        text += &format!("\nR² {r2}\n{}\n", rule(score));
    }
    text
}
