//! What a kernel model is, and what it has learnt.

use spectral_fit::KernelInfo;

use super::Model;
use crate::Result;

/// Values of a column, with the prediction at each.
type Points = Vec<(f64, f64)>;

impl Model {
    /// A target's kernel. A linear model has none.
    pub fn kernel(&self, target: usize) -> Option<KernelInfo> {
        self.feature_maps(target).kernel()
    }

    /// How many training rows the model holds, for the target that holds most. Whoever has its
    /// file can read them.
    pub fn rows_held(&self) -> usize {
        let kernels = self.parts.iter().filter_map(|part| part.maps.kernel());
        kernels.map(|kernel| kernel.rows_held()).max().unwrap_or(0)
    }

    /// For the kernel `auto`, each member that was tried, with its weight in a target's mix.
    pub fn member_weights(&self, target: usize) -> Vec<(String, f64)> {
        self.feature_maps(target).member_weights(self.place_in_part(target))
    }

    /// For the kernel `auto`, how much each column counts for a target. The largest weight is 1.
    pub fn column_weights(&self, target: usize) -> Vec<(String, f64)> {
        let (maps, names) = (self.feature_maps(target), self.kernel_columns(target));
        let weights = maps.column_weights(self.place_in_part(target)).into_iter();
        weights.map(|(column, weight)| (names[column].clone(), weight)).collect()
    }

    /// A target's mean prediction along each of the `most` columns that matter most, by name. A
    /// model that holds no training rows has none.
    pub fn response_curves(&self, target: usize, most: usize) -> Result<Vec<(String, Points)>> {
        let Some(fit) = self.targets().get(target) else { return Ok(Vec::new()) };
        let (line, names) = ((fit.intercept, &fit.coefficients[..]), self.kernel_columns(target));
        let curves =
            self.feature_maps(target).response_curves(self.place_in_part(target), line, most)?;
        Ok(curves.into_iter().map(|curve| (names[curve.column].clone(), curve.points)).collect())
    }

    fn place_in_part(&self, target: usize) -> usize {
        self.part(target).targets.iter().position(|&own| own == target).unwrap_or(usize::MAX)
    }

    fn kernel_columns(&self, target: usize) -> Vec<String> {
        self.feature_maps(target).kernel_column_names(self.recipe().feature_names())
    }
}
