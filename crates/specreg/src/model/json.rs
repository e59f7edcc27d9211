//! The JSON form of a model. Its types are apart from the model's, so that it changes only on purpose.

use serde::Serialize;

use super::Model;

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    rows: usize,
    dropped_rows: usize,
    features: usize,
    feature_names: Vec<String>,
    scaled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    rank: Option<usize>,
    warnings: &'a [String],
    targets: Vec<Target<'a>>,
}

#[derive(Serialize)]
struct Target<'a> {
    name: &'a str,
    rows: usize,
    filter: &'a str,
    strength: Option<f64>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    members: &'a [String],
    intercept: f64,
    coefficients: &'a [f64],
    dof: Option<f64>,
    score: Option<Score<'a>>,
}

#[derive(Serialize)]
struct Score<'a> {
    rule: &'a str,
    mse: f64,
    rmse: f64,
    r2: Option<f64>,
    used_for_tuning: bool,
}

impl<'a> From<&'a spectral_io::Target> for Target<'a> {
    fn from(target: &'a spectral_io::Target) -> Self {
        Self {
            name: &target.name,
            rows: target.rows,
            filter: &target.filter,
            strength: target.strength,
            members: &target.members,
            intercept: target.intercept,
            coefficients: &target.coefficients,
            dof: target.dof,
            score: target.score.as_ref().map(|score| Score {
                rule: &score.rule,
                mse: score.mse,
                rmse: score.mse.sqrt(),
                r2: score.r2,
                used_for_tuning: score.used_for_tuning,
            }),
        }
    }
}

impl Model {
    /// What `specreg fit --json` prints. Numbers read back to the same bits.
    pub fn to_json(&self) -> String {
        let document = Document {
            schema: 1,
            rows: self.rows(),
            dropped_rows: self.dropped_rows(),
            features: self.features(),
            feature_names: self.feature_names(),
            scaled: self.is_scaled(),
            rank: self.rank(),
            warnings: self.warnings(),
            targets: self.targets().iter().map(Target::from).collect(),
        };
        serde_json::to_string(&document).expect("only a map with keys that aren't text can fail")
    }
}
