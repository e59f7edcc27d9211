//! The flags that `fit` and `compare` turn into the settings of a regression.

use clap::Args;
use specreg::Regression;

/// How columns are prepared and rows are divided.
#[derive(Args)]
#[command(next_help_heading = "Folds and preparation")]
pub struct Preparation {
    /// The number of folds [default: 10, or one for each of up to 20 groups]
    #[arg(long, value_name = "K")]
    folds: Option<usize>,
    /// Make folds contiguous
    #[arg(long)]
    no_shuffle: bool,
    /// The seed of the folds
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Take the most shrinkage within one standard error of the best
    #[arg(long)]
    one_se: bool,
    /// Choose one strength for all targets
    #[arg(long)]
    shared_strength: bool,
    /// Don't standardise the features
    #[arg(long)]
    no_scale: bool,
    /// Fit no intercept
    #[arg(long)]
    no_intercept: bool,
}

impl Preparation {
    pub fn apply(&self, regression: Regression) -> Regression {
        let regression = regression
            .shuffle(!self.no_shuffle)
            .seed(self.seed)
            .one_se(self.one_se)
            .shared_strength(self.shared_strength)
            .scale(!self.no_scale)
            .intercept(!self.no_intercept);
        self.folds.into_iter().fold(regression, Regression::folds)
    }
}
