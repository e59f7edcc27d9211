//! Where a model's markers are in new genotypes, and which allele to count.

use std::collections::HashMap;

use crate::error::{Remarks, count, list, quote};
use crate::plink::{Calls, Marker, Plink};
use crate::setting::advice;
use crate::{ReadOptions, Recipe, Result};

/// Whether the file has a marker's alleles the other way round. `None` if it has other alleles.
fn is_swapped([first, second]: [&str; 2], found: &[String; 2]) -> Option<bool> {
    // PLINK writes 0 for an allele that none of its individuals has.
    let same =
        |a: &str, b: &str| a == b || [a, b].iter().any(|allele| matches!(*allele, "0" | "."));
    if same(first, &found[0]) && same(second, &found[1]) {
        Some(false)
    } else {
        (same(first, &found[1]) && same(second, &found[0])).then_some(true)
    }
}

/// The calls, with a column for each of the recipe's.
pub(super) fn matched(
    plink: Plink,
    recipe: &Recipe,
    options: &ReadOptions,
    remarks: &mut Remarks,
) -> Result<Calls> {
    let Plink { mut calls, names, alleles, .. } = plink;
    let places: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    let (mut found, mut absent, mut unchecked) = (Vec::new(), Vec::new(), 0);
    for (at, column) in recipe.columns.iter().enumerate() {
        let name = column.name.as_str();
        let known = recipe.alleles.get(at).map(|[first, second]| [first.as_str(), second.as_str()]);
        // A .raw export names each column by its marker and the allele that it counts.
        let exported = || {
            name.rsplit_once('_')
                .and_then(|(marker, allele)| Some((*places.get(marker)?, Some([allele, "0"]))))
        };
        let located = places.get(name).map(|&place| (place, known)).or_else(exported);
        let Some((place, wanted)) = located.filter(|_| column.levels.is_empty()) else {
            absent.push(name);
            continue;
        };
        unchecked += usize::from(wanted.is_none());
        let swapped = wanted.map_or(Some(false), |wanted| is_swapped(wanted, &alleles[place]));
        let Some(swapped) = swapped else {
            return Err(calls.input.error(format!(
                "marker {} has the alleles {}, but the model's are {}; put both on one strand, as with plink --flip",
                quote(name),
                list(&alleles[place]),
                list(wanted.unwrap_or_default())
            )));
        };
        found.push((place, swapped, column.fill.first().copied()));
    }
    if !absent.is_empty() {
        let advice = advice!(options, "; if they are in a table, give it with {}", Responses);
        return Err(calls.input.error(format!(
            "lacks {} of the model's: {}{advice}",
            count(absent.len(), "column"),
            list(absent)
        )));
    }
    let swapped = found.iter().filter(|marker| marker.1).count();
    if swapped > 0 {
        remarks.note(format!(
            "counted the second allele of {}, to match the model",
            count(swapped, "marker")
        ));
    }
    if unchecked > 0 {
        remarks.warn(format!(
            "the model does not say which allele it counts at {}, so the first was counted",
            count(unchecked, "marker")
        ));
    }
    // A model that was fitted on a table has no means, and the new calls' own must do.
    let lacks_means = found.iter().any(|marker| marker.2.is_none());
    let own = if lacks_means {
        calls.means(&(0..calls.individuals).collect::<Vec<_>>())?
    } else {
        Vec::new()
    };
    let marker = |(place, swapped, fill): (usize, bool, Option<f64>)| {
        let own = || if swapped { 2.0 - own[place].0 } else { own[place].0 };
        Marker::new(place, swapped, fill.unwrap_or_else(own))
    };
    calls.markers = found.into_iter().map(marker).collect();
    Ok(calls)
}
