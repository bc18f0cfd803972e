//! The Rust library, which knows nothing of Python.

/// The fewest insertions, deletions and substitutions of characters that turn `from` into `to`.
pub fn edit_distance(from: &str, to: &str) -> usize {
    let mut row: Vec<usize> = (0..=to.chars().count()).collect();
    for (i, old) in from.chars().enumerate() {
        let mut diagonal = row[0];
        row[0] = i + 1;
        for (j, new) in to.chars().enumerate() {
            let substituted = diagonal + usize::from(old != new);
            diagonal = row[j + 1];
            row[j + 1] = substituted.min(diagonal + 1).min(row[j] + 1);
        }
    }
    row[row.len() - 1]
}
