use pyo3::prelude::*;

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    /// The fewest insertions, deletions and substitutions that turn one text into the other.
    #[pyfunction]
    fn edit_distance(first: &str, second: &str) -> usize {
        words::edit_distance(first, second)
    }
}
