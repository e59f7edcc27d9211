//! The data that `fit` and `compare` are given: a table, arrays or a sparse matrix.

use std::path::{Path, PathBuf};

use specreg::spectral_core::Rows;
use specreg::spectral_io::{
    ArrayInputs, Format, Input, Missing, ReadOptions, Roles, SparseMatrix, Training,
};
use specreg::spectral_iter::Sparse;
use specreg::{Regression, Result};

use crate::failure::refusal;
use crate::flags::Reading;
use crate::terminal::Progress;
use crate::text::count;

#[derive(clap::Args)]
#[group(id = "source")]
pub struct Args {
    /// A table (text, .xlsx or Parquet), a .npy array or a Matrix Market file; - is standard input
    pub data: PathBuf,
    /// The columns to predict
    #[arg(long, value_name = "NAME[,NAME…]", allow_negative_numbers = true)]
    target: Vec<String>,
    /// The responses of an array or a sparse matrix, one column a target
    #[arg(long, value_name = "Y.npy", conflicts_with = "target")]
    y: Option<PathBuf>,
    /// Use only these columns; B..C is every column from B to C
    #[arg(long, value_name = "A,B..C", allow_negative_numbers = true)]
    features: Vec<String>,
    /// Leave these columns out
    #[arg(long, value_name = "A,B..C", allow_negative_numbers = true)]
    drop: Vec<String>,
    /// Read these columns as labels, even if they hold numbers
    #[arg(long, value_name = "A,B..C", allow_negative_numbers = true)]
    categorical: Vec<String>,
    /// Row weights: a column, or with arrays a .npy file
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,
    /// Rows that stay together in every split: a column, or with arrays a .npy file
    #[arg(long, value_name = "COLUMN")]
    groups: Option<String>,
    /// What a missing feature does [default: drop its row, up to half of the rows]
    #[arg(long, value_name = "drop|mean|error")]
    missing: Option<Missing>,
    #[command(flatten)]
    reading: Reading,
}

/// Data that is ready to fit.
pub struct Loaded {
    /// With a sparse design, only its responses, weights and groups count.
    pub training: Training,
    pub sparse: Option<Sparse>,
    /// The bytes that the data leaves for the fit.
    room: Option<u64>,
}

impl Args {
    /// The files that may be read, which no output may replace.
    pub fn inputs(&self) -> Vec<&Path> {
        let beside = [&self.weights, &self.groups].into_iter().flatten().map(Path::new);
        let beside = beside.filter(|_| self.y.is_some());
        [self.data.as_path()].into_iter().chain(self.y.as_deref()).chain(beside).collect()
    }

    pub fn load(&self, progress: &Progress) -> Result<Loaded> {
        let mut options = self.reading.options();
        progress.follow_reading(&mut options);
        let mut roles = Roles::new(&self.target);
        (roles.features, roles.drop) = (self.features.clone(), self.drop.clone());
        (roles.categorical, roles.missing) = (self.categorical.clone(), self.missing);

        let input = Input::open(&self.data)?;
        let (training, sparse) = match (input.format()?, &self.y) {
            (Format::Array, Some(y)) => {
                (Training::from_arrays(&self.arrays(input, y)?, &options, &roles)?, None)
            }
            (Format::MatrixMarket, Some(y)) => {
                let (responses, x) = self.sparse(&input, y, &options, &roles)?;
                (responses, Some(x))
            }
            (Format::Array | Format::MatrixMarket, None) => {
                let why = "has no named columns, so give its responses with --y FILE.npy";
                return Err(refusal(format!("{} {why}", input.name())));
            }
            (_, Some(_)) => {
                let why = "is a table, so name its response with --target; --y is for arrays";
                return Err(refusal(format!("{} {why}", input.name())));
            }
            (_, None) => {
                (roles.weights, roles.groups) = (self.weights.clone(), self.groups.clone());
                (Training::from_table(&input, &options, &roles)?, None)
            }
        };
        progress.say("note", training.notes());
        let streamed = "the data is larger than the memory allowed, so it is read in blocks";
        progress.say("note", training.is_streamed().then_some(streamed));

        let (recipe, rows) = (training.recipe(), training.rows());
        let held = match &sparse {
            // Indices and values, once by rows and once by columns.
            Some(x) => 24 * x.entries(),
            None if training.is_streamed() => 0,
            None => 8 * rows * (recipe.features() + recipe.target_names().len()),
        };
        let room = options.max_memory.map(|allowed| allowed.saturating_sub(held as u64));
        Ok(Loaded { training, sparse, room })
    }

    fn arrays(&self, x: Input, y: &Path) -> Result<ArrayInputs> {
        let mut inputs = ArrayInputs::new(x, Input::open(y)?);
        inputs.weights = self.weights.as_ref().map(Input::open).transpose()?;
        inputs.groups = self.groups.as_ref().map(Input::open).transpose()?;
        Ok(inputs)
    }

    fn sparse(
        &self,
        input: &Input,
        y: &Path,
        options: &ReadOptions,
        roles: &Roles,
    ) -> Result<(Training, Sparse)> {
        if !(roles.features.is_empty() && roles.drop.is_empty()) {
            let why = "is a sparse matrix, and --features and --drop are for tables and arrays";
            return Err(refusal(format!("{} {why}", input.name())));
        }
        // The responses stand in for X, so that they, the weights and the groups are read and
        // checked as they are beside an array. A matrix-free fit needs them in memory.
        let mut inputs = self.arrays(input.clone(), y)?;
        inputs.x = inputs.y.clone();
        let mut unlimited = options.clone();
        unlimited.max_memory = None;
        let responses = Training::from_arrays(&inputs, &unlimited, roles)?;
        let x = SparseMatrix::read(input, options)?;
        if x.rows != responses.rows() {
            let (y, rows) = (inputs.y.name(), count(responses.rows(), "row"));
            let (name, own) = (input.name(), x.rows);
            return Err(refusal(format!(
                "{y}: mismatched lengths: it has {rows}, but {name} has {own}"
            )));
        }
        Ok((responses, Sparse::from_csr(x.rows, x.columns, &x.row_starts, &x.indices, &x.values)?))
    }
}

impl Loaded {
    /// The settings, held to the memory that the data leaves.
    pub fn limit(&self, regression: Regression) -> Regression {
        self.room.into_iter().fold(regression, Regression::max_memory)
    }

    pub fn fit(&self, regression: &Regression) -> Result<specreg::Model> {
        let Some(x) = &self.sparse else { return specreg::Model::fit(regression, &self.training) };
        let batch = self.training.batches()[0];
        let responses = batch.in_memory().ok_or_else(|| refusal("the responses can't be read"))?;
        specreg::Model::from_fit(
            regression.fit_sparse(x, &responses.without_features())?,
            None,
            None,
        )
    }
}
