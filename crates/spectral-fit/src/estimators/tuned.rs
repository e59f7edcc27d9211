//! A whole fit from a dense decomposition: choose, solve, score, and say what may mislead.

use spectral_core::{Decomposition, Error, Estimator, Gain, Mat, Result, Route};
use spectral_risk::estimate::{LeaveOneOut, wiener};

use crate::assessment::{Assessment, Keep};
use crate::job::Job;
use crate::sample::{Sample, Source, needs_rows};
use crate::tuning::{Fold, Formula, Judge, Shrinker, Tuned};
use crate::{Curve, Diagnostics, Model, Predictor, Rule, TargetModel, auto, caveats, memory};

/// Runs `work` by the Gram route, and again by QR if any of its summaries proves unsafe.
pub(crate) fn on_safe_route<T>(work: impl Fn(Route) -> Result<T>) -> Result<T> {
    match work(Route::Gram) {
        Err(Error::IllConditioned) => work(Route::Qr),
        result => result,
    }
}

impl Predictor {
    pub(crate) fn of(decomposition: &Decomposition<'_>, coordinates: &Mat<f64>) -> Result<Self> {
        let coefficients = decomposition.expand(coordinates.as_ref())?;
        Ok(Self { intercepts: decomposition.intercepts(coefficients.as_ref())?, coefficients })
    }

    /// A model for each target, with nothing yet but its coefficients.
    pub(crate) fn to_targets(&self) -> Vec<TargetModel> {
        let one = |(target, &intercept): (usize, &f64)| {
            let coefficients = self.coefficients.col_as_slice(target).to_vec();
            TargetModel { intercept, coefficients, ..TargetModel::default() }
        };
        self.intercepts.iter().enumerate().map(one).collect()
    }
}

pub(crate) fn fit(job: &Job<'_>, source: &Source<'_>) -> Result<Model> {
    let (settings, shape) = (job.settings, source.shape());
    let needs_folds = match job.rule {
        Rule::Loo => !job.has_shortcut(),
        Rule::Cv | Rule::Holdout => true,
        _ => job.grouped && job.shrinker.is_none(),
    };
    match source {
        Source::Memory(data) => {
            let fits = memory::check_dense(settings, shape, if needs_folds { 10 } else { 1 });
            if job.is(Estimator::LanczosWiener) && !job.rule.is_formula()
                || job.is(Estimator::Auto) && fits.is_err()
            {
                return settings.fit_operator(&data.x(), data);
            }
            fits?;
        }
        Source::Stream(_) => memory::check_stream(settings, shape, 1)?,
        Source::Summaries(all) if all.intercept != settings.intercept => {
            return Err(Error::Unsuitable(
                "the summaries were made with another setting of the intercept".into(),
            ));
        }
        Source::Summaries(_) => {}
    }
    on_safe_route(|route| {
        job.report("decomposing", 0, 0)?;
        let mut sample = match needs_folds {
            true => Sample::divided(job, source, settings.method(), route)?,
            false => Sample::whole(source, settings.method().route(route))?,
        };
        let whole = sample.decompose(None, true)?;
        sample.follow(&whole);
        let (mut targets, assessment) = match &job.shrinker {
            Some(shrinker) => fit_filter(job, &sample, &whole, shrinker)?,
            None => fit_auto(job, &sample, &whole)?,
        };
        caveats::of_data(job, &whole.feature_spreads(), &whole.target_spreads());
        caveats::of_spectrum(job, &whole);
        if let Some(assessment) = assessment {
            assessment.attach(job, &whole.target_spreads(), &mut targets);
        }
        Ok(Model {
            rows: whole.rows(),
            scaled: settings.scale,
            intercept: settings.intercept,
            singular_values: Some(whole.spectrum().singular_values().to_vec()),
            feature_spreads: whole.feature_spreads(),
            targets,
            warnings: job.warnings(),
        })
    })
}

/// The strengths of a filter, how they were chosen if they were, and the model's errors.
type Selection = (Vec<f64>, Option<(Tuned, Rule)>, Option<Assessment>);

