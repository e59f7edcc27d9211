//! The error of a whole path of filters on rows that were held out.

use spectral_core::{Error, Filter, HeldOut, Mat, Responses, Result};

use super::single::Single;
use super::table::Table;

/// Σ w e² over the held-out rows, with one row a filter and one column a target.
///
/// `held_out` must come from the decomposition that gave `responses`. With 16 targets or more the
/// gains may be compressed, with a relative error of at most 1e-8 in each. With 64 or more, and rows
/// that came in single precision, it is 1e-6.
pub fn held_out_errors<F: Filter>(
    responses: &Responses,
    held_out: &HeldOut,
    filters: &[F],
) -> Result<Mat<f64>> {
    let (spectrum, along) = (responses.spectrum(), responses.along());
    let (rank, targets) = along.shape();
    Error::check_length("held-out directions", held_out.matrix().ncols(), "in the spectrum", rank)?;
    Error::check_length("held-out targets", held_out.responses().ncols(), "fitted", targets)?;
    let mut values = Mat::zeros(rank, filters.len());
    for (at, filter) in filters.iter().enumerate() {
        let gains = spectrum.gains(filter)?.into_iter().zip(spectrum.singular_values());
        let out = values.col_as_slice_mut(at).iter_mut();
        out.zip(gains).for_each(|(out, (gain, sigma))| *out = gain.kept() / sigma);
    }
    // The quadratic form cancels, which would magnify the error of compression.
    let quadratic = held_out.needs_coordinates();

    let single = held_out.is_single() && Single::pays(along);
    let table = if quadratic {
        Table::exact(values)
    } else if single {
        Table::within(1e-6, values, held_out.matrix().nrows(), targets)
    } else {
        Table::for_targets(values, held_out.matrix().nrows(), targets)
    };
    let of_target = |target, product: &Mat<f64>| {
        let mut coordinates = Vec::new();
        let error = |at| {
            if quadratic {
                let pairs = table.values().col_as_slice(at).iter().zip(along.col(target).iter());
                coordinates.clear();
                coordinates.extend(pairs.map(|(value, c)| value * c));
            }
            held_out
                .squared_error(target, &coordinates, product.col_as_slice(at))
                .unwrap_or_default()
        };
        (0..filters.len()).map(error).collect::<Vec<_>>()
    };
    let errors = if single {
        table.map_single(held_out.matrix(), along, of_target)
    } else {
        table.map(held_out.matrix(), along, of_target)
    };
    Ok(Mat::from_fn(filters.len(), targets, |at, target| errors[target][at]))
}
