//! From rows to features, bases, folds and solutions. Nothing here chooses a strength.

mod basis;
mod draw;
mod dual;
pub(crate) mod explicit;
mod features;
mod fold;
mod kernel;
mod krylov;
mod latent;
mod mapped;
mod operator;
mod residuals;
mod sample;
mod sampling;
mod score;
mod shrinkage;
mod smoothing;
mod summaries;

pub(crate) use basis::Basis;
pub(crate) use draw::Drawn;
pub(crate) use dual::iterate_dual;
pub(crate) use features::{Design, Features, RowSource, Step};
pub(crate) use fold::Fold;
pub(crate) use kernel::{KernelStep, LEARNT_ROWS};
pub(crate) use krylov::{Krylov, Solver};
pub(crate) use latent::Latent;
pub(crate) use operator::{Blocks, Stoppable, weights_in_use, with_operator};
pub use residuals::HeldOutBlock;
pub(crate) use residuals::{HeldOutReport, Residuals, Retention};
pub(crate) use sample::{Division, Sample, needs_rows};
pub(crate) use sampling::{Sampling, common_columns, sample_sparse};
pub(crate) use score::{Assessment, FoldScore, pool};
pub(crate) use shrinkage::Shrinkage;
pub use summaries::FoldSummaries;
pub(crate) use summaries::absorb;
