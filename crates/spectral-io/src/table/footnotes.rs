//! Text under a table.

use super::Table;
use super::comments::after_mark;
use super::records::line_ends;
use super::sample::{Kind, kind};
use crate::Result;
use crate::error::{Remarks, list};

/// Warns if the `label` of the file's last `line`, which is read as `role`, is that of a summary.
pub(super) fn warn_of_total(label: &str, line: &str, role: &str, remarks: &mut Remarks) {
    let label = label.to_lowercase();
    if ["total", "totals", "grand total", "sum", "mean", "average"]
        .contains(&label.trim_end_matches(':'))
    {
        remarks
            .warn(format!("the last {line} is labelled {label:?}; remove it if it is not {role}"));
    }
}

impl Table {
    /// Leaves out the last lines if each is a lone piece of text that can't be a row, or
    /// starts with `#` in a table that may have comments.
    pub(super) fn cut_footnotes(&mut self, remarks: &mut Remarks) -> Result<()> {
        let start = self.end.saturating_sub(1 << 16).max(self.from.offset);
        let mut tail = vec![0; (self.end - start) as usize];
        self.text.input.read_at(start, &mut tail)?;
        let (mut end, mut cut, mut first_note) = (tail.len(), None, String::new());
        while let Some(at) = memchr::memrchr2(b'\n', b'\r', &tail[..end]) {
            let Some(span) = self.dialect.record(&tail[..end], at + 1, true) else { break };
            let line = &tail[span.text];
            end = at;
            let cells: Vec<_> = self.dialect.cells(line).collect();
            let filled: Vec<_> =
                (0..cells.len()).filter(|&at| !cells[at].bytes.is_empty()).collect();
            let Some(&column) = filled.first() else { continue };
            let all_text = filled.iter().all(|&at| kind(cells[at], &self.notation) == Kind::Text);
            let label = cells[column].text().to_lowercase();
            let sentence = filled.len() == 1 && label.contains(' ') && label.contains(':');
            let misfit = cells.len() < self.needed
                || (filled.len() == 1 && self.wordy.get(column) == Some(&false));
            let unclosed = line.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
            let is_note = self.needed > 1 && !unclosed && all_text && (misfit || sentence);
            let is_comment = self.has_comments
                && (after_mark(line, self.dialect).is_some()
                    || (line.starts_with(b"#") && cells.len() != self.needed));
            if !is_note && !is_comment {
                warn_of_total(&label, "row", "an observation", remarks);
                break;
            }
            (cut, first_note) = (Some(at + 1), cells[column].text().into_owned());
        }
        if let Some(cut) = cut.filter(|&cut| line_ends(&tail[..cut]) > 0) {
            remarks.note(format!("skipped the text under the table, from {}", list([first_note])));
            self.end = start + cut as u64;
        }
        Ok(())
    }
}
