//! Which of the point and the comma is a table's decimal mark.

use std::ops::ControlFlow;

use super::Table;
use super::number::parse;
use crate::error::{Remarks, quote};
use crate::setting::advice;
use crate::{Error, ReadOptions, Result, Setting};

#[derive(Default)]
struct Evidence {
    points: usize,
    commas: usize,
    /// A cell such as `1,234` or `1.234`, with its line. One with a comma is preferred.
    either: Option<(String, usize)>,
}

/// The mark that the options give or imply.
pub(crate) fn given(options: &ReadOptions) -> Result<Option<u8>, String> {
    let [decimal_name, thousands_name] =
        [Setting::Decimal, Setting::Thousands].map(|setting| options.name(setting));
    match (options.decimal, options.thousands) {
        (Some(decimal), _) if !".,".contains(decimal) => {
            Err(format!("{decimal_name} must be . or ,"))
        }
        (_, Some(mark)) if !".,'’ \u{a0}\u{202f}".contains(mark) => {
            Err(format!("{thousands_name} must be . or , or ' or a space"))
        }
        (Some(decimal), Some(mark)) if decimal == mark => {
            Err(format!("{decimal_name} and {thousands_name} must differ"))
        }
        (Some(decimal), _) => Ok(Some(decimal as u8)),
        (None, Some('.')) => Ok(Some(b',')),
        (None, Some(',')) => Ok(Some(b'.')),
        (None, _) => Ok(None),
    }
}

impl Table {
    /// Guesses from `columns` alone. `trained` is the separator and mark of a model's own table.
    pub(super) fn guess_decimal(
        &self,
        columns: &[usize],
        trained: Option<(u8, u8)>,
        remarks: &mut Remarks,
    ) -> Result<u8> {
        let Evidence { points, commas, either } = self.evidence(columns)?;
        if commas > points {
            remarks.note(format!(
                "read commas as decimal marks{}",
                self.options.changed_by(Setting::Decimal)
            ));
            return Ok(b',');
        }
        let Some((cell, line)) = either.filter(|_| points == 0) else { return Ok(b'.') };
        if let Some(decimal) = self.preferred_decimal {
            return Ok(decimal);
        }
        let separator = self.dialect.separator;
        let doubt = format!(
            "{} on {} could have a decimal mark or a thousands mark",
            quote(&cell),
            self.text.place(line)
        );
        let decimal = match (trained, separator, cell.contains(',')) {
            (Some((same, decimal)), ..) if same == separator && !self.text.is_typed() => decimal,
            (_, b';', true) => b',',
            (_, _, false) => b'.',
            (_, b',', true) if !self.text.is_typed() => b'.',
            _ => {
                return Err(self.error(
                    doubt + &advice!(self.options, "; give {} , or {} ,", Decimal, Thousands),
                ));
            }
        };
        let (mark, other) = if decimal == b'.' { ("point", ',') } else { ("comma", '.') };
        if cell.contains(',') || decimal == b',' || separator == b';' {
            let advice = advice!(self.options, " ({} {other} changes this)", Decimal);
            remarks.warn(format!("{doubt}; the {mark} was taken as the decimal mark{advice}"));
        }
        Ok(decimal)
    }

    /// Reads on until some cell settles it, since a file may start with whole numbers.
    fn evidence(&self, columns: &[usize]) -> Result<Evidence> {
        let mut used = vec![false; self.width()];
        columns.iter().for_each(|&column| used[column] = true);
        let mut evidence = Evidence::default();
        let comma_separated = self.dialect.separator == b',';
        self.text.walk::<Error>(self.walk(1 << 16, 1000), |buffer, records| {
            for record in records {
                let text = &buffer[record.text.clone()];
                let (first, second) = if self.text.is_typed() {
                    (b'"', b'"')
                } else if comma_separated {
                    (b'.', b'"')
                } else {
                    (b'.', b',')
                };
                if memchr::memchr2(first, second, text).is_none() {
                    continue;
                }
                let cells = self
                    .dialect
                    .cells(text)
                    .zip(&used)
                    .filter(|(_, used)| **used)
                    .map(|(cell, _)| cell);
                for cell in cells.filter(|cell| cell.quoted || !self.text.is_typed()) {
                    match (parse(cell.bytes, b'.'), parse(cell.bytes, b',')) {
                        (Some(_), None) => evidence.points += 1,
                        // Without a comma it has several points, and may well be an IP address.
                        (None, Some(_)) if !comma_separated || cell.bytes.contains(&b',') => {
                            evidence.commas += 1
                        }
                        (Some((point, _)), Some((comma, _)))
                            if point != comma && !point.is_nan() =>
                        {
                            let better = |(old, _): &(String, _)| {
                                !old.contains(',') && cell.bytes.contains(&b',')
                            };
                            if evidence.either.as_ref().is_none_or(better) {
                                evidence.either =
                                    Some((cell.text().into_owned(), record.start.line));
                            }
                        }
                        _ => {}
                    }
                }
            }
            Ok(if evidence.points + evidence.commas > 0 {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            })
        })?;
        Ok(evidence)
    }
}