fn select(
    job: &Job<'_>,
    judge: &Judge<'_>,
    rule: Rule,
    whole: &Decomposition<'_>,
    shrinker: &Shrinker,
) -> Result<Selection> {
    let (settings, keep) = (job.settings, Keep::of(job, whole.rows(), whole.targets()));
    if !shrinker.is_tuned() {
        let strengths = vec![shrinker.strength().unwrap_or(0.0); whole.targets()];
        let assessment = judge.assess(shrinker, &strengths, keep)?;
        return Ok((strengths, None, Some(assessment)));
    }
    job.report("choosing the strength", 0, 0)?;
    let policy = job.policy();
    let mut tuned =
        judge.tune(shrinker, shrinker.search(whole.spectrum()), job.grid.as_deref(), policy)?;
    let assessment = judge.confirm(shrinker, &mut tuned, settings.shared, keep)?;
    tuned.warn_of_edges(job, &whole.target_spreads());
    Ok((tuned.strengths(), Some((tuned, rule)), Some(assessment)))
}

/// Selects by the job's rule. If that can't score the model, GCV chooses and there is no score.
fn select_by_rule(
    job: &Job<'_>,
    sample: &Sample<'_>,
    whole: &Decomposition<'_>,
    shrinker: &Shrinker,
) -> Result<Selection> {
    let formula =
        |rule| select(job, &Judge::Formula(Formula { rule, whole }), rule, whole, shrinker);
    let unscored = |why: Option<String>| {
        let instead = if shrinker.is_tuned() { ", and gcv chose the strength" } else { "" };
        why.into_iter().for_each(|why| job.warn(format!("there is no score{instead}: {why}")));
        formula(Rule::Gcv).map(|(strengths, tuned, _)| (strengths, tuned, None))
    };
    // A step that diverges on the whole is an error. One that diverges in a fold only is not.
    for filter in shrinker.filters(&[shrinker.strength().unwrap_or(1.0)])?.into_iter().flatten() {
        whole.spectrum().gains(&filter)?;
    }
    match job.rule {
        Rule::None => unscored(None),
        rule if rule.is_formula() => formula(rule),
        Rule::Loo if job.has_shortcut() && whole.rows() > 1 => {
            let rows =
                LeaveOneOut::new(whole, sample.rows().ok_or_else(|| needs_rows("leave-one-out"))?)?;
            select(job, &Judge::Shortcut(rows, whole.weight()), Rule::Loo, whole, shrinker)
        }
        _ if sample.folds() == 0 => unscored(Some(caveats::NO_FOLDS.into())),
        rule => {
            let folds =
                job.each("cross-validating", sample.folds(), |fold| Fold::new(sample, fold, None))?;
            match select(job, &Judge::Folds(sample, &folds), rule, whole, shrinker) {
                Err(Error::Diverges { eta, largest }) => {
                    unscored(Some(caveats::diverges_in_fold(eta, largest)))
                }
                selection => selection,
            }
        }
    }
}

fn fit_filter(
    job: &Job<'_>,
    sample: &Sample<'_>,
    whole: &Decomposition<'_>,
    shrinker: &Shrinker,
) -> Result<(Vec<TargetModel>, Option<Assessment>)> {
    let (strengths, tuned, assessment) = select_by_rule(job, sample, whole, shrinker)?;
    let (coordinates, freedom) = shrinker.coordinates(whole.responses(), &strengths)?;
    let mut model = Predictor::of(whole, &coordinates)?;
    if job.settings.explicit {
        model = crate::explicit::iterate(
            job,
            sample.data(),
            shrinker,
            &strengths,
            whole.spectrum().range().1,
        )?;
    } else if let Some(rows) =
        sample.rows().filter(|_| job.is_ridge() && is_worth_refining(whole, &strengths))
    {
        job.report("refining", 0, 0)?;
        whole.refine(rows, &strengths, &mut model.coefficients, &mut model.intercepts)?;
    }

    let mut targets = model.to_targets();
    for (at, target) in targets.iter_mut().enumerate() {
        let chosen = tuned.as_ref().map(|_| strengths[at]);
        target.filter = job.name_at(chosen)?;
        target.strength = chosen.or(shrinker.strength());
        target.dof = Some(freedom[at]);
        if at < Model::DIAGNOSED_TARGETS {
            let curve =
                tuned.as_ref().map(|(tuned, rule)| tuned.curve(at, *rule, job.strength_name()));
            let gains = shrinker.path(&whole.response(at)?, &strengths[at..=at])?;
            target.diagnostics = Some(diagnose(whole, at, &gains[0], curve)?);
        }
    }
    if job.is(Estimator::LanczosWiener) {
        job.warn("the whole spectrum was at hand, so the Wiener filter was estimated from it and not by Lanczos");
    }
    Ok((targets, assessment))
}

