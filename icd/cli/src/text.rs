//! Text for the terminal.

use std::io::Write;

/// Names come from files, and must not steer the terminal.
pub fn printable(text: &str) -> String {
    let escape =
        |letter: char| if letter.is_control() { letter.escape_default().to_string() } else { letter.into() };
    text.chars().map(escape).collect()
}

/// Prints a line. A reader that has left, such as `head`, changes neither the work nor the exit status.
macro_rules! say {
    ($($format:tt)*) => { $crate::text::print_line(&format!($($format)*)) };
}
pub(crate) use say;

pub fn print_line(line: &str) {
    let _ = writeln!(std::io::stdout(), "{}", printable(line).trim_end());
}

/// Prints a blank line and a table, if it has rows, without its empty columns. A heading that starts with `>` has its column set to the right.
pub fn print_table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let mut lines = vec![headings.map(|heading| heading.trim_start_matches('>').to_owned())];
    lines.extend(rows.into_iter().map(|row| row.map(|cell| printable(&cell))));
    if lines.len() == 1 {
        return;
    }
    let widths: [usize; N] = std::array::from_fn(|column| {
        lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0).min(200)
    });
    let is_used = |column: usize| lines[1..].iter().any(|line| !line[column].is_empty());
    say!("");
    for line in &lines {
        let cells = line
            .iter()
            .zip(widths)
            .zip(headings)
            .enumerate()
            .filter(|(column, _)| is_used(*column))
            .map(|(_, cell)| cell)
            .map(|((cell, width), heading)| match heading.starts_with('>') {
                true => format!("{cell:>width$}"),
                false => format!("{cell:<width$}"),
            });
        say!("{}", Vec::from_iter(cells).join("  "));
    }
}

/// Such as `1.25 M`, with powers of 1,000.
pub fn quantity(count: f64, unit: &str) -> String {
    let steps = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    match steps.into_iter().find(|(step, _)| count >= *step) {
        Some((step, prefix)) => format!("{:.1} {prefix}{unit}", count / step),
        None => format!("{count:.0} {unit}"),
    }
}

/// A layer's name, with its source line if that is known.
pub fn layer_label(name: &str, source: Option<&str>) -> String {
    source.map_or_else(|| name.into(), |source| format!("{name} ({source})"))
}
