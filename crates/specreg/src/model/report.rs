//! A model as a page.

use spectral_fit::{Curve, Rule};
use spectral_plot::{Report, Score, Selection, Target};

use super::Model;

impl Model {
    /// One self-contained HTML page that explains the fit. The title is usually the name of the
    /// data. A model that was loaded gives the spectrum, the scores and the coefficients only.
    pub fn report(&self, title: &str) -> String {
        let loaded = self.record.targets.is_empty().then_some(
            "This page was made from a model file, which keeps no held-out predictions and no selection curve.",
        );
        let report = Report::new(title)
            .rows(self.rows())
            .dropped_rows(self.dropped_rows())
            .features(self.features())
            .rank(self.rank())
            .scaled(self.is_scaled())
            .warnings(self.warnings())
            .notes(self.record.notes.iter().map(String::as_str).chain(loaded))
            .spectrum(squares(&self.stored.singular_values))
            .feature_names(self.feature_names())
            .feature_spreads(self.feature_spreads())
            .baselines(self.recipe().baselines());
        (0..self.targets().len()).map(|at| self.section(at)).fold(report, Report::target).to_html()
    }

    fn section(&self, at: usize) -> Target {
        let target = &self.targets()[at];
        let score = target.score.as_ref().map(|score| {
            let rule = score.rule.parse().map_or(&score.rule[..], |rule: Rule| rule.description());
            Score::new(rule, score.mse.sqrt(), score.r2).used_for_tuning(score.used_for_tuning)
        });
        let mut section =
            Target::new(&target.name, &target.filter).degrees_of_freedom(target.dof).score(score);
        if at >= Report::DETAILED_TARGETS {
            return section;
        }
        section = section.members(&target.members).coefficients(&target.coefficients);
        if let Some(held_out) = self.held_out(at) {
            section = section.held_out(&held_out.predicted, &held_out.observed);
        }
        if let Some(diagnostics) = self.diagnostics(at) {
            section = section
                .response(&diagnostics.response)
                .noise_sd(diagnostics.noise_sd)
                .gains(&diagnostics.gains)
                .selection(diagnostics.curve.as_ref().map(selection));
        }
        match self.record.targets.get(at).and_then(|details| details.singular_values.as_ref()) {
            Some(own) => section.spectrum(squares(own)),
            None => section,
        }
    }
}

fn squares(singular_values: &[f64]) -> impl Iterator<Item = f64> {
    singular_values.iter().map(|sigma| sigma * sigma)
}

fn selection(curve: &Curve) -> Selection {
    let selection = Selection::new(&curve.strength_name, &curve.strengths, &curve.errors)
        .standard_errors(&curve.standard_errors)
        .chosen(curve.chosen);
    if curve.rule == Rule::Evidence {
        selection.criterion("minus the log evidence")
    } else {
        selection
    }
}
