//! PLINK 1 genotypes: a .bed file of calls, a .bim file of markers and a .fam file of individuals.
//!
//! The layout is the one in PLINK 1.9's reference of file formats.

mod calls;

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

pub(crate) use self::calls::{Calls, Marker};
use crate::error::count;
use crate::names::make_unique;
use crate::table::ids::Ids;
use crate::{Error, Input, ReadOptions, Result, Setting, limits};

/// The three files of a data set.
pub(crate) struct Plink {
    pub calls: Calls,
    /// The family and the id of each individual.
    pub families: Ids,
    pub ids: Ids,
    /// The name of each marker, all different.
    pub names: Vec<String>,
    /// Each marker's two alleles. A call counts the first.
    pub alleles: Vec<[String; 2]>,
}

impl Input {
    /// The .bim and .fam files that are read with a PLINK .bed file at this path.
    pub fn plink_companions(path: &Path) -> [PathBuf; 2] {
        let packed = path.extension().is_some_and(|extension| extension == "gz");
        let bare = if packed { path.with_extension("") } else { path.to_owned() };
        ["bim", "fam"].map(|extension| bare.with_extension(extension))
    }
}

/// Gives `visit` the fields of each line that is not blank, of which there must be six.
fn each_line(input: &Input, mut visit: impl FnMut(&[&str]) -> Result<()>) -> Result<()> {
    let (mut reader, mut line) = (BufReader::new(input.reader(0)), Vec::new());
    for number in 1.. {
        line.clear();
        let read = reader.by_ref().take(1 << 20).read_until(b'\n', &mut line);
        if read.map_err(|cause| Error::io(input.name(), "read it", &cause))? == 0 {
            break;
        }
        let text = String::from_utf8_lossy(&line);
        match text.trim_start_matches('\u{feff}').split_ascii_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            ref fields @ [_, _, _, _, _, _, ..] => visit(fields)?,
            ref fields => {
                let found = count(fields.len(), "field");
                return Err(input.error(format!("line {number} has {found}, but PLINK writes six")));
            }
        }
    }
    Ok(())
}

impl Plink {
    pub fn open(bed: &Input, options: &ReadOptions) -> Result<Self> {
        if options.transpose {
            let setting = options.name(Setting::Transpose);
            return Err(bed.error(format!("is a PLINK file, which {setting} does not apply to")));
        }
        let lone =
            || bed.error("is a PLINK .bed file, which must be read from beside its .bim and .fam");
        let [bim, fam] = Input::plink_companions(bed.path().ok_or_else(lone)?).map(Input::open);
        let (bim, fam) = (bim?, fam?);
        let (mut families, mut ids) = (Ids::new("FID"), Ids::new("IID"));
        each_line(&fam, |fields| {
            families.push(fields[0]);
            ids.push(fields[1]);
            Ok(())
        })?;
        let (mut names, mut alleles) = (Vec::new(), Vec::new());
        each_line(&bim, |fields| {
            if names.len() == limits::COLUMNS {
                return Err(
                    bim.error(format!("has more than the limit of {} markers", limits::COLUMNS))
                );
            }
            // A marker from a VCF file may have no name, and then goes by its place.
            names.push(if fields[1] == "." {
                format!("{}:{}", fields[0], fields[3])
            } else {
                fields[1].to_owned()
            });
            alleles.push([fields[4], fields[5]].map(str::to_ascii_uppercase));
            Ok(())
        })?;
        make_unique(&mut names);
        if ids.len() == 0 || names.is_empty() {
            return Err(if names.is_empty() { bim } else { fam }.error("is empty"));
        }
        let expected = 3 + ids.len().div_ceil(4) as u64 * names.len() as u64;
        if bed.len() != expected {
            return Err(bed.error(format!(
                "has {} bytes, but {} and {} need {expected}; it is cut short, or the .bim or .fam is another's",
                bed.len(),
                count(ids.len(), "individual"),
                count(names.len(), "marker")
            )));
        }
        Ok(Self {
            calls: Calls::new(bed.clone(), ids.len(), names.len()),
            families,
            ids,
            names,
            alleles,
        })
    }

    /// Whether one id is used in two families, so that it does not name an individual by itself.
    pub fn ids_need_families(&self) -> bool {
        let rows = 0..self.ids.len();
        let ids: HashSet<_> = rows.clone().map(|row| self.ids.text(row)).collect();
        let pairs: HashSet<_> =
            rows.map(|row| (self.families.text(row), self.ids.text(row))).collect();
        ids.len() < pairs.len()
    }
}