/// Least squares is always refined, and ridge where its penalty leaves it ill-conditioned. The
/// pass costs about ten operations for each entry of X and each target, so it has a budget.
fn is_worth_refining(whole: &Decomposition<'_>, penalties: &[f64]) -> bool {
    let (smallest, largest) = whole.spectrum().range();
    let needs = |&penalty: &f64| penalty == 0.0 || largest > 1e6 * (smallest + penalty);
    let entries = whole.rows() as f64 * whole.features() as f64;
    penalties.iter().any(needs) && (penalties.len() <= 8 || entries * penalties.len() as f64 <= 2e8)
}

fn fit_auto(
    job: &Job<'_>,
    sample: &Sample<'_>,
    whole: &Decomposition<'_>,
) -> Result<(Vec<TargetModel>, Option<Assessment>)> {
    if job.settings.explicit {
        return Err(crate::explicit::not_an_iteration(job));
    }
    let scored = matches!(job.rule, Rule::Cv | Rule::Loo | Rule::Holdout);
    // Half of the members have looked at y, so only outer folds that redo everything are honest.
    let (average, refits) = rayon::join(
        || auto::fit(job, sample, whole),
        || {
            job.each("cross-validating", if scored { sample.folds() } else { 0 }, |fold| {
                let training = sample.training(fold)?;
                Ok(auto::fit(job, &training, &training.decompose(None, false)?)?.model)
            })
        },
    );
    let (average, refits) = (average?, refits?);
    let gains = |target| -> Result<Vec<Gain>> {
        let directions =
            whole.response(target)?.along().iter().zip(whole.spectrum().singular_values());
        let gain = |((&c, sigma), a): ((&f64, &f64), &f64)| {
            Gain::keeping(if c == 0.0 { 0.0 } else { a * sigma / c })
        };
        Ok(directions.zip(average.plain.coordinates.col_as_slice(target)).map(gain).collect())
    };
    let assessment = if !refits.is_empty() {
        let (scores, residuals) =
            sample.score(&refits, Keep::of(job, whole.rows(), whole.targets()))?;
        Some(Assessment::pooled(&scores, residuals)?)
    } else if job.rule.is_formula() {
        let formula = Formula { rule: job.rule, whole };
        let error = |target| {
            let response = whole.response(target)?;
            Ok(formula.verdict(&response, &gains(target)?, formula.noise(&response), true).mse)
        };
        Some(Assessment {
            errors: (0..whole.targets()).map(error).collect::<Result<_>>()?,
            residuals: None,
        })
    } else {
        scored.then(|| job.warn(format!("there is no score: {}", caveats::NO_FOLDS)));
        None
    };
    let mut targets = average.model.to_targets();
    for (at, target) in targets.iter_mut().enumerate() {
        (target.filter, target.dof) = (job.name(), Some(average.freedom[at]));
        target.members.clone_from(&average.members[at]);
        if at < Model::DIAGNOSED_TARGETS {
            let (ridge, rule) = &average.plain.ridge;
            target.diagnostics =
                Some(diagnose(whole, at, &gains(at)?, Some(ridge.curve(at, *rule, "lambda")))?);
        }
    }
    Ok((targets, assessment))
}

fn diagnose(
    whole: &Decomposition<'_>,
    target: usize,
    gains: &[Gain],
    curve: Option<Curve>,
) -> Result<Diagnostics> {
    let response = whole.response(target)?;
    let estimate = wiener(&response);
    Ok(Diagnostics {
        response: response.along().to_vec(),
        noise_sd: Some(estimate.noise_sd()),
        exponent: Some(estimate.exponent()),
        gains: gains.iter().map(|gain| gain.kept()).collect(),
        curve,
    })
}
